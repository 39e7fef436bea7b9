# The hub, for any cluster that can reach kcp. Its pods wait for the kubeconfig
# that "landfall install --hub-kubeconfig hub.kubeconfig" writes:
#
#   kubectl apply -k config/hub
#   kubectl -n landfall-system create secret generic kcp-kubeconfig --from-file=kubeconfig=hub.kubeconfig
#
# An overlay names your build of the image "landfall" under images.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: landfall-system
labels:
- includeSelectors: true
  pairs:
    app.kubernetes.io/name: landfall
    app.kubernetes.io/component: hub
resources:
- namespace.yaml
- deployment.yaml
- service.yaml

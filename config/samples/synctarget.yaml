# For the provider workspace. "landfall join east" adopts it and fills in
# spec.resources.
apiVersion: workload.kcp.io/v1alpha1
kind: SyncTarget
metadata:
  name: east
  labels:
    region: east
spec:
  namespaces:
    maxPerWorkspace: 10
    labels:
      pod-security.kubernetes.io/enforce: restricted
    # Each namespace gets these before any workload.
    objects:
    - apiVersion: v1
      kind: ResourceQuota
      metadata:
        name: landfall-quota
      spec:
        hard:
          requests.cpu: "4"
          requests.memory: 8Gi
          requests.storage: 50Gi
          services.loadbalancers: "0"
          services.nodeports: "0"
    # Without defaults, the quota would refuse every pod that requests nothing.
    - apiVersion: v1
      kind: LimitRange
      metadata:
        name: landfall-defaults
      spec:
        limits:
        - type: Container
          defaultRequest: {cpu: 100m, memory: 128Mi}
    # Policies add up, so a tenant that can sync NetworkPolicies can open its own pods further.
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        name: landfall-same-namespace
      spec:
        podSelector: {}
        policyTypes: [Ingress]
        ingress:
        - from:
          - podSelector: {}

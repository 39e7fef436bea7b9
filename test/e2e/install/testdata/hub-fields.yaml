# The fields that values.yaml and hub-values.yaml set.
kind: Deployment
metadata: {name: hub, namespace: default}
spec:
  replicas: 0
  template:
    metadata:
      labels: {team: "no", app.kubernetes.io/component: hub}
      annotations: {note: "'\"\\ {{ fail }}\n  two: lines"}
    spec:
      containers:
      - image: registry.example.com/team/landfall:1.10
        imagePullPolicy: Always
        args: [hub, --kubeconfig, /etc/landfall/kubeconfig, --leader-elect, --listen-address, ":8080", --admission-address, ":9443",
          "--a=b: c # d", "true", "{{ .Release.Name }}", "one\n---\nkind: Secret\n"]
        env: [{name: GOMEMLIMIT, value: 900MiB}]
        resources: {limits: {memory: 1Gi}, requests: {memory: 256Mi}}
      volumes: [{secret: {secretName: "007"}}]
      imagePullSecrets: [{name: pull}]
      nodeSelector: {pool: "12"}
      tolerations: [{key: system}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: zone}]}]
      topologySpreadConstraints: [{topologyKey: zone}]
      priorityClassName: "null"
---
kind: Service
metadata:
  name: hub-admission
  namespace: default
  annotations: {example.com/internal: "true"}
spec:
  type: LoadBalancer
  ports: [{port: 8443, targetPort: admission}]
  loadBalancerSourceRanges: [192.0.2.0/24]

# The fields that syncer-values.yaml sets. The hub's chart has shown those of values.yaml.
kind: ClusterRole
metadata: {name: landfall-123}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
---
kind: ClusterRoleBinding
metadata: {name: landfall-123}
roleRef: {name: landfall-123}
subjects: [{name: syncer, namespace: default}]
---
kind: Deployment
metadata: {name: syncer, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app.kubernetes.io/instance: "123"}}
  template:
    spec:
      containers:
      - args: [syncer, --target, "123", --kubeconfig, /etc/landfall/kubeconfig, --leader-elect, --listen-address, ":8080",
          "--a=b: c # d", "true", "{{ .Release.Name }}", "one\n---\nkind: Secret\n"]

# The values that both charts have. Some are text that YAML or a template could take for something else.
existingSecret: "007"
image: {repository: registry.example.com/team/landfall, tag: "1.10", pullPolicy: Always}
imagePullSecrets: [{name: pull}]
replicas: 0
extraArgs: ["--a=b: c # d", "true", "{{ .Release.Name }}", "one\n---\nkind: Secret\n"]
env: [{name: GOMEMLIMIT, value: 900MiB}]
resources: {limits: {memory: 1Gi}}
podLabels: {team: "no"}
podAnnotations: {note: "'\"\\ {{ fail }}\n  two: lines"}
nodeSelector: {pool: "12"}
tolerations: [{key: system, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]
topologySpreadConstraints: [{maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {team: "no"}}}]
priorityClassName: "null"

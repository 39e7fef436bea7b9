# What kwok does in place of a kubelet. Pods with the label
# sandbox.landfall/manual=true are only ever removed.
#
# A pod reaches its last state in one write. One that is allowed to end, such as
# a Job's, ends at once. With sandbox.landfall/crash=true its containers exit
# with code 1, and wait in a back-off if they may restart.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: run}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: '.metadata.labels["sandbox.landfall/manual"]', operator: NotIn, values: ["true"]}
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Pending]}
  next:
    statusTemplate: |
      {{- $now := Now | Quote }}
      {{- $crash := eq (dig "labels" "sandbox.landfall/crash" "" .metadata) "true" }}
      {{- $ends := or (eq .spec.restartPolicy "Never") (and (eq .spec.restartPolicy "OnFailure") (not $crash)) }}
      {{- $running := printf "{running: {startedAt: %s}}" $now }}
      {{- $completed := printf "{terminated: {reason: Completed, exitCode: 0, startedAt: %s, finishedAt: %s}}" $now $now }}
      {{- $crashed := printf "{terminated: {reason: Error, exitCode: 1, startedAt: %s, finishedAt: %s}}" $now $now }}
      phase: {{ if not $ends }}Running{{ else if $crash }}Failed{{ else }}Succeeded{{ end }}
      startTime: {{ $now }}
      conditions:
      - {type: Initialized, status: "True", lastTransitionTime: {{ $now }} }
      {{- range list "ContainersReady" "Ready" }}
      - type: {{ . }}
        lastTransitionTime: {{ $now }}
        {{- if or $ends $crash }}
        status: "False"
        reason: {{ if not $ends }}ContainersNotReady{{ else if $crash }}PodFailed{{ else }}PodCompleted{{ end }}
        {{- else }}
        status: "True"
        {{- end }}
      {{- end }}
      initContainerStatuses:
      {{- range .spec.initContainers }}
      {{- $runningSidecar := and (eq (dig "restartPolicy" "" .) "Always") (not $ends) }}
      - name: {{ Quote .name }}
        image: {{ Quote .image }}
        ready: true
        started: {{ $runningSidecar }}
        state: {{ if $runningSidecar }}{{ $running }}{{ else }}{{ $completed }}{{ end }}
      {{- end }}
      containerStatuses:
      {{- range .spec.containers }}
      - name: {{ Quote .name }}
        image: {{ Quote .image }}
        ready: {{ not (or $ends $crash) }}
        started: {{ not (or $ends $crash) }}
        {{- if $ends }}
        state: {{ if $crash }}{{ $crashed }}{{ else }}{{ $completed }}{{ end }}
        {{- else if $crash }}
        restartCount: 3
        lastState: {{ $crashed }}
        state:
          waiting:
            reason: CrashLoopBackOff
            message: back-off 40s restarting failed container={{ .name }} pod={{ $.metadata.name }}_{{ $.metadata.namespace }}({{ $.metadata.uid }})
        {{- else }}
        state: {{ $running }}
        {{- end }}
      {{- end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: remove}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: Exists}
  next: {delete: true}
---
# Without a stage for nodes, kwok ignores them and all their pods.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: boot}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
    - {key: .status.phase, operator: NotIn, values: [Running]}
  next:
    statusTemplate: |
      phase: Running
      conditions:
      - {type: Ready, status: "True", reason: Simulated, lastTransitionTime: "{{ Now }}"}

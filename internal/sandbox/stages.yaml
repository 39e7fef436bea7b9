# What kwok does in place of a kubelet. Pods with the label
# sandbox.landfall/manual=true are only ever removed.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: serve}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: '.metadata.labels["sandbox.landfall/manual"]', operator: NotIn, values: ["true"]}
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Pending]}
    - {key: .spec.restartPolicy, operator: In, values: [Always]}
  next:
    statusTemplate: |
      phase: Running
      startTime: "{{ Now }}"
      conditions:
      - {type: Initialized, status: "True", lastTransitionTime: "{{ Now }}"}
      - {type: ContainersReady, status: "True", lastTransitionTime: "{{ Now }}"}
      - {type: Ready, status: "True", lastTransitionTime: "{{ Now }}"}
      containerStatuses:
      {{- range .spec.containers }}
      - {name: {{ Quote .name }}, image: {{ Quote .image }}, ready: true, started: true, state: {running: {startedAt: "{{ Now }}"} } }
      {{- end }}
---
# A pod that is allowed to end, such as a Job's, succeeds at once.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: succeed}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: '.metadata.labels["sandbox.landfall/manual"]', operator: NotIn, values: ["true"]}
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Pending]}
    - {key: .spec.restartPolicy, operator: In, values: [Never, OnFailure]}
  next:
    statusTemplate: |
      phase: Succeeded
      startTime: "{{ Now }}"
      containerStatuses:
      {{- range .spec.containers }}
      - name: {{ Quote .name }}
        image: {{ Quote .image }}
        state:
          terminated: {reason: Completed, exitCode: 0, startedAt: "{{ Now }}", finishedAt: "{{ Now }}"}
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

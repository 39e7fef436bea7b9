---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: synctargets.workload.kcp.io
spec:
  group: workload.kcp.io
  names:
    kind: SyncTarget
    listKind: SyncTargetList
    plural: synctargets
    singular: synctarget
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.placements
      name: Placements
      type: integer
    - jsonPath: .status.counts.synced
      name: Synced
      type: integer
    - jsonPath: .status.counts.pending
      name: Pending
      type: integer
    - jsonPath: .status.counts.failed
      name: Failed
      type: integer
    - jsonPath: .status.unhealthyObjects
      name: Unhealthy
      type: integer
    - jsonPath: .status.orphanedNamespaces
      name: Orphaned
      type: integer
    - jsonPath: .status.lastSyncerHeartbeatTime
      name: Heartbeat
      priority: 1
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: SyncTarget is a physical cluster that runs workloads. Only operators
          see it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is what the operator asks of the target.
            properties:
              cells:
                additionalProperties:
                  type: string
                description: cells is accepted for manifests written for kcp's original
                  API, and has no effect.
                type: object
              evictAfter:
                description: evictAfter is when the target's Placements start to move
                  to other targets.
                format: date-time
                type: string
              healthRules:
                description: healthRules say when the copies of a custom kind are
                  healthy, in place of their conditions.
                items:
                  description: |-
                    HealthRule judges one kind by expressions in CEL, which can read metadata, spec and status. The
                    first that is true decides, of inProgress, failed and current. If none is, the copy is in progress.
                  properties:
                    current:
                      description: current is true while it runs.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    failed:
                      description: failed is true if its controller has given up.
                      maxLength: 4096
                      type: string
                    group:
                      description: group is the kind's API group.
                      maxLength: 253
                      minLength: 1
                      type: string
                    inProgress:
                      description: inProgress is true while the copy is on its way.
                      maxLength: 4096
                      type: string
                    kind:
                      description: kind is the kind's name, such as Certificate.
                      maxLength: 63
                      minLength: 1
                      type: string
                    message:
                      description: message gives the cause, as a string, of a copy
                        that is not current.
                      maxLength: 4096
                      type: string
                  required:
                  - current
                  - group
                  - kind
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - group
                - kind
                x-kubernetes-list-type: map
              namespaces:
                description: namespaces holds the naming and the guardrails of every
                  namespace that the syncer creates.
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    description: |-
                      labels are set on each namespace, for example its PodSecurity level. A
                      tenant's own namespace labels reach the cluster only under other keys.
                    type: object
                  maxPerWorkspace:
                    description: |-
                      maxPerWorkspace is how many namespaces one workspace can have on the
                      cluster. Zero means no limit. Lowering it deletes nothing.
                    format: int32
                    minimum: 0
                    type: integer
                  naming:
                    description: |-
                      naming is Hashed, the default, or Original. It says what a new namespace is
                      called on the cluster. One that has a copy keeps that copy's name.
                    enum:
                    - Hashed
                    - Original
                    type: string
                  objects:
                    description: |-
                      objects are ResourceQuotas, LimitRanges and NetworkPolicies that each
                      namespace gets before any workload.
                    items:
                      description: GuardrailObject is the manifest of an object that
                        each namespace gets.
                      properties:
                        apiVersion:
                          description: apiVersion is v1, or networking.k8s.io/v1 for
                            a NetworkPolicy.
                          maxLength: 64
                          type: string
                        kind:
                          description: kind is ResourceQuota, LimitRange or NetworkPolicy.
                          enum:
                          - ResourceQuota
                          - LimitRange
                          - NetworkPolicy
                          type: string
                        metadata:
                          description: metadata holds the object's name.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: annotations are the object's annotations.
                              type: object
                            labels:
                              additionalProperties:
                                type: string
                              description: labels are the object's labels.
                              type: object
                            name:
                              description: name is the object's name in each namespace.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        spec:
                          description: spec is the object's spec.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - apiVersion
                      - kind
                      - metadata
                      - spec
                      type: object
                      x-kubernetes-validations:
                      - message: apiVersion does not match kind
                        rule: 'self.apiVersion == (self.kind == ''NetworkPolicy''
                          ? ''networking.k8s.io/v1'' : ''v1'')'
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  reserved:
                    description: |-
                      reserved lists further names that no workspace can take under Original, and
                      that are hashed. A * stands for any characters.
                    items:
                      maxLength: 63
                      pattern: ^[-a-z0-9*]+$
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              paused:
                description: |-
                  paused stops every change to the cluster, deletes included, for an upgrade
                  or a restore. Edits stay pending, and no Placement moves onto the target or
                  fails over from it.
                type: boolean
              podMirrors:
                description: |-
                  podMirrors is Enabled, the default, or Disabled. It says whether workspaces
                  get read-only mirrors of their pods, ReplicaSets and pods' Events.
                enum:
                - Enabled
                - Disabled
                type: string
              resources:
                description: |-
                  resources lists the kinds that the target syncs. "landfall join" sets it,
                  since a kind also needs a schema in kcp and rights on the cluster. Removing
                  a kind deletes no copy.
                items:
                  description: GroupResource names a resource.
                  properties:
                    group:
                      description: group is the API group; the core group is empty.
                      type: string
                    resource:
                      description: resource is the plural name, in lower case.
                      pattern: ^[a-z][-a-z0-9]*$
                      type: string
                  required:
                  - resource
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              supportedAPIExports:
                description: |-
                  supportedAPIExports is accepted for manifests written for kcp's original
                  API, and has no effect. See resources.
                items:
                  description: APIExportReference names an APIExport.
                  properties:
                    export:
                      description: export is the export's name.
                      type: string
                    path:
                      description: path is the export's workspace.
                      type: string
                  required:
                  - export
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              unschedulable:
                description: unschedulable keeps new Placements off the target. Those
                  on it stay.
                type: boolean
            type: object
          status:
            description: status is what the hub and the syncer see.
            properties:
              blockedWorkspaces:
                description: blockedWorkspaces lists those of unseenWorkspaces in
                  which the cause lies. The target stays Ready for the others.
                items:
                  description: BlockedWorkspace is one whose own content or rules
                    keep the syncer from its work there.
                  properties:
                    name:
                      description: name is that of the logical cluster.
                      type: string
                    unlistable:
                      description: |-
                        unlistable is a resource whose objects kcp cannot list there. Without
                        it, the cause is that a quota, a policy or a webhook refuses records.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              clusterUID:
                description: |-
                  clusterUID is the UID of the namespace kube-system on the target's cluster.
                  "landfall join" sets it, or else the first syncer. A syncer refuses any other
                  cluster, until "landfall join --replace-cluster" records that one.
                type: string
              conditions:
                description: conditions are Ready, SyncerReady and HeartbeatHealthy,
                  as the hub judges them.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              counts:
                description: counts tallies the objects of every workspace on the
                  target.
                properties:
                  failed:
                    description: failed counts those whose current attempt has failed.
                    format: int32
                    type: integer
                  pending:
                    description: pending counts those whose current attempt has no
                      result yet.
                    format: int32
                    type: integer
                  synced:
                    description: synced counts those whose current revision is applied.
                    format: int32
                    type: integer
                  total:
                    description: total is the sum of the other three counts.
                    format: int32
                    type: integer
                required:
                - failed
                - pending
                - synced
                - total
                type: object
              errorsByReason:
                description: |-
                  errorsByReason counts the target's errors, commonest first. Beyond 32
                  reasons, the rest count as Unknown.
                items:
                  description: ReasonCount is how many errors have one reason.
                  properties:
                    count:
                      description: count is how many there are.
                      format: int32
                      type: integer
                    reason:
                      description: reason is the cause that they share.
                      type: string
                  required:
                  - count
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              heldWorkspaces:
                description: |-
                  heldWorkspaces lists the logical clusters whose work waits because they have as many
                  slow requests in flight as the syncer allows. Their Placements are not Ready.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              lastSyncerHeartbeatTime:
                description: |-
                  lastSyncerHeartbeatTime is when the syncer last reached both its cluster and
                  kcp, by its own clock.
                format: date-time
                type: string
              message:
                description: message sums the target up in one line.
                type: string
              orphanedNamespaces:
                description: |-
                  orphanedNamespaces counts the namespaces on the cluster whose workspace the
                  syncer cannot see, or that are retained with no Placement left on the target.
                  "landfall prune" removes those that no Placement accounts for.
                format: int32
                type: integer
              placements:
                description: placements counts the Placements on the target, in any
                  role.
                format: int32
                type: integer
              requestKinds:
                description: requestKinds lists the kinds of request that the syncer
                  answers, such as LogRequest.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              silentSince:
                description: |-
                  silentSince is the last heartbeat of a target that the hub has found silent.
                  It is absent while heartbeats arrive, and before the first.
                format: date-time
                type: string
              syncedResources:
                description: syncedResources says, for each of spec.resources, whether
                  the cluster serves it.
                items:
                  description: SyncedResource says whether the cluster serves one
                    resource.
                  properties:
                    group:
                      description: group is the API group; the core group is empty.
                      type: string
                    resource:
                      description: resource is the plural name, in lower case.
                      pattern: ^[a-z][-a-z0-9]*$
                      type: string
                    state:
                      description: state is Accepted, Pending or Incompatible.
                      type: string
                    versions:
                      description: versions holds the version that is synced.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - resource
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              unhealthyObjects:
                description: |-
                  unhealthyObjects counts the copies that something known keeps from running.
                  While the target is silent, it is the last known.
                format: int32
                type: integer
              unreachableShards:
                description: |-
                  unreachableShards lists the kcp shards that the syncer has been unable to
                  watch for some time. Their Placements are not Ready.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              unseenWorkspaces:
                description: |-
                  unseenWorkspaces lists the logical clusters that have copies on the cluster and
                  that the syncer has been unable to read, or to write records in, for some time.
                  Their Placements are not Ready.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: clustersyncrecords.workload.kcp.io
spec:
  group: workload.kcp.io
  names:
    kind: ClusterSyncRecord
    listKind: ClusterSyncRecordList
    plural: clustersyncrecords
    singular: clustersyncrecord
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.object.kind
      name: Kind
      type: string
    - jsonPath: .spec.object.name
      name: Object
      type: string
    - jsonPath: .spec.target.name
      name: Target
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.error.reason
      name: Reason
      type: string
    - jsonPath: .status.error.actor
      name: Actor
      priority: 1
      type: string
    - jsonPath: .status.volumes
      name: Volumes
      priority: 1
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.error.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterSyncRecord says what became of one Namespace on one target. It is
          cluster-scoped, so a failure has a home when the namespace is terminating or gone.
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
            description: spec names the namespace and the target.
            properties:
              object:
                description: object is the object in the workspace.
                properties:
                  group:
                    description: group is the API group; the core group is empty.
                    maxLength: 253
                    type: string
                  kind:
                    description: kind is the object's kind.
                    maxLength: 63
                    minLength: 1
                    type: string
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: namespace is the object's namespace; a Namespace
                      has none.
                    maxLength: 63
                    type: string
                  uid:
                    description: uid tells the object from an earlier one of the same
                      name.
                    type: string
                required:
                - kind
                - name
                type: object
              target:
                description: target is the SyncTarget.
                properties:
                  name:
                    description: name is the target's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  uid:
                    description: uid tells the target from an earlier one of the same
                      name.
                    type: string
                required:
                - name
                - uid
                type: object
            required:
            - object
            - target
            type: object
          status:
            description: status is the outcome of the last attempt.
            properties:
              appliedDigest:
                description: |-
                  appliedDigest lets the syncer see, after a restart, whether the copy was
                  changed on the cluster. It means nothing to others.
                type: string
              appliedRevision:
                description: |-
                  appliedRevision is the revision that the cluster runs. It is absent if the
                  cluster has no copy, and is older than observedRevision after a refused update.
                type: string
              claimCreated:
                description: |-
                  claimCreated is, for a PersistentVolumeClaim, when the claim was created that
                  the volume was last applied for. That may be an earlier claim of the same name.
                format: date-time
                type: string
              error:
                description: error is why the attempt failed. It is absent on success.
                properties:
                  actor:
                    description: 'actor is who must act: User, Operator or None.'
                    type: string
                  causes:
                    description: causes lists the fields at fault, where the cluster
                      names them.
                    items:
                      description: Cause is one field at fault.
                      properties:
                        field:
                          description: field is the path of the field, such as spec.selector.
                          maxLength: 1024
                          type: string
                        message:
                          description: message says what is wrong with the field.
                          maxLength: 1024
                          type: string
                        type:
                          description: type is the kind of fault, such as FieldValueRequired.
                          type: string
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  message:
                    description: message is the cause in one line. It uses your names,
                      and holds no Secret value.
                    maxLength: 1024
                    type: string
                  operation:
                    description: 'operation is what failed: Create, Update, Delete
                      or ReportStatus.'
                    type: string
                  reason:
                    description: |-
                      reason is the cause as one word, such as Invalid or QuotaExceeded. New
                      reasons can appear.
                    maxLength: 64
                    pattern: ^[A-Za-z][A-Za-z0-9]*$
                    type: string
                  refuser:
                    description: refuser names the webhook, policy or quota that refused
                      the object, if one did.
                    maxLength: 253
                    type: string
                  retry:
                    description: |-
                      retry is Paused if the next attempt waits for an edit or a requested
                      retry, and Backoff if it comes by itself.
                    type: string
                  since:
                    description: since is when the object began to fail for this reason.
                    format: date-time
                    type: string
                required:
                - actor
                - message
                - operation
                - reason
                - retry
                - since
                type: object
              hasRun:
                description: |-
                  hasRun is true once the copy has been healthy, whatever its health is now. A
                  migration then waits until the new target's copy is healthy too.
                type: boolean
              health:
                description: health says whether the copy is running. It is absent
                  if there is no copy.
                properties:
                  message:
                    description: message is the cause in one line.
                    maxLength: 1024
                    type: string
                  reason:
                    description: reason is the cause as one word, where one is known,
                      such as ImagePullFailed.
                    maxLength: 64
                    pattern: ^[A-Za-z][A-Za-z0-9]*$
                    type: string
                  status:
                    description: 'status is the copy''s kstatus: Current, InProgress,
                      Failed, Terminating or Unknown.'
                    type: string
                required:
                - status
                type: object
              observedRevision:
                description: observedRevision is the revision of the object that was
                  last tried.
                type: string
              onCluster:
                description: onCluster is what the cluster has chosen or made for
                  the copy.
                properties:
                  claims:
                    description: claims are those of a StatefulSet's templates, by
                      name.
                    items:
                      description: MadeClaim is a PersistentVolumeClaim that a StatefulSet
                        has made.
                      properties:
                        bound:
                          description: bound is true once it has a volume.
                          type: boolean
                        name:
                          description: name is the claim's.
                          maxLength: 253
                          type: string
                      required:
                      - bound
                      - name
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  nodePorts:
                    description: nodePorts are a Service's.
                    items:
                      description: NodePort is where every node takes a Service's
                        port.
                      properties:
                        nodePort:
                          description: nodePort is the nodes'.
                          format: int32
                          type: integer
                        port:
                          description: port is the Service's.
                          format: int32
                          type: integer
                        protocol:
                          description: protocol is TCP, UDP or SCTP.
                          maxLength: 16
                          type: string
                      required:
                      - nodePort
                      - port
                      - protocol
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  outdatedPod:
                    description: outdatedPod is the pod of an earlier revision that
                      is in a StatefulSet's way.
                    maxLength: 253
                    type: string
                  quotas:
                    description: quotas are those that the operator imposes on a Namespace,
                      by name. Their use can be some seconds old.
                    items:
                      description: Quota is a ResourceQuota among a target's guardrails,
                        in one namespace.
                      properties:
                        name:
                          description: name is the ResourceQuota's, as the cluster's
                            refusals give it.
                          maxLength: 253
                          type: string
                        resources:
                          description: resources are those that it limits, by name.
                          items:
                            description: QuotaResource is one limit of a Quota.
                            properties:
                              full:
                                description: full is true if used has reached hard.
                                type: boolean
                              hard:
                                description: hard is the limit, as a quantity.
                                type: string
                              name:
                                description: name is the resource's, such as requests.cpu.
                                type: string
                              used:
                                description: used is absent until the cluster has
                                  counted it.
                                type: string
                            required:
                            - hard
                            - name
                            type: object
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: atomic
                        scopes:
                          description: scopes, if there are any, limit it to the objects
                            that meet them all, such as "PriorityClass In (high)".
                          items:
                            maxLength: 256
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  runs:
                    description: runs are a CronJob's last, newest first.
                    items:
                      description: Run is a Job that a CronJob has made.
                      properties:
                        name:
                          description: name is the Job's.
                          maxLength: 253
                          type: string
                        phase:
                          description: phase is Active, Succeeded or Failed.
                          type: string
                      required:
                      - name
                      - phase
                      type: object
                    maxItems: 5
                    type: array
                    x-kubernetes-list-type: atomic
                  storageClassName:
                    description: storageClassName is a PersistentVolumeClaim's.
                    maxLength: 253
                    type: string
                type: object
              originalNameUID:
                description: |-
                  originalNameUID is, for a Namespace that has its own name on the cluster, the UID
                  of its copy there. It is absent if the name is hashed.
                type: string
              placements:
                description: placements names, for a Namespace, the Placements that
                  last put it on the target.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              retryToken:
                description: retryToken is the retry request that a failed attempt
                  answers.
                type: string
              stage:
                description: |-
                  stage is the furthest that the copy has come, for a kind that can be healthy
                  before any controller has seen it. A migration waits until the new target's copy is as far.
                type: string
              state:
                description: state is Synced, Pending, Failed, Deleting, Retained
                  or Unknown. New states can appear.
                type: string
              volumeClaims:
                description: volumeClaims lists, for a Namespace, the claims that
                  the cluster must have. One that it lacks is lost.
                items:
                  description: VolumeClaim is a PersistentVolumeClaim on a cluster.
                  properties:
                    name:
                      description: name is absent if only the number of claims was
                        known.
                      maxLength: 253
                      type: string
                    uid:
                      description: uid is the claim's on the cluster.
                      type: string
                  required:
                  - uid
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              volumes:
                description: |-
                  volumes is, for a Namespace, how many PersistentVolumeClaims it holds on
                  the cluster, those of StatefulSets and lost ones included.
                format: int32
                type: integer
              volumesListed:
                description: |-
                  volumesListed is true if the syncer that counted the volumes has also listed
                  them. Otherwise a loss shows only in their number.
                type: boolean
              volumesReleased:
                description: volumesReleased is true once a Namespace has left the
                  target with its volumes released. They then hold nothing.
                type: boolean
              warnings:
                description: warnings are the cluster's and the syncer's warnings
                  about the last apply, about names that will not resolve, and about
                  how the copy runs.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
            required:
            - state
            type: object
        required:
        - spec
        - status
        type: object
    served: true
    storage: true
    subresources: {}

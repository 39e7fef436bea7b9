---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: placements.scheduling.kcp.io
spec:
  group: scheduling.kcp.io
  names:
    kind: Placement
    listKind: PlacementList
    plural: placements
    singular: placement
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.display.targets
      name: Targets
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Healthy")].status
      name: Healthy
      type: string
    - jsonPath: .status.display.synced
      name: Synced
      type: string
    - jsonPath: .status.counts.failed
      name: Failed
      type: integer
    - jsonPath: .status.selectedLocation.locationName
      name: Location
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Placement puts namespaces of this workspace on a cluster, and reports what
          became of every object in them.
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
            description: spec says which namespaces go where.
            properties:
              locationResource:
                default:
                  group: workload.kcp.io
                  resource: synctargets
                  version: v1alpha1
                description: locationResource is the kind of a Location's instances.
                  Only the default is supported.
                properties:
                  group:
                    description: group is workload.kcp.io.
                    type: string
                  resource:
                    description: resource is synctargets.
                    type: string
                  version:
                    description: version is v1alpha1.
                    type: string
                required:
                - resource
                - version
                type: object
                x-kubernetes-validations:
                - message: only the resource synctargets of workload.kcp.io/v1alpha1
                    is supported
                  rule: has(self.group) && self.group == 'workload.kcp.io' && self.version
                    == 'v1alpha1' && self.resource == 'synctargets'
              locationSelectors:
                description: |-
                  locationSelectors select Locations by label; any of them may match. Without
                  one, every Location matches. The Placement goes to one target of those Locations.
                items:
                  description: |-
                    A label selector is a label query over a set of resources. The result of matchLabels and
                    matchExpressions are ANDed. An empty label selector matches all objects. A null
                    label selector matches no objects.
                  properties:
                    matchExpressions:
                      description: matchExpressions is a list of label selector requirements.
                        The requirements are ANDed.
                      items:
                        description: |-
                          A label selector requirement is a selector that contains values, a key, and an operator that
                          relates the key and values.
                        properties:
                          key:
                            description: key is the label key that the selector applies
                              to.
                            type: string
                          operator:
                            description: |-
                              operator represents a key's relationship to a set of values.
                              Valid operators are In, NotIn, Exists and DoesNotExist.
                            type: string
                          values:
                            description: |-
                              values is an array of string values. If the operator is In or NotIn,
                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                              the values array must be empty. This array is replaced during a strategic
                              merge patch.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - key
                        - operator
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: |-
                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                      type: object
                  type: object
                  x-kubernetes-map-type: atomic
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              locationWorkspace:
                description: |-
                  locationWorkspace is the path of the workspace that holds the Locations. The
                  default is the provider workspace. Another one must be bound first, with
                  "kubectl placement bind --location-workspace".
                maxLength: 512
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              namespaceSelector:
                description: |-
                  namespaceSelector selects this workspace's namespaces by label. Without it,
                  all but kcp's own kube-system are selected. It can be 4 KiB long.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says what became of them. Only the hub writes it.
            properties:
              conditions:
                description: |-
                  conditions are Ready, Scheduled, Synced, Healthy, Stalled and Reconciling,
                  for the Active target, and, while they apply, Migrating, VolumesRetained and
                  Warning. The first, which is Ready or Warning, has the most pressing message.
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
                description: counts tallies the objects on the Active target.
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
              display:
                description: |-
                  display holds text for the columns of "kubectl get". Programs should read
                  the other fields.
                properties:
                  synced:
                    description: synced is the synced count over the total.
                    type: string
                  targets:
                    description: targets joins the targets' names.
                    type: string
                type: object
              namespaceSelector:
                description: |-
                  namespaceSelector is the selector in force: the last valid one of the spec.
                  Syncers follow it, and not the spec. While it is absent, nothing is placed.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status answers.
                format: int64
                type: integer
              phase:
                description: |-
                  phase is Pending until a target is chosen, then Bound, or Unbound while no
                  namespace is selected.
                type: string
              selectedLocation:
                description: selectedLocation is the Location of the Active target.
                properties:
                  locationName:
                    description: locationName is the Location's name.
                    type: string
                  path:
                    description: path is the Location's workspace.
                    type: string
                required:
                - locationName
                - path
                type: object
              targets:
                description: |-
                  targets has one entry for each SyncTarget that holds copies: the Active one
                  first, and others during a migration.
                items:
                  description: TargetStatus is a Placement's state on one target.
                  properties:
                    conditions:
                      description: conditions are Reachable, Synced and Healthy.
                      items:
                        description: Condition contains details for one aspect of
                          the current state of this API Resource.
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
                            description: status of the condition, one of True, False,
                              Unknown.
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
                      description: counts tallies the objects on this target.
                      properties:
                        failed:
                          description: failed counts those whose current attempt has
                            failed.
                          format: int32
                          type: integer
                        pending:
                          description: pending counts those whose current attempt
                            has no result yet.
                          format: int32
                          type: integer
                        synced:
                          description: synced counts those whose current revision
                            is applied.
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
                    errorSummary:
                      description: errorSummary counts every error on this target.
                        It is absent when there is none.
                      properties:
                        byReason:
                          description: byReason counts all the errors by reason, in
                            the reasons' alphabetical order.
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
                        errorCountAfterTruncation:
                          description: errorCountAfterTruncation is how many errors
                            lists.
                          format: int32
                          type: integer
                        totalCount:
                          description: totalCount is the exact number of errors.
                          format: int32
                          type: integer
                        truncated:
                          description: truncated is true when errors does not list
                            them all.
                          type: boolean
                      required:
                      - byReason
                      - errorCountAfterTruncation
                      - totalCount
                      - truncated
                      type: object
                    errors:
                      description: |-
                        errors lists up to 10 errors, in a stable order and varied by reason.
                        "kubectl get syncrecords" has them all.
                      items:
                        description: ObjectError is why one object is not synced.
                        properties:
                          actor:
                            description: 'actor is who must act: User, Operator or
                              None.'
                            type: string
                          message:
                            description: message is the cause in one line.
                            type: string
                          object:
                            description: object is the object in this workspace.
                            properties:
                              group:
                                description: group is the API group; the core group
                                  is empty.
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
                                description: namespace is the object's namespace;
                                  a Namespace has none.
                                maxLength: 63
                                type: string
                              uid:
                                description: uid tells the object from an earlier
                                  one of the same name.
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          operation:
                            description: |-
                              operation is what failed: Create, Update, Delete or ReportStatus. After a
                              failed Update the cluster still runs an older revision.
                            type: string
                          reason:
                            description: reason is the cause as one word, such as
                              Invalid. New reasons can appear.
                            type: string
                          since:
                            description: since is when the object began to fail for
                              this reason.
                            format: date-time
                            type: string
                          stale:
                            description: |-
                              stale is true when the error is from an earlier attempt, or the target is
                              silent. A stale error counts as pending.
                            type: boolean
                        required:
                        - actor
                        - message
                        - object
                        - operation
                        - reason
                        - since
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: name is the SyncTarget's name.
                      type: string
                    role:
                      description: role is Active, Draining (keeps its copies for
                        now) or Removing (is deleting them).
                      type: string
                    uid:
                      description: uid tells the target from an earlier one of the
                        same name.
                      type: string
                  required:
                  - counts
                  - name
                  - role
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

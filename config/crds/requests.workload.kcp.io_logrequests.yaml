---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: logrequests.requests.workload.kcp.io
spec:
  group: requests.workload.kcp.io
  names:
    kind: LogRequest
    listKind: LogRequestList
    plural: logrequests
    singular: logrequest
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: LogRequest asks for the logs of pods. "kubectl placement logs"
          makes it.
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
            description: spec is the question.
            properties:
              after:
                description: after says where earlier answers have ended.
                items:
                  description: LogCursor is a place in a container's log.
                  properties:
                    container:
                      description: container is the container's name.
                      maxLength: 63
                      type: string
                    pod:
                      description: pod is the pod's name.
                      maxLength: 253
                      type: string
                    restarts:
                      description: restarts is the container's count.
                      format: int32
                      type: integer
                    unixNano:
                      description: unixNano is the time of the last line, by the node's
                        clock, or zero if there was none.
                      format: int64
                      type: integer
                  required:
                  - container
                  - pod
                  - unixNano
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              allContainers:
                description: allContainers takes each one that has started.
                type: boolean
              container:
                description: container defaults to one that is failing, and else to
                  the pod's default.
                maxLength: 63
                type: string
              object:
                description: object is a pod, or something that has made pods.
                properties:
                  group:
                    description: group is the API group; the core group is empty.
                    maxLength: 253
                    type: string
                  kind:
                    description: kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    type: string
                required:
                - kind
                - name
                type: object
              onePod:
                description: onePod takes one of a selector's pods, as is always done
                  for an object's.
                type: boolean
              previous:
                description: previous asks for the container's run before this one.
                  It defaults to whether that has crashed.
                type: boolean
              publicKey:
                description: publicKey is an X25519 key. The answer is encrypted for
                  it, so that only whoever has asked can read it.
                format: byte
                maxLength: 64
                type: string
              selector:
                description: selector is a label selector, as kubectl takes it. It
                  counts if there is no object.
                maxLength: 4096
                type: string
              sinceSeconds:
                description: sinceSeconds is the age of the oldest line.
                format: int64
                minimum: 1
                type: integer
              tailLines:
                description: tailLines is the most lines of each container.
                format: int64
                minimum: 0
                type: integer
              target:
                description: |-
                  target names the SyncTarget that is asked. It defaults to the one from
                  which the namespace's objects have their status.
                maxLength: 253
                type: string
            required:
            - publicKey
            type: object
          status:
            description: status is the answer.
            properties:
              acceptedBy:
                description: acceptedBy names the target on which they are.
                type: string
              deletes:
                description: |-
                  deletes lists what the request deletes on the cluster. It is stored first, so
                  that a syncer which starts again deletes no successor of the same name.
                items:
                  description: Deletion is one object on a cluster.
                  properties:
                    name:
                      description: name is the object's.
                      type: string
                    uid:
                      description: uid is the object's.
                      type: string
                  required:
                  - name
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              message:
                description: message is the cause of a failure, or a remark on a success.
                type: string
              phase:
                description: phase is Accepted, Succeeded or Failed.
                type: string
              reason:
                description: reason is why it has failed, as one word.
                type: string
              sealed:
                description: sealed is the logs or the results of a check, encrypted
                  for spec.publicKey.
                format: byte
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

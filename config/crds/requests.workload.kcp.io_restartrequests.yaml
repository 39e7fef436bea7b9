---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: restartrequests.requests.workload.kcp.io
spec:
  group: requests.workload.kcp.io
  names:
    kind: RestartRequest
    listKind: RestartRequestList
    plural: restartrequests
    singular: restartrequest
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RestartRequest asks that pods be deleted, for their controller
          to replace. "kubectl placement restart" makes it.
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
              selector:
                description: selector is a label selector, as kubectl takes it. It
                  counts if there is no object.
                maxLength: 4096
                type: string
              target:
                description: |-
                  target names the SyncTarget that is asked. It defaults to the one from
                  which the namespace's objects have their status.
                maxLength: 253
                type: string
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

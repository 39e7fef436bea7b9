---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: claimdeleterequests.requests.workload.kcp.io
spec:
  group: requests.workload.kcp.io
  names:
    kind: ClaimDeleteRequest
    listKind: ClaimDeleteRequestList
    plural: claimdeleterequests
    singular: claimdeleterequest
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClaimDeleteRequest asks that a StatefulSet's claim be deleted,
          which destroys its volume. "kubectl placement delete" makes it.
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
              claim:
                description: claim is the name of a PersistentVolumeClaim that a StatefulSet
                  has made.
                maxLength: 253
                type: string
              target:
                description: |-
                  target names the SyncTarget that is asked. It defaults to the one from
                  which the namespace's objects have their status.
                maxLength: 253
                type: string
            required:
            - claim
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

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: locationrequests.requests.workload.kcp.io
spec:
  group: requests.workload.kcp.io
  names:
    kind: LocationRequest
    listKind: LocationRequestList
    plural: locationrequests
    singular: locationrequest
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: LocationRequest asks the hub which Locations this workspace's
          Placements may select. "kubectl placement locations" makes it.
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
              locations:
                description: locations has the provider workspace's first, and then
                  those of each location workspace, by name.
                items:
                  description: Location is all that a tenant may know of one. It says
                    nothing of which targets that holds.
                  properties:
                    available:
                      description: available is true if one of its targets can take
                        a new Placement.
                      type: boolean
                    description:
                      description: description is the operator's.
                      type: string
                    labels:
                      additionalProperties:
                        type: string
                      description: labels are what a Placement selects it by.
                      type: object
                    name:
                      description: name is the Location's.
                      type: string
                    workspace:
                      description: workspace is the path of its workspace, as a Placement's
                        spec.locationWorkspace takes it.
                      type: string
                  required:
                  - available
                  - name
                  - workspace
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
        type: object
    served: true
    storage: true
    subresources:
      status: {}

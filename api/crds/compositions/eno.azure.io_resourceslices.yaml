---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceslices.eno.azure.io
spec:
  group: eno.azure.io
  names:
    kind: ResourceSlice
    listKind: ResourceSliceList
    plural: resourceslices
    singular: resourceslice
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              resources:
                items:
                  properties:
                    deleted:
                      type: boolean
                    manifest:
                      type: string
                  type: object
                type: array
              synthesisUUID:
                type: string
            type: object
          status:
            properties:
              resources:
                items:
                  properties:
                    deleted:
                      type: boolean
                    ready:
                      format: date-time
                      type: string
                    reconciled:
                      type: boolean
                    reconciliationError:
                      type: string
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: imagestreams.image.openshift.io
spec:
  group: image.openshift.io
  names:
    categories:
    - all
    kind: ImageStream
    listKind: ImageStreamList
    plural: imagestreams
    shortNames:
    - is
    singular: imagestream
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.summary
      name: Tags
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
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
              dockerImageRepository:
                type: string
              lookupPolicy:
                x-kubernetes-preserve-unknown-fields: true
              tags:
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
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
              dockerImageRepository:
                type: string
              imports:
                items:
                  properties:
                    failures:
                      format: int32
                      type: integer
                    found:
                      items:
                        type: string
                      type: array
                    generation:
                      format: int64
                      type: integer
                    request:
                      type: string
                    source:
                      type: string
                    tag:
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - source
                  - tag
                  type: object
                type: array
              observedGeneration:
                format: int64
                type: integer
              publicDockerImageRepository:
                type: string
              summary:
                type: string
              tags:
                items:
                  properties:
                    conditions:
                      items:
                        properties:
                          generation:
                            format: int64
                            type: integer
                          lastTransitionTime:
                            format: date-time
                            type: string
                          message:
                            type: string
                          reason:
                            type: string
                          status:
                            type: string
                          type:
                            type: string
                        required:
                        - generation
                        - status
                        - type
                        type: object
                      type: array
                    items:
                      items:
                        properties:
                          created:
                            format: date-time
                            type: string
                          dockerImageReference:
                            type: string
                          generation:
                            format: int64
                            type: integer
                          image:
                            type: string
                        required:
                        - created
                        - dockerImageReference
                        - generation
                        - image
                        type: object
                      type: array
                    tag:
                      type: string
                  required:
                  - items
                  - tag
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.22.0
    helm.sh/resource-policy: keep
  name: deploymentconfigs.apps.openshift.io
spec:
  group: apps.openshift.io
  names:
    categories:
    - all
    kind: DeploymentConfig
    listKind: DeploymentConfigList
    plural: deploymentconfigs
    shortNames:
    - dc
    singular: deploymentconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.latestVersion
      name: Revision
      type: integer
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Current
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Status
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
              minReadySeconds:
                format: int32
                type: integer
              paused:
                type: boolean
              replicas:
                default: 0
                format: int32
                type: integer
              revisionHistoryLimit:
                format: int32
                type: integer
              selector:
                additionalProperties:
                  type: string
                type: object
              strategy:
                x-kubernetes-preserve-unknown-fields: true
              template:
                x-kubernetes-preserve-unknown-fields: true
              test:
                type: boolean
              triggers:
                default:
                - type: ConfigChange
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              availableReplicas:
                format: int32
                type: integer
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    lastUpdateTime:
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
                  - status
                  - type
                  type: object
                type: array
              details:
                properties:
                  causes:
                    items:
                      properties:
                        imageTrigger:
                          properties:
                            from:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                                resourceVersion:
                                  type: string
                                uid:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - from
                          type: object
                        type:
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  message:
                    type: string
                required:
                - causes
                type: object
              latestVersion:
                format: int64
                type: integer
              observedGeneration:
                format: int64
                type: integer
              readyReplicas:
                format: int32
                type: integer
              replicas:
                format: int32
                type: integer
              request:
                properties:
                  id:
                    type: string
                  refusal:
                    type: string
                  version:
                    format: int64
                    type: integer
                required:
                - id
                type: object
              selector:
                type: string
              unavailableReplicas:
                format: int32
                type: integer
              updatedReplicas:
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.22.0
    helm.sh/resource-policy: keep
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

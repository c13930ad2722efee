---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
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

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: compositions.eno.azure.io
spec:
  group: eno.azure.io
  names:
    kind: Composition
    listKind: CompositionList
    plural: compositions
    singular: composition
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.synthesizer.name
      name: Synthesizer
      type: string
    - jsonPath: .status.currentSynthesis.synthesized
      name: Age
      type: date
    - jsonPath: .status.simplified.status
      name: Status
      type: string
    - jsonPath: .status.simplified.error
      name: Error
      type: string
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
              bindings:
                items:
                  properties:
                    key:
                      type: string
                    resource:
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - key
                  - resource
                  type: object
                type: array
              dependsOn:
                items:
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
                  type: object
                maxItems: 50
                type: array
              synthesisEnv:
                items:
                  properties:
                    name:
                      maxLength: 100
                      type: string
                    value:
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 500
                type: array
              synthesizer:
                properties:
                  labelSelector:
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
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
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  name:
                    type: string
                type: object
            type: object
          status:
            properties:
              currentSynthesis:
                properties:
                  attempts:
                    type: integer
                  canceled:
                    format: date-time
                    type: string
                  deferred:
                    type: boolean
                  initialized:
                    format: date-time
                    type: string
                  inputRevisions:
                    items:
                      properties:
                        compositionGeneration:
                          format: int64
                          type: integer
                        ignoreSideEffects:
                          type: boolean
                        key:
                          type: string
                        resourceVersion:
                          type: string
                        revision:
                          format: int64
                          type: integer
                        synthesizerGeneration:
                          format: int64
                          type: integer
                      type: object
                    type: array
                  observedCompositionGeneration:
                    format: int64
                    type: integer
                  observedSynthesizerGeneration:
                    format: int64
                    type: integer
                  ready:
                    format: date-time
                    type: string
                  reconciled:
                    format: date-time
                    type: string
                  resourceSlices:
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  results:
                    items:
                      properties:
                        message:
                          type: string
                        severity:
                          type: string
                        tags:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    type: array
                  synthesized:
                    format: date-time
                    type: string
                  uuid:
                    type: string
                type: object
              dependencyStatus:
                properties:
                  blocked:
                    type: boolean
                  blockedBy:
                    items:
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                        reason:
                          type: string
                      type: object
                    type: array
                  reason:
                    type: string
                type: object
              inFlightSynthesis:
                properties:
                  attempts:
                    type: integer
                  canceled:
                    format: date-time
                    type: string
                  deferred:
                    type: boolean
                  initialized:
                    format: date-time
                    type: string
                  inputRevisions:
                    items:
                      properties:
                        compositionGeneration:
                          format: int64
                          type: integer
                        ignoreSideEffects:
                          type: boolean
                        key:
                          type: string
                        resourceVersion:
                          type: string
                        revision:
                          format: int64
                          type: integer
                        synthesizerGeneration:
                          format: int64
                          type: integer
                      type: object
                    type: array
                  observedCompositionGeneration:
                    format: int64
                    type: integer
                  observedSynthesizerGeneration:
                    format: int64
                    type: integer
                  ready:
                    format: date-time
                    type: string
                  reconciled:
                    format: date-time
                    type: string
                  resourceSlices:
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  results:
                    items:
                      properties:
                        message:
                          type: string
                        severity:
                          type: string
                        tags:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    type: array
                  synthesized:
                    format: date-time
                    type: string
                  uuid:
                    type: string
                type: object
              inputRevisions:
                items:
                  properties:
                    compositionGeneration:
                      format: int64
                      type: integer
                    ignoreSideEffects:
                      type: boolean
                    key:
                      type: string
                    resourceVersion:
                      type: string
                    revision:
                      format: int64
                      type: integer
                    synthesizerGeneration:
                      format: int64
                      type: integer
                  type: object
                type: array
              previousSynthesis:
                properties:
                  attempts:
                    type: integer
                  canceled:
                    format: date-time
                    type: string
                  deferred:
                    type: boolean
                  initialized:
                    format: date-time
                    type: string
                  inputRevisions:
                    items:
                      properties:
                        compositionGeneration:
                          format: int64
                          type: integer
                        ignoreSideEffects:
                          type: boolean
                        key:
                          type: string
                        resourceVersion:
                          type: string
                        revision:
                          format: int64
                          type: integer
                        synthesizerGeneration:
                          format: int64
                          type: integer
                      type: object
                    type: array
                  observedCompositionGeneration:
                    format: int64
                    type: integer
                  observedSynthesizerGeneration:
                    format: int64
                    type: integer
                  ready:
                    format: date-time
                    type: string
                  reconciled:
                    format: date-time
                    type: string
                  resourceSlices:
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  results:
                    items:
                      properties:
                        message:
                          type: string
                        severity:
                          type: string
                        tags:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    type: array
                  synthesized:
                    format: date-time
                    type: string
                  uuid:
                    type: string
                type: object
              simplified:
                properties:
                  error:
                    type: string
                  status:
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  name: synthesizers.eno.azure.io
spec:
  group: eno.azure.io
  names:
    kind: Synthesizer
    listKind: SynthesizerList
    plural: synthesizers
    singular: synthesizer
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.image
      name: Image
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
              command:
                default:
                - synthesize
                items:
                  type: string
                type: array
              execTimeout:
                default: 10s
                type: string
              image:
                type: string
              podOverrides:
                properties:
                  affinity:
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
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
                                    matchFields:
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
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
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
                                    matchFields:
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
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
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
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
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
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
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
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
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
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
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
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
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
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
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
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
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
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    type: object
                  resources:
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requests:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                type: object
              podTimeout:
                default: 2m
                type: string
              refs:
                items:
                  properties:
                    defer:
                      type: boolean
                    key:
                      type: string
                    optional:
                      default: false
                      type: boolean
                    resource:
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        version:
                          type: string
                      required:
                      - kind
                      type: object
                  required:
                  - key
                  - resource
                  type: object
                type: array
            type: object
          status:
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

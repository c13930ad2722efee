# The ConfigMap through which replicas tell each other of pushes.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [flotilla-pushes]
  verbs: [list, watch, patch]

# The configuration of notifications
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [list, watch]

# The accounts of Datadog and New Relic
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]

# Rights in the synthesis namespace alone: pods, the Secrets that carry their input and output, and the ledger.
- apiGroups: [""]
  resources: [pods, secrets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, update]

# For Applications that deploy to the fleet's own cluster. They may hold any kind, and Roles among them need
# escalate and bind, and projects with service accounts impersonate.
- apiGroups: ["*"]
  resources: ["*"]
  verbs: ["*"]

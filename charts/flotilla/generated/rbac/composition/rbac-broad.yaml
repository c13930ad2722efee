# A Synthesizer may read and produce any kind. To narrow this, grant get, list and watch on the kinds that are
# inputs, and get, create, update, patch and delete on those that are outputs. Only Roles and their bindings
# need bind and escalate.
- apiGroups: ["*"]
  resources: ["*"]
  verbs: [get, list, watch, create, update, patch, delete, bind, escalate]

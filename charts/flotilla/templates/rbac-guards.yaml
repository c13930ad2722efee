{{- define "flotilla.lockRules" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ printf "argo-rollouts-controller-lock-%s" .Values.instanceID | trimSuffix "-" }}]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get]
{{- end }}

{{- define "flotilla.argoCDRules" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [statefulsets, deployments]
  verbs: [list, watch]
{{- end }}

{{- if .Values.rbac.create }}
{{- $rules := `- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}` }}
{{- include "flotilla.grantWatched" (dict "root" . "name" "guard-other-fleets" "rules" $rules) }}
{{- end }}

{{- if and .Values.rbac.create .Values.rollouts.enabled .Values.guards.argoRollouts }}
{{- $grant := dict "root" . "name" "guard-argo-rollouts" "namespace" .Values.guards.argoRolloutsNamespace "rules" (include "flotilla.lockRules" .) }}
{{- include (ternary "flotilla.grantWatched" "flotilla.grant" (empty $grant.namespace)) $grant }}
{{- end }}

{{- if and .Values.rbac.create .Values.applications.enabled .Values.guards.argoCD (not .Values.instanceID) }}
{{- include "flotilla.grant" (dict "root" . "name" "guard-argocd" "namespace" .Values.applications.namespace "rules" (include "flotilla.argoCDRules" .)) }}
{{- end }}

{{- if .Values.compositions.enabled }}
{{- $namespace := include "flotilla.synthesisNamespace" . }}
{{- $account := printf "%s-synthesis" (include "flotilla.name" .) }}
{{- if eq $namespace .Release.Namespace }}
{{- fail "compositions.synthesisNamespace must differ from the release's: synthesis pods may patch every Secret in it" }}
{{- end }}
{{- if not .Values.compositions.synthesisNamespace }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels:
    {{- include "flotilla.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "flotilla.labels" . | nindent 4 }}
automountServiceAccountToken: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $rules := `- {apiGroups: [""], resources: [secrets], verbs: [patch]}` }}
{{- include "flotilla.grant" (dict "root" . "name" "synthesis-pod" "namespace" $namespace "account" $account "rules" $rules) }}
{{- if .Values.watchNamespaces }}
{{- /* Synthesizers are cluster-scoped, so no Role can grant them. */}}
{{- $rules = `- {apiGroups: [eno.azure.io], resources: [synthesizers], verbs: [get, list, watch]}` }}
{{- include "flotilla.grant" (dict "root" . "name" "synthesizers" "rules" $rules) }}
{{- end }}
{{- end }}
{{- end }}

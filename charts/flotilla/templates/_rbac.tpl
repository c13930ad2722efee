{{/*
Grants .rules to the fleet, or to .account of the same namespace, as a Role in
.namespace or else as a ClusterRole. .name ends their names.
*/}}
{{- define "flotilla.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s:%s" (include "flotilla.globalName" .root) .name }}
{{- range list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ $name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "flotilla.labels" $.root | nindent 4 }}
{{- if eq . $kind }}
rules:
  {{- trim $.rules | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ $.account | default (include "flotilla.serviceAccount" $.root) }}
    namespace: {{ ternary $.root.Release.Namespace $.namespace (empty $.account) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Grants .rules wherever the fleet watches. */}}
{{- define "flotilla.grantWatched" -}}
{{- range include "flotilla.namespaces" .root | splitList "," }}
{{- include "flotilla.grant" (dict "root" $.root "name" $.name "rules" $.rules "namespace" .) }}
{{- end }}
{{- end }}

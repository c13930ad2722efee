{{- define "flotilla.membershipRules" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}

{{- if .Values.rbac.create }}
{{- include "flotilla.grant" (dict "root" . "name" "membership" "namespace" .Release.Namespace "rules" (include "flotilla.membershipRules" .)) }}

{{- $broad := dict "application" .Values.applications.broadRights "composition" .Values.compositions.broadRights }}
{{- $homes := dict "fleet" .Release.Namespace "control" .Values.applications.namespace "synthesis" (include "flotilla.synthesisNamespace" .) }}
{{- $_ := set $homes "rollouts" (.Values.rollouts.namespace | default .Release.Namespace) }}
{{- range $controller := include "flotilla.controllers" . | splitList "," }}
  {{- $files := printf "generated/rbac/%s/rbac" $controller }}
  {{- include "flotilla.grantWatched" (dict "root" $ "name" $controller "rules" ($.Files.Get (print $files ".yaml"))) }}
  {{- if get $broad $controller }}
    {{- include "flotilla.grantWatched" (dict "root" $ "name" (print $controller "-broad") "rules" ($.Files.Get (print $files "-broad.yaml"))) }}
  {{- end }}
  {{- range $home, $namespace := $homes }}
    {{- with $.Files.Get (printf "%s-%s.yaml" $files $home) }}
      {{- include "flotilla.grant" (dict "root" $ "name" (print $controller "-" $home) "namespace" $namespace "rules" .) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- with .Values.rbac.extraRules }}
{{- include "flotilla.grantWatched" (dict "root" $ "name" "extra" "rules" (toYaml .)) }}
{{- end }}
{{- end }}

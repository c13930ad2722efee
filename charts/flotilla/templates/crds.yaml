{{- /* Helm never upgrades what is in a chart's crds folder, so ours are templates. */}}
{{- if .Values.crds.install }}
{{- range $family, $_ := include "flotilla.families" . | fromYaml }}
{{- if not (has $family $.Values.crds.skip) }}
{{ $.Files.Get (printf "generated/crds/%s.yaml" $family) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Helm never upgrades what is in a chart's crds folder, so ours are templates. */}}
{{- range include "flotilla.crdFamilies" . | splitList "," | compact }}
{{ $.Files.Get (printf "generated/crds/%s.yaml" .) }}
{{- end }}

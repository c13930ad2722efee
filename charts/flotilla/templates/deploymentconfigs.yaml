{{- /* Like the CRDs, the policy is one for the whole cluster, so it comes with them. */}}
{{- $served := hasKey (include "flotilla.families" . | fromYaml) "deploymentconfigs" }}
{{- if and $served .Values.crds.install (not (has "deploymentconfigs" .Values.crds.skip)) }}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{ .Files.Get "policies/oc-rollout-latest.yaml" }}
{{- end }}
{{- end }}

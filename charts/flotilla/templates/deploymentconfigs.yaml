{{- /* Like the CRDs, the policy is one for the whole cluster, so it comes with them. */}}
{{- if include "flotilla.crdFamilies" . | splitList "," | has "deploymentconfigs" }}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{ .Files.Get "policies/oc-rollout-latest.yaml" }}
{{- end }}
{{- end }}

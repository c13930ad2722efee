{{- if .Values.networkPolicy.enabled }}
{{- /* Replicas probe each other, to notice a crash before its Lease runs out. */}}
{{- $replicas := dict "podSelector" (dict "matchLabels" (include "flotilla.selector" . | fromYaml)) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "flotilla.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "flotilla.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: http
      {{- with .Values.networkPolicy.from }}
      from:
        {{- append . $replicas | toYaml | nindent 8 }}
      {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    {{- append . (dict "to" (list $replicas) "ports" (list (dict "port" 8080))) | toYaml | nindent 4 }}
  {{- end }}
{{- end }}

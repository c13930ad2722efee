{{- $name := include "flotilla.name" . }}
{{- $labels := include "flotilla.labels" . | fromYaml }}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (dict) .Values.metrics.serviceMonitor.labels $labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "flotilla.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.metrics.serviceMonitor.interval }}
{{- end }}

{{- if .Values.metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (dict) .Values.metrics.prometheusRule.labels $labels | toYaml | nindent 4 }}
spec:
  {{- $selector := printf `job="%s",namespace="%s"` $name .Release.Namespace }}
  {{- .Files.Get "generated/alerts.yaml" | replace `job="flotilla"` $selector | nindent 2 }}
{{- end }}

{{- if .Values.metrics.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "generated/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- merge (dict) $.Values.metrics.dashboards.labels $labels | toYaml | nindent 4 }}
  {{- with $.Values.metrics.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  flotilla-{{ base $path }}: |
    {{- $.Files.Get $path | nindent 4 }}
{{- end }}
{{- end }}

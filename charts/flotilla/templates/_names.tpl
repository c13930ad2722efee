{{/* A StatefulSet's name must leave room for a revision hash in a label. */}}
{{- define "flotilla.name" -}}
{{- $name := ternary .Release.Name (printf "%s-flotilla" .Release.Name) (contains "flotilla" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{/* The prefix of objects outside the release's namespace, where two releases may meet. */}}
{{- define "flotilla.globalName" -}}
{{ include "flotilla.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "flotilla.selector" -}}
app.kubernetes.io/name: flotilla
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "flotilla.labels" -}}
{{ include "flotilla.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "flotilla.metadata" -}}
name: {{ include "flotilla.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "flotilla.labels" . | nindent 2 }}
{{- end }}

{{- define "flotilla.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "flotilla.name" .) }}
{{- end }}

{{- define "flotilla.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "flotilla.synthesisNamespace" -}}
{{ .Values.compositions.synthesisNamespace | default (printf "%s-synthesis" (include "flotilla.name" .)) }}
{{- end }}

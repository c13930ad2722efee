{{- define "flotilla.onOpenShift" -}}
{{- /* Not apps.openshift.io, which our own CRDs provide. */ -}}
{{- if .Capabilities.APIVersions.Has "security.openshift.io/v1" }}true{{ end -}}
{{- end }}

{{/* The enabled families of CRDs, each with its controllers, as YAML. */}}
{{- define "flotilla.families" -}}
{{- if .Values.rollouts.enabled }}
rollouts: [rollout, analysis, experiment]
{{- end }}
{{- if and .Values.deploymentConfigs.enabled (not (include "flotilla.onOpenShift" .)) }}
deploymentconfigs: [deploymentconfig, imagestream]
{{- end }}
{{- if .Values.applications.enabled }}
applications: [application]
{{- end }}
{{- if .Values.compositions.enabled }}
compositions: [composition]
{{- end }}
{{- end }}

{{/* The families whose CRDs belong to this release, joined by commas. */}}
{{- define "flotilla.crdFamilies" -}}
{{- $all := include "flotilla.families" . | fromYaml -}}
{{- if and (eq (toString .Values.deploymentConfigs.enabled) "auto") (not (.Capabilities.APIVersions.Has "apps.openshift.io/v1")) -}}
{{- $all = omit $all "deploymentconfigs" -}}
{{- end -}}
{{- range .Values.crds.skip }}{{ $all = omit $all . }}{{ end -}}
{{- if .Values.crds.install }}{{ keys $all | sortAlpha | join "," }}{{ end -}}
{{- end }}

{{/* The enabled controllers, joined by commas. */}}
{{- define "flotilla.controllers" -}}
{{- $all := list -}}
{{- range include "flotilla.families" . | fromYaml -}}
{{- range . -}}
{{- if $.Files.Get (printf "generated/rbac/%s/rbac.yaml" .) -}}
{{- $all = append $all . -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- join "," $all | required "enable at least one of rollouts, deploymentConfigs, applications and compositions" -}}
{{- end }}

{{/* The namespaces that the fleet serves, joined by commas. Empty means all. */}}
{{- define "flotilla.namespaces" -}}
{{- $all := .Values.watchNamespaces -}}
{{- if and $all .Values.applications.enabled -}}
{{- $all = append $all .Values.applications.namespace -}}
{{- end -}}
{{- $all | uniq | join "," -}}
{{- end }}

{{/* 80% of a quantity, in bytes: the rest is for what Go's runtime does not count. */}}
{{- define "flotilla.goMemLimit" -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[A-Za-z]*$" (toString .) -}}
{{- mulf (trimSuffix $unit (toString .)) (get $units $unit) 0.8 | int64 -}}
{{- end }}

{{- define "flotilla.args" -}}
- run
- --namespace={{ .Release.Namespace }}
- --name=$(POD_NAME)
- --listen=:8080
- --advertise-address=$(POD_IP)
- --pod-uid=$(POD_UID)
- --pod-container=flotilla
- --pod-selector=app.kubernetes.io/name=flotilla,app.kubernetes.io/instance={{ .Release.Name }}
- --controllers={{ include "flotilla.controllers" . }}
- --log-level={{ .Values.log.level }}
- --log-format={{ .Values.log.format }}
{{- with include "flotilla.namespaces" . }}
- --watch-namespaces={{ . }}
{{- end }}
{{- with .Values.instanceID }}
- --instance-id={{ . }}
{{- end }}
{{- with .Values.rollouts.namespace }}
- --rollouts-namespace={{ . }}
{{- end }}
{{- with .Values.rollouts.sharedRouteNamespaces }}
- {{ join "," . | print "--shared-route-namespaces=" | quote }}
{{- end }}
{{- with .Values.rollouts.selfServiceNotificationNamespaces }}
- {{ join "," . | print "--self-service-notification-namespaces=" | quote }}
{{- end }}
{{- with .Values.rollouts.prometheusAddress }}
- {{ print "--prometheus-address=" . | quote }}
{{- end }}
{{- if not .Values.guards.argoRollouts }}
- --guard-argo-rollouts=false
{{- end }}
{{- with .Values.guards.argoRolloutsNamespace }}
- --argo-rollouts-lease-namespace={{ . }}
{{- end }}
{{- if and .Values.applications.enabled (not .Values.guards.argoCD) }}
- --guard-argocd=false
{{- end }}
{{- if not .Values.metrics.perObject }}
- --object-metrics=false
{{- end }}
{{- if .Values.applications.enabled }}
- --argocd-namespace={{ .Values.applications.namespace }}
- --default-project={{ .Values.applications.defaultProject }}
- --sync-timeout={{ .Values.applications.syncTimeout }}
- --server-side-diff={{ .Values.applications.serverSideDiff }}
{{- range .Values.applications.sourceNamespaces }}
- {{ print "--application-namespaces=" . | quote }}
{{- end }}
{{- with and .Values.applications.redis.address .Values.applications.redis }}
- {{ print "--argocd-redis=" .address | quote }}
- {{ print "--argocd-redis-secret=" .secret | quote }}
- --argocd-redis-compression={{ .compression }}
{{- end }}
{{- end }}
{{- if hasKey (include "flotilla.families" . | fromYaml) "deploymentconfigs" }}
- --image-import-interval={{ .Values.deploymentConfigs.importInterval }}
- --image-history={{ int .Values.deploymentConfigs.imageHistory }}
{{- end }}
{{- if .Values.compositions.enabled }}
- --synthesis-namespace={{ include "flotilla.synthesisNamespace" . }}
- --synthesis-service-account={{ include "flotilla.name" . }}-synthesis
- --executor-image={{ include "flotilla.image" . }}
- --rollout-cooldown={{ .Values.compositions.rolloutCooldown }}
- --rollout-failure-limit={{ int .Values.compositions.rolloutFailureLimit }}
- --concurrency-limit={{ int .Values.compositions.concurrencyLimit }}
- --pod-timeout={{ .Values.compositions.podTimeout }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

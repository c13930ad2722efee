{{- /*
Whoever writes an Application or a Composition acts with the fleet's broad
rights, so no namespace's editor or admin may. ResourceSlices can hold Secrets.
*/}}
{{- define "flotilla.userResources" }}
rollouts:
  view: {argoproj.io: [rollouts, rollouts/scale, rollouts/status, experiments, analysisruns, analysistemplates, clusteranalysistemplates]}
  edit: {argoproj.io: [rollouts, rollouts/scale, rollouts/status, experiments, analysisruns, analysistemplates]}
deploymentconfigs:
  view: &all
    apps.openshift.io: [deploymentconfigs, deploymentconfigs/scale, deploymentconfigs/status]
    image.openshift.io: [imagestreams]
  edit: *all
applications:
  view: {argoproj.io: [applications, appprojects]}
compositions:
  view: {eno.azure.io: [compositions, synthesizers]}
{{- end }}

{{- if and .Values.rbac.create .Values.rbac.aggregate (not .Values.watchNamespaces) }}
{{- $resources := include "flotilla.userResources" . | fromYaml }}
{{- $verbs := dict "view" "get, list, watch" "edit" "create, update, patch, delete, deletecollection" }}
{{- range $family, $_ := include "flotilla.families" . | fromYaml }}
{{- range $role, $groups := get $resources $family }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "flotilla.globalName" $ }}:{{ $role }}-{{ $family }}
  labels:
    {{- include "flotilla.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- if eq $role "view" }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  {{- range $group, $names := $groups }}
  - apiGroups: [{{ $group }}]
    resources: [{{ join ", " $names }}]
    verbs: [{{ get $verbs $role }}]
  {{- end }}
{{- end }}
{{- end }}
{{- end }}

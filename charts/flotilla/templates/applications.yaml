{{- /* The namespace is made if it is missing, and never deleted. */}}
{{- if .Values.applications.enabled }}
{{- $namespace := .Values.applications.namespace }}
{{- $live := and (not .Values.watchNamespaces) (lookup "v1" "Namespace" "" $namespace) }}
{{- $foreign := and $live (ne (dig "metadata" "annotations" "flotilla.dev/created-for" "" $live) (include "flotilla.globalName" .)) }}
{{- if not (or .Values.watchNamespaces (eq $namespace .Release.Namespace) $foreign) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  annotations:
    flotilla.dev/created-for: {{ include "flotilla.globalName" . }}
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
{{- if and .Values.applications.redis.address .Values.applications.redis.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "flotilla.name" . }}-{{ .Release.Namespace }}-redis
  namespace: {{ quote $namespace }}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [argocd-redis, argocd-redis-ha-haproxy]}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 6379}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}
          podSelector:
            matchLabels:
              {{- include "flotilla.selector" . | nindent 14 }}
{{- end }}
{{- if and .Values.applications.defaultProject .Values.rbac.create }}
{{- $rules := `- {apiGroups: [argoproj.io], resources: [appprojects], verbs: [create]}` }}
{{- include "flotilla.grant" (dict "root" . "name" "default-project" "namespace" $namespace "rules" $rules) }}
{{- end }}
{{- end }}

{{- /* The namespace and the project are the user's once they exist: made if missing, then never changed or deleted. */}}
{{- if .Values.applications.enabled }}
{{- $namespace := .Values.applications.namespace }}
{{- if not (or .Values.watchNamespaces (eq $namespace .Release.Namespace) (lookup "v1" "Namespace" "" $namespace)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  annotations:
    helm.sh/resource-policy: keep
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
{{- $served := .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/AppProject" }}
{{- if and .Values.applications.defaultProject (not (and $served (lookup "argoproj.io/v1alpha1" "AppProject" $namespace "default"))) }}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: default
  namespace: {{ quote $namespace }}
  annotations:
    # A hook, because Helm resolves every other kind before it installs the CRDs.
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: hook-failed
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
{{- end }}
{{- end }}

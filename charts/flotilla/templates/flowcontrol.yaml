{{- /* Behind the fleet's other requests, or its neighbours', a renewal can wait for longer than a Lease lasts. */}}
{{- $wanted := toString .Values.leasePriority }}
{{- if or (eq $wanted "true") (and (ne $wanted "false") (empty .Values.watchNamespaces)) }}
{{- $name := printf "%s.%s.leases" (include "flotilla.name" .) .Release.Namespace }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "flotilla.labels" . | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 500}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ $name }}
  labels:
    {{- include "flotilla.labels" . | nindent 4 }}
spec:
  matchingPrecedence: 250
  priorityLevelConfiguration: {name: {{ $name }}}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "flotilla.serviceAccount" . }}, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          namespaces: [{{ quote .Release.Namespace }}]
          verbs: ["*"]
{{- end }}

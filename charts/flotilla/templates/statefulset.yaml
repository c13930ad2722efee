apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "flotilla.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- else if .Release.IsUpgrade }}
  {{- /* A number that an upgrade leaves out is reset to 1, until the autoscaler has changed it. */}}
  {{- with lookup "apps/v1" "StatefulSet" .Release.Namespace (include "flotilla.name" .) }}
  replicas: {{ int .spec.replicas }}
  {{- end }}
  {{- end }}
  serviceName: {{ include "flotilla.name" . }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "flotilla.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "flotilla.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "flotilla.serviceAccount" . }}
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: flotilla
          image: {{ include "flotilla.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "flotilla.args" . | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- $own := list }}
            {{- range .Values.extraEnv }}{{ $own = append $own .name }}{{ end }}
            {{- with and (not (has "GOMEMLIMIT" $own)) ((.Values.resources).limits).memory }}
            - name: GOMEMLIMIT
              value: {{ include "flotilla.goMemLimit" . | quote }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml (.Values.resources | default dict) | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "flotilla.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      {{- $verbatim := pick .Values "initContainers" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- range $field, $value := set $verbatim "imagePullSecrets" .Values.image.pullSecrets }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}

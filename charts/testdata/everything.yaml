# Turns on every optional part of the chart.
applications: {enabled: true, redis: {address: "argocd-redis.argocd:6379", networkPolicy: true}}
compositions: {enabled: true}
autoscaling: {enabled: true}
image: {pullSecrets: [{name: registry}]}
instanceID: blue
metrics:
  perObject: false
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  prometheusRule: {enabled: true}
  dashboards: {enabled: true, annotations: {grafana_folder: Flotilla}}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress: [{ports: [{port: 443}]}]
rbac:
  extraRules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
serviceAccount: {annotations: {example.com/role: deployer}}
podLabels: {team: platform}
podAnnotations: {example.com/note: "a: b"}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: dedicated, operator: Exists}]
extraArgs: [--workers=8]
extraEnv: [{name: TZ, value: Europe/Berlin}]
extraVolumes: [{name: tools, emptyDir: {}}]
extraVolumeMounts: [{name: tools, mountPath: /tools}]
initContainers: [{name: tools, image: tools, volumeMounts: [{name: tools, mountPath: /tools}]}]

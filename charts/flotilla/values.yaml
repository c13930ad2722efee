# docs/reference.md describes every value.

replicas: 3

image:
  # No image is published: `make image` builds one.
  repository: flotilla
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# Rollouts, AnalysisRuns and Experiments.
rollouts:
  enabled: true
  # Holds the Secrets of Datadog and New Relic, and the configuration of notifications.
  namespace: "" # the release's
  prometheusAddress: "" # for analyses that name none
  sharedRouteNamespaces: [] # whose routes a Rollout of any namespace may edit; "*" for all
  selfServiceNotificationNamespaces: [] # whose own notification ConfigMap is served; "*" for all

# DeploymentConfigs and ImageStreams. Always off on OpenShift, which has its own.
deploymentConfigs:
  # true installs their CRDs, which other charts take as proof of OpenShift.
  # auto serves them, and keeps the CRDs current, only in a cluster that has those already.
  enabled: auto
  importInterval: 15m
  imageHistory: 10

# Applications and AppProjects.
applications:
  enabled: false
  # Lets the fleet read, write and delete ANY object wherever it watches.
  # Without it, Applications deploy only what you grant the fleet yourself.
  broadRights: true
  namespace: argocd
  defaultProject: true
  sourceNamespaces: [] # other namespaces of Applications, as globs or /regex/
  syncTimeout: 0s # never
  serverSideDiff: false
  # Publishes what Argo CD's UI shows to its Redis.
  redis:
    address: "" # such as argocd-redis.argocd:6379
    secret: argocd-redis
    compression: gzip
    # Set this only if a NetworkPolicy already guards Redis, as Argo CD's own manifests have it.
    networkPolicy: false

# Synthesizers and Compositions.
compositions:
  enabled: false
  # Lets the fleet read, write and delete ANY object wherever it watches.
  # Without it, Compositions use only what you grant the fleet yourself.
  broadRights: true
  synthesisNamespace: "" # FULLNAME-synthesis
  rolloutCooldown: 1m
  rolloutFailureLimit: 3
  concurrencyLimit: 10
  podTimeout: 2m

crds:
  install: true
  # Families whose CRDs are there already: rollouts, applications, deploymentconfigs, compositions.
  skip: []

# Serve only these namespaces, under Roles instead of ClusterRoles.
watchNamespaces: []
instanceID: ""

# Wait while an original controller would reconcile the same objects.
guards:
  argoRollouts: true
  argoRolloutsNamespace: "" # of its Lease; empty looks wherever the fleet watches
  argoCD: true

# Gives the fleet's Leases an API priority level of their own. That is cluster-wide,
# so auto leaves it out with watchNamespaces.
leasePriority: auto

log:
  level: info
  format: json

rbac:
  create: true
  aggregate: true
  extraRules: []

serviceAccount:
  create: true
  name: ""
  annotations: {}

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilization: 80

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

metrics:
  perObject: true
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  dashboards:
    enabled: false
    labels:
      grafana_dashboard: "1"
    annotations: {}

networkPolicy:
  enabled: false
  from: [] # who may reach the fleet's ports; empty means anyone
  egress: [] # where the fleet may connect; empty means anywhere

fullnameOverride: ""
terminationGracePeriodSeconds: 30
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: [] # empty prefers different nodes and zones

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
initContainers: []

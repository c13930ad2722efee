# How custom resources report their health. A kind takes the first rule that names it. Its steps are tried in order,
# then the general ones, and the first that finds something decides. A rule without steps says that the general ones
# suit its kinds. A step is one of:
#
#   condition: TYPE     Reads the conditions of status, or those under the path `in`. A value is STATUS or STATUS/REASON.
#                       `absent` is the health where there is no such condition.
#   field: PATH...      Reads fields. A * in a path stands for each item of a list or a map.
#   if: CEL             Gives the health in `then`. An expression that fails is false.
#
# The first two list the values that mean None (no health), Degraded, Unknown, Missing, Suspended, Healthy and
# Progressing, which are tried in that order. Types and values are whole regular expressions, and values ignore case.
# Of several conditions or fields, the worst counts. `message` is the path of the text that explains a field or an `if`.
# What was found about an earlier generation counts as Progressing.
#
# Progressing holds a sync's later waves, so give it only to a state that ends without them.

general:
  - {condition: Stalled|Degraded|Failed|Failure|Error|Invalid|InvalidSpec, Degraded: "True"}
  - {condition: Ready|Available|Healthy|Synced|Reconciled, Degraded: "False/.*(Fail|Error|Invalid).*"}
  - {condition: Reconciling, Progressing: "True"}
  - {condition: Ready, Healthy: "True"}
  - {field: &phase status.phase status.state status.status, Degraded: Failed|Failure|Error|Errored|Degraded|Invalid}
  - {condition: Ready, Progressing: .*}
  - field: *phase
    Healthy: Ready|Running|Healthy|Available|Active|Bound|Deployed|Installed|Succeeded|Success|Successful|Completed?
    Progressing: Creating|Provisioning|Initializing|Installing|Deploying|Updating|Upgrading|Reconciling|Progressing|InProgress
  - {condition: Available|Healthy|Synced|Reconciled|Succeeded|Complete, Healthy: "True"}

rules:
  # Kubernetes' own kinds that the general steps would give a health.
  - kinds: [certificates.k8s.io/*, storagemigration.k8s.io/*]
    steps: [{if: "true", then: None}]

  # Certificates and secrets

  - kinds: [cert-manager.io/Certificate, certmanager.k8s.io/Certificate]
    steps:
      - {condition: Issuing, Progressing: "True"}
      # A certificate whose renewal has failed works until it expires.
      - {condition: Ready, Healthy: "True"}
      - {condition: Issuing, Degraded: False/Failed}
      # Ready is false for a moment before issuing starts, so only a failure that it names counts.
      - {condition: Ready, Degraded: False/Expired}
  - kinds:
      - "{cert-manager.io,certmanager.k8s.io}/{Issuer,ClusterIssuer}"
      - external-secrets.io/{ExternalSecret,PushSecret,SecretStore,ClusterSecretStore}
      - onepassword.com/OnePasswordItem
      - grafana-org-operator.kubitus-project.gitlab.io/*
      - rabbitmq.com/{Binding,Exchange,Federation,Permission,Policy,Queue,Shovel,User,Vhost}
      - karpenter.sh/NodePool
      - karpenter.k8s.aws/EC2NodeClass
      - serving.knative.dev/{Service,Configuration,Route}
    steps: [&readyOrFailed {condition: Ready, Healthy: "True", Degraded: "False", Progressing: Unknown}]
  - kinds: [external-secrets.io/ClusterExternalSecret]
    steps:
      - *readyOrFailed
      - {condition: NotReady|PartiallyReady, Degraded: "True"}
  - kinds: [bitnami.com/SealedSecret]
    steps: [{condition: Synced, Healthy: "True", Degraded: "False"}]
  - kinds: [kubernetes-client.io/ExternalSecret]
    steps: [{field: status.status, Degraded: ERROR.*}]
  - kinds: [networking.gke.io/ManagedCertificate]
    steps:
      - {field: status.certificateStatus status.domainStatus.*.status, Degraded: .*Failed.*, Healthy: Active, Progressing: Provisioning}

  # Traffic

  - kinds: [gateway.networking.k8s.io/GatewayClass]
    steps: [{condition: Accepted, Progressing: False/(Pending|Waiting)|Unknown}, {condition: Accepted, Healthy: "True", Degraded: "False"}]
  - kinds: [gateway.networking.k8s.io/Gateway]
    steps:
      - {condition: Accepted|ResolvedRefs, Degraded: "False"}
      # A listener's ResolvedRefs is left out, as its certificate often needs a route through that Gateway first.
      - {condition: Accepted, in: status.listeners.*, Degraded: "False"}
      - {condition: Programmed, Degraded: False/Invalid, Healthy: "True", Progressing: .*}
  - kinds: [gateway.networking.k8s.io/*Route]
    steps:
      - {condition: Accepted, in: status.parents.*, Progressing: False/Pending}
      - {condition: Accepted|ResolvedRefs, in: status.parents.*, Degraded: "False"}
      - {condition: Accepted|Programmed, in: status.parents.*, Healthy: "True", Progressing: .*}
  - kinds: [gateway.networking.k8s.io/*Policy, microgateway.airlock.com/*]
    steps: [{condition: Accepted|ResolvedRefs, in: status.ancestors.*, Healthy: "True", Degraded: "False", Progressing: Unknown}]
  - kinds: [route.openshift.io/Route]
    steps: [{condition: Admitted, in: status.ingress.*, Healthy: "True", Degraded: "False", Progressing: Unknown}]
  - kinds: [operator.openshift.io/IngressController]
    steps:
      - {condition: Admitted, Degraded: "False"}
      - {condition: Degraded, Degraded: "True"}
      - {condition: Progressing, Progressing: "True"}
      - {condition: Available, Healthy: "True", Progressing: .*, absent: Progressing}
  - kinds: ["projectcontour.io/{HTTPProxy,ExtensionService}"]
    steps:
      # A proxy and those that it includes may come in different waves, and its other routes are served meanwhile.
      - {if: "obj.status.conditions.exists(c, size(c.errors) > 0 && c.errors.all(e, e.reason == 'IncludeNotFound'))", then: Healthy}
      - {condition: Valid, None: False/Orphaned, Healthy: "True", Degraded: "False"}
      - {field: status.currentStatus, Healthy: valid, Degraded: invalid, Progressing: NotReconciled, message: status.description}
  - kinds: [gateway.solo.io/*, gloo.solo.io/*]
    steps:
      - field: status.state status.statuses.*.state
        Degraded: Rejected|Warning|2|3
        Healthy: Accepted|1
        Progressing: Pending|0
        message: status.statuses.*.reason
  - kinds: [nmstate.io/NodeNetworkConfigurationPolicy]
    steps:
      - {condition: Degraded, Degraded: "True"}
      - {condition: Ignored, Suspended: "True"}
      - {condition: Available, Healthy: "True", Progressing: Unknown}
      - {condition: Progressing, Progressing: "True"}
  - kinds: [install.istio.io/IstioOperator]
  - kinds: [proclaim.dogmatiq.io/DNSSDServiceInstance]
    steps:
      - {condition: Adopted, Degraded: "False"}
      - {condition: Advertised, Degraded: False/.*Error}
      - {condition: Discoverable, Healthy: "True", Unknown: Unknown/.*Error, Progressing: .*}

  # Monitoring

  - kinds: [operator.victoriametrics.com/*]
    steps: [{field: status.updateStatus status.status, Healthy: operational, Degraded: failed, Suspended: paused, Progressing: expanding}]
  - kinds: ["monitoring.coreos.com/{Prometheus,PrometheusAgent,Alertmanager,ThanosRuler}"]
    steps:
      - {condition: Reconciled, Degraded: "False"}
      # A new server has no ready pod either, and must not fail its sync.
      - {condition: Available, Healthy: "True", Progressing: .*}
  - kinds: [grafana.integreatly.org/Grafana]
    steps:
      - {field: status.stageStatus, Degraded: failed, message: status.lastMessage}
      - {field: status.stage, Healthy: complete, Progressing: .+, message: status.lastMessage}
  - kinds: [grafana.integreatly.org/*]
    steps:
      - {condition: Suspended, Suspended: "True"}
      - {condition: InvalidSpec, Degraded: "True"}
      - {condition: .*Synchronized, Healthy: "True", Degraded: "False"}
      - {field: status.NoMatchingInstances, Degraded: "true"}
      - {field: status.lastMessage, Degraded: .+, message: status.lastMessage}
      - {field: status.hash, Healthy: .+}
  - kinds: [opentelemetry.io/OpenTelemetryCollector]
    steps:
      # This is READY/ALL. A sidecar has neither.
      - {if: "obj.status.scale.statusReplicas.split('/')[0] != obj.status.scale.statusReplicas.split('/')[1]", then: Progressing, message: status.scale.statusReplicas}
      - {field: status.version status.scale.statusReplicas, Healthy: .+}
  - kinds: [elasticsearch.k8s.elastic.co/Elasticsearch]
    steps:
      - {field: status.phase, Degraded: Invalid|Stalled, Progressing: ApplyingChanges|MigratingData}
      - &colour {field: status.health, Healthy: green, Degraded: red, Progressing: yellow|unknown}
  - kinds: [beat.k8s.elastic.co/Beat, logstash.k8s.elastic.co/Logstash]
    steps: [*colour]
  - kinds: [core.humio.com/*]
    steps:
      - {field: status.state, Healthy: Exists|Running, Degraded: ConfigError, Missing: NotFound, Unknown: Unknown, Progressing: Pending|Restarting|Upgrading}
  - kinds: [coralogix.com/*]
    steps: [{condition: RemoteSynced, Healthy: "True", Degraded: "False"}]
  - kinds: [datadoghq.com/DatadogMetric]
    steps: [{condition: Error, Degraded: "True"}, {condition: Valid, Healthy: "True", Degraded: "False"}]
  - kinds: [jaegertracing.io/Jaeger]
  - kinds: [kiali.io/Kiali]
    steps:
      - {condition: Failure, Degraded: "True"}
      - {condition: Successful, Healthy: "True"}
      - {condition: Running, Healthy: True/Successful, Progressing: "True"}
  - kinds: [lifecycle.keptn.sh/*]
    steps: [{field: status.status status.overallStatus, Healthy: Succeeded|Warning, Degraded: Failed, Progressing: Pending|Progressing}]
  - kinds: [metrics.keptn.sh/Analysis]
    steps: [{if: "obj.status.state == 'Completed' && !obj.status.?pass.orValue(false) && !obj.status.?warning.orValue(false)", then: Degraded}]
  - kinds: [metrics.keptn.sh/KeptnMetric]
    steps: [{field: status.errMsg, Degraded: .+, message: status.errMsg}, {field: status.value, Healthy: .+}]

  # Databases and queues

  - kinds: [postgresql.cnpg.io/Cluster]
    steps:
      - {condition: cnpg.io/hibernation, Suspended: "True"}
      - {if: "obj.metadata.annotations['cnpg.io/reconciliationLoop'] == 'disabled'", then: Suspended}
      - field: status.phase
        Healthy: Cluster in healthy state
        Degraded: Failing over|Unable to .*|.*(unrecoverable|cannot|invalid).*
        Suspended: Waiting for user action|Cluster upgrade delayed
        Progressing: .+
        message: status.phaseReason
  - kinds: [acid.zalan.do/postgresql]
    steps: [{field: status.PostgresClusterStatus, Healthy: Running, Degraded: .*Failed|Invalid, Progressing: Creating|Updating}]
  - kinds: ["{k8s.mariadb.com,mariadb.mmontes.io}/MariaDB"]
    steps: [{condition: Ready, absent: Progressing}]
  - kinds: ["{k8s.mariadb.com,mariadb.mmontes.io}/*"]
    steps: [{condition: Complete, Degraded: .*/.*Failed, Healthy: "True", Progressing: False/JobRunning}]
  - kinds: [psmdb.percona.com/PerconaServerMongoDB, pxc.percona.com/PerconaXtraDBCluster]
    steps: [{field: status.state, Healthy: ready, Degraded: error, Suspended: paused, Progressing: initializing|stopping}]
  - kinds: [clickhouse.altinity.com/ClickHouseInstallation, clickhouse-keeper.altinity.com/ClickHouseKeeperInstallation]
    steps: [{field: status.status, Degraded: Aborted}]
  - kinds: ["db.atlasgo.io/{AtlasMigration,AtlasSchema}"]
    steps:
      # Any other reason names the stage that failed.
      - {condition: Ready, Progressing: False/(Reconciling|GettingDevDB|ApprovalPending)}
      - *readyOrFailed
  - kinds: [cassandra.rook.io/Cluster]
    steps:
      - {if: "obj.status.racks.exists(r, obj.status.racks[r].?readyMembers.orValue(0) < obj.status.racks[r].members)", then: Progressing}
      - {if: has(obj.status.racks), then: Healthy}
  - kinds: [solr.apache.org/SolrCloud, zookeeper.pravega.io/ZookeeperCluster]
    steps:
      - {if: "obj.status.?readyReplicas.orValue(0) < obj.spec.?replicas.orValue(obj.status.replicas)", then: Progressing}
      - {if: has(obj.status.readyReplicas), then: Healthy}
  - kinds: [kafka.strimzi.io/*]
    steps:
      - {condition: ReconciliationPaused, Suspended: "True"}
      - {condition: NotReady, Progressing: True/Creating}
      - {condition: NotReady, Degraded: "True"}
  - kinds: [kafka.banzaicloud.io/KafkaCluster]
    steps: [{field: status.state, Healthy: ClusterRunning, Progressing: ClusterReconciling|ClusterRollingUpgrading}]
  - kinds: [platform.confluent.io/*]
    steps:
      - {field: status.failedTasksCount, Degraded: "[1-9].*"}
      - {field: status.state, Healthy: CREATED}
  - kinds: [rabbitmq.com/RabbitmqCluster]
    steps:
      - {condition: ReconcileSuccess, Degraded: "False"}
      - {condition: AllReplicasReady|ClusterAvailable, Healthy: "True", Progressing: .*}

  # Storage and virtual machines

  - kinds: [ceph.rook.io/CephCluster]
    steps:
      - {field: status.ceph.health, Degraded: HEALTH_ERR|HEALTH_WARN, message: status.ceph.details.*.message}
      - {field: status.phase status.state, Healthy: Ready|Created|Connected, Degraded: Failure|Error, Progressing: Creating|Updating|Connecting|Progressing}
  - kinds: [ceph.rook.io/*, objectbucket.io/ObjectBucketClaim]
    steps: [{field: status.phase, Healthy: Connected, Degraded: ReconcileFailed, Progressing: Pending}]
  - kinds: [ocs.openshift.io/StorageCluster]
    steps:
      - {condition: Degraded, Degraded: "True"}
      - {condition: Progressing, Progressing: "True"}
  - kinds: [minio.min.io/Tenant]
    steps:
      - field: status.currentState
        Healthy: Initialized
        Degraded: .*(not controlled|already exists|not set|Different versions|Not Allowed).*
        Progressing: (Provisioning|Waiting|Updating|Restarting) .*
  - kinds: ["snapshot.storage.k8s.io/{VolumeSnapshot,VolumeSnapshotContent}"]
    steps:
      - {field: status.readyToUse, Healthy: "true"}
      - {field: status.error.message, Degraded: .+, message: status.error.message}
      - {field: status.readyToUse, Progressing: "false"}
  - kinds: [trident.netapp.io/TridentBackendConfig]
    steps: [{field: status.lastOperationStatus, Degraded: Failed}]
  - kinds: [trident.netapp.io/TridentOrchestrator]
  - kinds: ["astra.netapp.io/{AppVault,Backup,ExecHooksRun,ResourceBackup,ResticVolumeBackup,Snapshot}"]
    steps: [{field: status.state, Progressing: Running}]
  - kinds: [cdi.kubevirt.io/DataVolume]
    steps:
      # These wait for a virtual machine or a person, which may come only after a later wave.
      - {field: status.phase, Healthy: Succeeded|WaitForFirstConsumer|PendingPopulation|UploadReady, Degraded: Failed, Suspended: Paused}
      - {condition: Running, Degraded: False/Error}
  - kinds: [kubevirt.io/VirtualMachine]
    steps:
      - field: status.printableStatus
        Degraded: Err.*|.*Error|.*BackOff
        Suspended: Stopped|Paused
        Progressing: Provisioning|Starting|Stopping|WaitingForVolumeBinding
  - kinds: [kubevirt.io/VirtualMachineInstance]
    steps:
      - {condition: Paused, Suspended: "True"}
      - {field: status.phase, Suspended: Succeeded, Progressing: Pending|Scheduling|Scheduled}

  # Clouds and clusters

  - kinds: [pkg.crossplane.io/*]
    steps:
      - {condition: Healthy|RevisionHealthy|RuntimeHealthy, Degraded: False/Unhealthy.*}
      - {condition: Installed, Suspended: False/InactivePackageRevision, Progressing: "False"}
      - {condition: Healthy|RevisionHealthy|RuntimeHealthy, Healthy: "True", Progressing: .*}
  - kinds: ["*.{crossplane,upbound}.io/*"]
    steps:
      - {condition: Synced|LastAsyncOperation, Suspended: False/ReconcilePaused}
      - {condition: Synced|LastAsyncOperation, Degraded: "False"}
      - {condition: Ready|Established|Offered, Healthy: "True", Progressing: .*}
      - {if: has(obj.spec.forProvider), then: Progressing} # A managed resource always gets a Ready condition.
      - {condition: Ready, in: status.conditionedStatus, Healthy: "True", Progressing: .*}
  - kinds: ["*.cnrm.cloud.google.com/*"]
    steps:
      - {condition: Ready, Degraded: False/(DependencyNotFound|ManagementConflict), Suspended: False/DependencyNotReady}
      - {field: status.healthy, Healthy: "true", Degraded: "false", message: status.errors.*}
  - kinds: ["*.services.k8s.aws/*"]
    steps:
      - {condition: ACK.Terminal, Degraded: "True"}
      - {condition: ACK.ResourceSynced, Healthy: "True", Progressing: .*}
  - kinds: [pulumi.com/Stack, openfaas.com/Function, "kyverno.io/{Policy,ClusterPolicy}", camel.apache.org/Integration, spot.io/SpotDeployment]
  - kinds: ["services.cloud.sap.com/{ServiceBinding,ServiceInstance}"]
  - kinds: [iammanager.keikoproj.io/Iamrole]
    steps: [{field: status.state, Degraded: Error|PolicyNotAllowed|RolesMaxLimitReached|RoleNameNotAvailable, message: status.errorDescription}]
  - kinds: [cluster.x-k8s.io/MachineHealthCheck]
    steps:
      - {if: "obj.status.?currentHealthy.orValue(0) < obj.status.expectedMachines", then: Degraded}
      - {condition: RemediationAllowed, Healthy: "True", Degraded: "False"}
  - kinds: [cluster.x-k8s.io/*, "*.cluster.x-k8s.io/*"]
    steps:
      - {field: spec.paused, Suspended: "true"}
      - {field: status.failureMessage, Degraded: .+, message: status.failureMessage}
      - if: obj.status.conditions.exists(c, c.type == 'Ready' && c.status == 'False' && c.severity == 'Error')
        then: Degraded
        message: status.conditions.*.message
      - {field: status.phase, Degraded: Failed, Progressing: Pending|Provisioning|ScalingUp|ScalingDown}
      - {condition: EKSControlPlaneUpdating, Progressing: "True"}
      - {condition: ResourcesApplied, Healthy: "True", Degraded: "False"}
  - kinds: [core.gardener.cloud/Shoot]
    steps:
      - {field: status.lastOperation.state, Degraded: Failed|Error, Progressing: Pending|Processing, message: status.lastOperation.description}
      - {if: "obj.metadata.labels['shoot.gardener.cloud/status'] == 'unhealthy'", then: Degraded}
      - {if: "obj.metadata.labels['shoot.gardener.cloud/status'] == 'progressing'", then: Progressing}
      - {if: "obj.metadata.labels['shoot.gardener.cloud/status'] == 'unknown'", then: Unknown}
      - {field: status.lastOperation.state, Healthy: Succeeded}
  - kinds: [karpenter.sh/NodeClaim]
    steps: [{condition: Ready, Healthy: "True", Degraded: "False", Progressing: Unknown, absent: Progressing}]
  - kinds: ["work.karmada.io/{ResourceBinding,ClusterResourceBinding}"]
    steps:
      - {condition: Scheduled|FullyApplied, Progressing: "False"}
      - {field: status.aggregatedStatus.*.health, Degraded: Unhealthy}
      - {field: status.aggregatedStatus.*.applied, Degraded: "false", message: status.aggregatedStatus.*.appliedMessage}
      - {condition: FullyApplied, Healthy: "True", absent: Progressing}
  - kinds: [policy.open-cluster-management.io/*Policy]
    steps:
      - {if: obj.status.lastEvaluatedGeneration < obj.metadata.generation, then: Progressing}
      - {field: status.compliant, Healthy: Compliant, Degraded: NonCompliant, Progressing: Pending}

  # Operators and delivery

  - kinds: [operators.coreos.com/Subscription]
    steps:
      - {condition: InstallPlanFailed|ResolutionFailed|BundleUnpackFailed|CatalogSourcesUnhealthy, Degraded: "True"}
      # An installed operator works while its upgrade waits for a person.
      - {if: "obj.status.installedCSV != '' && obj.status.conditions.exists(c, c.reason == 'RequiresApproval')", then: Healthy}
      - {field: status.state, Healthy: AtLatestKnown, Degraded: UpgradeFailed, Progressing: UpgradePending|UpgradeAvailable}
      - {if: "!has(obj.status.installedCSV)", then: Progressing}
  - kinds: ["operator.knative.dev/{KnativeServing,KnativeEventing}"]
  - kinds: ["*.toolkit.fluxcd.io/*"]
    steps:
      - {field: spec.suspend, Suspended: "true"}
      # The CRDs give a new object this generation. Nothing ever reconciles an OCI HelmRepository.
      - {if: "obj.status.observedGeneration < 0 && !has(obj.status.conditions) && obj.spec.?type.orValue('') != 'oci'", then: Progressing}
      - {condition: Ready, Progressing: False/(Progressing|DependencyNotReady)}
      # Reconciling stays true while a failure is retried.
      - {condition: Ready, Degraded: "False"}
  - kinds: [argoproj.io/ApplicationSet]
    steps:
      - {condition: ErrorOccurred, Degraded: "True"}
      - {condition: RolloutProgressing, Progressing: "True"}
      - {condition: ResourcesUpToDate, Healthy: "True", Degraded: "False"}
  - kinds: [argoproj.io/CronWorkflow]
    steps: [{condition: SpecError|SubmissionError, Degraded: "True"}, {if: "true", then: Healthy}]
  - kinds: ["argoproj.io/{EventBus,EventSource,Sensor}"]
    steps: [{condition: .+, Healthy: "True", Degraded: "False", Progressing: Unknown}]
  - kinds: ["promoter.argoproj.io/{*CommitStatus,*ScmProvider,ChangeTransferPolicy,GitRepository,PromotionStrategy,PullRequest}"]
    steps:
      - {condition: Ready, Degraded: "False", Progressing: Unknown, absent: Progressing}
      - {field: status.environments.*.phase, Degraded: failure, Progressing: pending}
      - *readyOrFailed
  - kinds: [flagger.app/Canary]
    steps:
      - {field: status.phase, Healthy: Initialized|Succeeded, Suspended: Waiting|WaitingPromotion, Progressing: Promoting|Finalising}
  - kinds: [rollouts.kruise.io/Rollout]
    steps:
      - {condition: Succeeded, Degraded: "False"}
      - {if: "obj.status.phase == 'Progressing' && obj.status.canaryStatus.currentStepState == 'StepPaused'", then: Suspended}
  - kinds: [tower.ansible.com/AnsibleJob]
    steps:
      - {field: status.ansibleJobResult.status, Healthy: successful, Degraded: failed|error|canceled, Progressing: new|pending|waiting|running}

  # Workloads

  - kinds: ["apps.kruise.io/{CloneSet,StatefulSet}", game.kruise.io/GameServerSet]
    steps:
      - {field: &paused spec.updateStrategy.paused spec.updateStrategy.rollingUpdate.paused, Suspended: "true"}
      - {if: "obj.status.?readyReplicas.orValue(obj.status.updatedReadyReplicas) >= obj.spec.replicas && obj.status.updatedReadyReplicas >= obj.spec.replicas", then: Healthy}
      - {if: "obj.spec.updateStrategy.type == 'OnDelete' && obj.status.readyReplicas >= obj.spec.replicas", then: Healthy}
      - {condition: Failed.*, Degraded: "True"}
      # A partition keeps some pods at the old version on purpose.
      - if: >-
          [obj.spec.?updateStrategy.partition, obj.spec.?updateStrategy.rollingUpdate.partition].exists(p, !(p.orValue(0) in [0, '0%']))
        then: Suspended
      - {if: "obj.status.?updatedReadyReplicas.orValue(0) < obj.spec.replicas", then: Progressing}
  - kinds: [apps.kruise.io/DaemonSet]
    steps:
      - {field: *paused, Suspended: "true"}
      - {if: "obj.status.numberReady < obj.status.desiredNumberScheduled", then: Progressing}
      - {if: "obj.status.updatedNumberScheduled >= obj.status.desiredNumberScheduled || obj.spec.updateStrategy.type == 'OnDelete'", then: Healthy}
      - {field: spec.updateStrategy.rollingUpdate.partition, Suspended: "[1-9].*"}
      - {if: has(obj.status.desiredNumberScheduled), then: Progressing}
  - kinds: [apps.kruise.io/BroadcastJob]
    steps:
      - {field: status.phase, Suspended: paused}
      - {if: "obj.status.phase == 'running' && obj.spec.?completionPolicy.type.orValue('') != 'Never'", then: Progressing}
  - kinds: [apps.kruise.io/AdvancedCronJob]
    steps: [{field: spec.paused, Suspended: "true"}, {if: "true", then: Healthy}]
  - kinds: [game.kruise.io/GameServer]
    steps: [{field: status.currentState, Healthy: Ready, Degraded: Crash, Progressing: Creating|Updating|NotReady}]
  - kinds: ["keda.sh/{ScaledObject,ScaledJob}"]
    steps:
      - {condition: Paused, Suspended: "True"}
      - {condition: Fallback, Degraded: "True"}
      - {condition: Ready, Healthy: "True", Degraded: False|Unknown/PartialTriggerError, Progressing: Unknown, absent: Progressing}
  - kinds: [serving.kserve.io/InferenceService]
    steps:
      - {condition: Stopped, Suspended: "True"}
      - {field: status.modelStatus.transitionStatus, Degraded: BlockedByFailedLoad|InvalidSpec, message: status.modelStatus.lastFailureInfo.message}
  - kinds: [core.spinkube.dev/SpinApp]
    steps:
      - {condition: Progressing, Degraded: False/ProgressDeadlineExceeded}
      - {if: obj.status.readyReplicas < obj.spec.replicas, then: Progressing}
      - {condition: Available, Progressing: "False"}
  - kinds: [k8s.keycloak.org/Keycloak]
    steps: [{condition: HasErrors, Degraded: "True"}, {condition: RollingUpdate, Progressing: "True"}]
  - kinds: [sparkoperator.k8s.io/SparkApplication]
    steps:
      - field: status.applicationState.state
        # A streaming job never completes.
        Healthy: RUNNING|COMPLETED
        Degraded: FAILED|SUBMISSION_FAILED
        Progressing: SUBMITTED|PENDING_RERUN|INVALIDATING|SUCCEEDING|FAILING
        message: status.applicationState.errorMessage
  - kinds: [flink.apache.org/FlinkDeployment]
    steps:
      - {field: status.jobManagerDeploymentStatus, Degraded: ERROR, Progressing: DEPLOYING|DEPLOYED_NOT_READY}
      - {field: status.jobStatus.state, Healthy: RUNNING|FINISHED|SUSPENDED, Degraded: FAILED}
      - {field: status.jobManagerDeploymentStatus, Healthy: READY}
  - kinds: [numaflow.numaproj.io/*]
    steps:
      - {field: status.phase, Degraded: Failed, Healthy: Paused}
      - {condition: .*Healthy, Progressing: False/Progressing}
      - {condition: Configured|Deployed|.*Healthy, Degraded: "False"}
  - kinds: [numaplane.numaproj.io/*]
    steps:
      - {field: status.phase, Degraded: Failed, Progressing: Pending}
      - {condition: ChildResourcesHealthy, Progressing: False/Progressing}
      - {condition: ChildResourcesHealthy|ProgressiveUpgradeSucceeded, Degraded: "False"}
  - kinds: [apps.3scale.net/APIManager]
    steps: [{condition: Available, Degraded: False/MissingWatchedSecrets, Healthy: "True", Progressing: .*}]
  - kinds: [capabilities.3scale.net/Application]
    steps: [{field: status.state, Suspended: suspended}, {condition: Ready, Healthy: "True", Degraded: "False", absent: Progressing}]
  - kinds: [capabilities.3scale.net/Tenant]
  - kinds: [capabilities.3scale.net/*]
    steps:
      - {field: status.developerUserState, Suspended: suspended}
      - {condition: Failed|Invalid|Orphan, Degraded: "True"}
      - {condition: Waiting, Suspended: "True"}
      - {condition: Ready|Synced, Healthy: "True", Progressing: .*, absent: Progressing}

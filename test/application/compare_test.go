package application_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const (
	deployments = "apps/v1 Deployment"
	deployment  = `spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, creationTimestamp: null}
    spec:
      hostNetwork: false
      containers:
        - {name: web, image: "web:1", ports: [{containerPort: 80}], env: [{name: A, value: ""}], resources: {requests: {cpu: 0.5, memory: 1024Mi}}}`
)

func TestWhatTheServerFillsInIsNoDrift(t *testing.T) {
	for _, mode := range []string{"ServerSideDiff=false", "ServerSideDiff=true"} {
		t.Run(mode, func(t *testing.T) {
			a := newApp(t)
			a.WaitSynced(a.start(manifest(deployments, "web", deployment)+manifest("v1 Service", "web", "spec: {ports: [{port: 80}]}")+
				manifest("v1 Secret", "s", "stringData: {a: b}")+manifest("v1 ServiceAccount", "web", ""),
				automated, fmt.Sprintf("metadata: {annotations: {%s: %s}}", v1alpha1.AnnotationCompareOptions, mode)))
			a.equal("images", a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthHealthy).Status.Summary.Images, "[web:1]")
			a.edit(deployments, "web", "spec: {minReadySeconds: 3}")
			a.equal("with a field that someone added", a.Refresh().Status.Sync.Status, v1alpha1.Synced)
			a.edit(deployments, "web", "spec: {replicas: 1}")
			a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthProgressing)
			a.edit(deployments, "web", "spec: {replicas: 0}")
			a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthHealthy)
		})
	}
}

func TestIgnoreDifferences(t *testing.T) {
	a := newApp(t)
	revision := a.start(configMap("pointer", "1")+configMap("query", "1")+configMap("manager", "1")+configMap("plain", "1"), automated, `spec: {ignoreDifferences: [
  {kind: ConfigMap, name: pointer, jsonPointers: [/data/value]}, {kind: ConfigMap, name: query, jqPathExpressions: [".data[]"]},
  {kind: ConfigMap, name: manager, managedFieldsManagers: [person]}]}`)
	a.WaitSynced(revision)
	for _, name := range []string{"manager", "pointer", "query", "plain"} {
		a.edit(configMaps, name, "data: {value: edited}")
	}
	a.equal("resources", resources(a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthHealthy)), "manager Synced, plain OutOfSync, pointer Synced, query Synced")
	a.sync("syncOptions: [RespectIgnoreDifferences=true]")
	a.equal("respected", a.Value("manager")+a.Value("pointer")+a.Value("query")+a.Value("plain"), "editededitededited1")
	a.sync("")
	a.equal("not respected", a.Value("pointer"), "1")
}

func TestHealthIsTheWorstOfTheObjects(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(manifest(widgets, "w", "spec: {}")+gadget("g", "Suspended")+gadget("ignored", "Degraded", "ignore-healthcheck: true"), automated))
	a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthSuspended)
	a.report(widgets, "w", unready)
	a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthProgressing)
	a.report(widgets, "w", stalled)
	a.equal("message", a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthDegraded).Status.Resources[2].Health.Message, "broken")
}

func TestWarningsAndRefusals(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "first")+configMap("a", "last")+manifest("v1 LimitRange", "hidden", "spec: {limits: []}"), automated, options("Purne=false")))
	a.WaitCondition(v1alpha1.ConditionRepeatedResourceWarning, "/a")
	a.WaitCondition(v1alpha1.ConditionExcludedResourceWarning, "hidden")
	a.WaitCondition("UnknownOptionWarning", "Purne=false")
	a.equal("created", fmt.Sprint(a.did("create"), a.Value("a")), "[a]last")

	a.Patch("spec: {source: {plugin: {name: custom}}}")
	a.WaitCondition(v1alpha1.ConditionInvalidSpecError, "plugin")
	a.WaitStatus(v1alpha1.SyncUnknown, v1alpha1.HealthUnknown)
}

func TestObjectsThatArgoCDDeployedAreTakenOver(t *testing.T) {
	a := newApp(t)
	mark := func(name string) string {
		return fmt.Sprintf("tracking-id: %s:/ConfigMap:%s/%s", a.Name(), a.Namespace, name)
	}
	bed.Apply(t, a.Namespace, configMap("a", "1", mark("a"))+configMap("copy", "1", mark("a")))
	revision := a.start(configMap("a", "1")+job("hook", "hook: PreSync"), automated)
	a.equal("operation", a.WaitSynced(revision).Status.OperationState, "<nil>")
	a.equal("patched", a.did("patch"), "[a]")
	a.edit(configMaps, "a", "data: {value: drift}")
	a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthHealthy)
}

func TestAnImageFromATriggerIsNoDrift(t *testing.T) {
	a := newApp(t)
	const configs = "apps.openshift.io/v1 DeploymentConfig"
	config := func(setting string) string {
		return manifest(configs, "web", fmt.Sprintf(`spec:
  replicas: 0
  triggers: [{type: ConfigChange}, {type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {kind: ImageStreamTag, name: "web:latest"}}}]
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: " ", env: [{name: SETTING, value: %s}]}]}}`, setting))
	}
	runs := func(parts ...string) {
		t.Helper()
		a.waitFor(fmt.Sprint(parts), func() bool {
			containers := a.field(configs, "web", "spec.template.spec.containers")
			return strings.Contains(containers, parts[0]) && strings.Contains(containers, parts[1])
		})
	}
	a.WaitSynced(a.start(config("one"), selfHealing))
	for _, image := range []string{"registry.example/web:1", "registry.example/web:2"} {
		bed.Flotilla(t, "image", "tag", "-n", a.Namespace, "--source=docker", "--reference", image, "web:latest").OK(t)
		runs(image, "one")
		got := a.Refresh()
		a.equal("status and self-heals", fmt.Sprint(got.Status.Sync.Status, got.Status.OperationState.Operation.Sync.SelfHealAttemptsCount), "Synced0")
	}
	a.WaitSynced(a.push(config("two")))
	runs("registry.example/web:2", "two")
	// One version for each image, and one for the setting: the sync did not put the blank image back.
	a.waitFor("the third version", func() bool { return a.field(configs, "web", "status.latestVersion") == "3" })
}

func TestSkipReconcileAndInstanceIDs(t *testing.T) {
	a := newApp(t)
	fleet := bed.NewFleet(t, testbed.FleetOptions{Replicas: 1, Args: quick("--instance-id=blue")})
	skip := fmt.Sprintf("metadata: {annotations: {%s: 'true'}}", v1alpha1.AnnotationSkipReconcile)
	label := fmt.Sprintf("metadata: {labels: {%s: blue}}", v1alpha1.LabelInstanceID)
	revision := a.Repo.Commit(files{"a.yaml": configMap("a", "1")})
	skipped, labelled, handed := a.sibling("skipped"), a.sibling("labelled"), a.sibling("handed")
	skipped.Create(skip, automated)
	labelled.Create(label)
	labelled.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthMissing)
	handed.Create(skip, label, automated)
	handed.WaitSynced(revision)
	a.equal("status of one that is only skipped", skipped.Get().Status.Sync.Status, "")
	for _, r := range a.requests(time.Time{}) {
		if r.Wrote() && r.Namespace == a.Namespace && fleet.Replica(r.User) == nil {
			t.Errorf("%s sent %s %s", r.User, r.Verb, r.URI)
		}
	}
	metrics, err := fleet.Metrics(t.Context())
	testbed.Must(t, err)
	served := metrics.Select("argocd_app_info")
	a.equal("served by the instance", fmt.Sprint(len(served), " ", served[0].Metric["name"]), "1 "+handed.Name())
}

func TestFreezeStopsEveryQueue(t *testing.T) {
	a, fleet := newAppWithFleet(t, 1, "")
	a.WaitSynced(a.start(configMap("a", "1"), selfHealing))
	bed.Flotilla(t, "freeze", "-n", fleet.Namespace, "--controller", "application").OK(t)
	a.edit(configMaps, "a", "data: {value: drift}")
	a.Sync("")
	testbed.Consistently(t, 2*time.Second, "no work", func() error {
		if got := a.Get(); a.Value("a") != "drift" || got.Status.OperationState != nil || got.Status.Sync.Status != v1alpha1.Synced {
			return fmt.Errorf("%+v", got.Status)
		}
		return nil
	})
	bed.Flotilla(t, "thaw", "-n", fleet.Namespace, "--controller", "application").OK(t)
	a.WaitValue("a", "1")
}

func TestPollingAndTrackingByLabel(t *testing.T) {
	a, _ := newAppWithFleet(t, 1, "timeout.reconciliation: 1s, timeout.reconciliation.jitter: 0s, application.resourceTrackingMethod: label")
	a.WaitSynced(a.start(configMap("a", "1"), automated))
	live := a.live(configMaps, "a")
	a.equal("marks", live.GetLabels()["app.kubernetes.io/instance"]+live.GetAnnotations()[v1alpha1.AnnotationTrackingID], a.Name())

	polled := func(times int) {
		lookups := a.Repo.Lookups()
		a.waitFor("polls", func() bool { return a.Repo.Lookups() >= lookups+times })
	}
	polled(2)
	settled := time.Now()
	polled(3)
	a.equal("requests of polls that find nothing new", a.requests(settled), "[]")

	a.WaitSynced(a.Repo.Commit(files{"all.yaml": configMap("b", "1")}))
	a.equal("deleted", a.did("delete"), "[a]")
}

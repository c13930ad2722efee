package application_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestAutomatedSyncFollowsGitWithFewWrites(t *testing.T) {
	a := newApp(t)
	first := a.start(configMap("a", "1"), automated)
	got := a.WaitSynced(first)
	a.equal("status", fmt.Sprint(got.Status.Health.Status, " ", got.Status.SourceType, " ", resources(got)), "Healthy Directory a Synced")
	a.equal("tracking id", a.live(configMaps, "a").GetAnnotations()[v1alpha1.AnnotationTrackingID], a.Name()+":/ConfigMap:"+a.Namespace+"/a")
	if got.Status.ReconciledAt.Before(got.Status.OperationState.FinishedAt) {
		t.Errorf("reconciledAt %v is before the operation's end", got.Status.ReconciledAt)
	}
	var writes []string
	for _, r := range a.requests(time.Time{}) {
		if r.Verb != "get" && r.Resource != "events" {
			writes = append(writes, r.Verb+" "+r.Resource)
		}
	}
	// The slot label, the start of the operation, and its end.
	a.equal("writes", writes, "[patch applications patch applications create configmaps patch applications]")

	second := a.push(configMap("b", "2"))
	a.waitGone(configMaps, "a")
	got = a.WaitSynced(second)
	a.equal("b", a.Value("b"), "2")
	a.equal("history", fmt.Sprint(len(got.Status.History), got.Status.History[1].ID, " ", got.Status.History[1].Revision), "2 1 "+second)
}

func TestManualSyncDryRunAndRollback(t *testing.T) {
	a := newApp(t)
	first := a.start(configMap("a", "1")+configMap("old", "1"), "spec: {project: '', revisionHistoryLimit: 2}")
	a.equal("project", a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthMissing).Spec.Project, "default")
	a.equal("history after a dry run", len(a.sync("dryRun: true").Status.History), 0)
	a.equal("created by a dry run", a.did("create"), "[]")
	a.sync("")
	a.WaitSynced(first)

	second := a.push(configMap("a", "2") + configMap("b", "2"))
	a.equal("history after a partial sync", len(a.sync("resources: [{kind: ConfigMap, name: b}]").Status.History), 1)
	a.equal("a and b", a.Value("a")+a.Value("b"), "12")
	a.sync("")
	a.equal("without prune", resources(a.Refresh()), "a Synced, b Synced, old OutOfSync")
	a.sync("prune: true")
	a.WaitSynced(second)

	got := a.sync(fmt.Sprintf("revision: %q, source: {repoURL: %q, path: .}, syncStrategy: {apply: {}}", first, a.Repo.URL))
	a.equal("after the rollback", a.Value("a")+a.Value("old"), "11")
	a.equal("history", fmt.Sprint(len(got.Status.History), got.Status.History[1].ID, " ", got.Status.History[1].Revision), "2 3 "+first)
	a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthHealthy)

	// A plain patch leaves the finished operation's state behind.
	a.Patch("operation: {sync: {}}")
	a.WaitValue("a", "2")
}

func TestInlineManifestsLastUntilTheNextOperation(t *testing.T) {
	a := newApp(t)
	revision := a.start(configMap("a", "git"))
	a.sync(fmt.Sprintf("manifests: [%q]", configMap("a", "inline")))
	a.equal("inline", a.Value("a")+" "+resources(a.Refresh()), "inline a Synced")
	a.sync("")
	a.WaitSynced(revision)
	a.equal("from Git", a.Value("a"), "git")
}

func TestSelfHeal(t *testing.T) {
	a := newApp(t)
	revision := a.start(configMap("a", "1")+configMap("b", "1")+configMap("hook", "1", "hook: PreSync"), selfHealing)
	a.WaitSynced(revision)
	a.edit(configMaps, "a", "data: {value: drift, added: kept}")
	a.WaitValue("a", "1")
	a.equal("what others added", a.field(configMaps, "a", "data.added"), "kept")
	testbed.Must(t, bed.Client.Delete(t.Context(), a.stub(configMaps, "b")))
	a.WaitValue("b", "1")
	got := a.WaitSynced(revision)
	a.equal("self-heals, and history", fmt.Sprint(got.Status.OperationState.Operation.Sync.SelfHealAttemptsCount, len(got.Status.History)), "2 1")
	a.equal("runs of the hook", strings.Count(fmt.Sprint(a.did("create")), "hook"), 1)
}

func TestAutomatedSyncRefusesToEmptyAnApplication(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1"), automated))
	revision := a.push("# nothing\n")
	a.WaitCondition(v1alpha1.ConditionSyncError, "wipe out all resources")
	a.equal("a", a.Value("a"), "1")
	a.Patch("spec: {syncPolicy: {automated: {allowEmpty: true}}}")
	a.waitGone(configMaps, "a")
	a.equal("conditions", a.WaitSynced(revision).Status.Conditions, "[]")
}

func TestRetriesEndInASyncError(t *testing.T) {
	a := newApp(t)
	a.start(configMap("good", "1")+configMap("Bad_Name", "1"), automated, "spec: {syncPolicy: {retry: {limit: 2, backoff: {duration: 1s, factor: 1}}}}")
	a.WaitOperation(v1alpha1.OperationFailed, "(retried 2 times)")
	a.WaitCondition(v1alpha1.ConditionSyncError, "Bad_Name")
	a.equal("the rest of its wave", a.Value("good"), "1")
}

func TestPruneOptions(t *testing.T) {
	a := newApp(t)
	a.start(configMap("kept", "1", "sync-options: Prune=false", "compare-options: IgnoreExtraneous") + configMap("first", "1") +
		configMap("confirmed", "1", "sync-options: Prune=confirm,PruneLast=true"))
	a.sync("")
	revision := a.push(configMap("new", "1"))
	a.Sync("prune: true, syncOptions: [PrunePropagationPolicy=background]")
	a.WaitOperation(v1alpha1.OperationRunning, "pruning confirmation")
	a.equal("before the confirmation", fmt.Sprint(a.did("delete"), a.Value("new")), "[first]1")
	a.Patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", v1alpha1.AnnotationDeletionApproved, time.Now().Format(time.RFC3339)))
	a.equal("resources", resources(a.WaitSynced(revision)), "kept OutOfSync, new Synced")
	a.equal("deleted", a.did("delete"), "[first confirmed]")
}

func TestCreateNamespace(t *testing.T) {
	a := newApp(t)
	a.Namespace += "-new"
	revision := a.start(configMap("a", "1"), automated, options("CreateNamespace=true"), "spec: {syncPolicy: {managedNamespaceMetadata: {labels: {team: a}}}}")
	a.equal("resources", resources(a.WaitSynced(revision)), "a Synced")
	a.equal("label", a.field("v1 Namespace", a.Namespace, "metadata.labels.team"), "a")
	a.Patch("spec: {syncPolicy: {managedNamespaceMetadata: {labels: {team: null, tier: b}}}}")
	a.waitFor("new labels", func() bool {
		labels := a.live("v1 Namespace", a.Namespace).GetLabels()
		return labels["tier"] == "b" && labels["team"] == ""
	})
}

func TestWaysOfApplying(t *testing.T) {
	a := newApp(t)
	all := func(data string) string {
		return manifest(configMaps, "server", data, "sync-options: ServerSideApply=true") + manifest(configMaps, "replaced", data, "sync-options: Replace=true") +
			manifest(configMaps, "forced", data+"\nimmutable: true", "sync-options: Force=true") + manifest(configMaps, "client", data)
	}
	a.WaitSynced(a.start(all("data: {value: '1', dropped: x}"), automated))
	for _, name := range []string{"server", "replaced", "client"} {
		a.edit(configMaps, name, "data: {added: x}")
	}
	a.WaitSynced(a.push(all("data: {value: '2'}")))
	for name, want := range map[string]string{"server": "added:x value:2", "client": "added:x value:2", "replaced": "value:2", "forced": "value:2"} {
		a.equal(name, a.field(configMaps, name, "data"), "map["+want+"]")
	}
	a.equal("deleted", a.did("delete"), "[forced]")
	a.equal("record of a server-side apply", a.live(configMaps, "server").GetAnnotations()[corev1.LastAppliedConfigAnnotation], "")
}

func TestServerSideApplyTakesOverClientSideFields(t *testing.T) {
	a := newApp(t)
	a.start(manifest(configMaps, "a", "data: {value: '1', dropped: x}"))
	a.sync("")
	a.push(configMap("a", "2"))
	a.sync("syncOptions: [ServerSideApply=true]")
	a.equal("data", a.field(configMaps, "a", "data"), "map[value:2]")
}

func TestApplyOutOfSyncOnly(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1")+configMap("b", "1"), automated, options("ApplyOutOfSyncOnly=true")))
	results := a.WaitSynced(a.push(configMap("a", "1") + configMap("b", "2"))).Status.OperationState.SyncResult.Resources
	a.equal("results", fmt.Sprint(len(results), results[0].Name), "1b")
}

func TestValidation(t *testing.T) {
	a := newApp(t)
	a.start(manifest(configMaps, "a", "data: {value: '1'}\ncolour: red"))
	a.equal("result", a.sync("").Status.OperationState.SyncResult.Resources[0].Message, "configmap/a created. Warning: the server did not store colour")
	a.WaitCondition("UnknownFieldWarning", "colour")
	a.equal("a", a.Value("a")+" "+resources(a.Get()), "1 a Synced")
	a.Sync("syncOptions: [Prune=flase]")
	a.WaitOperation(v1alpha1.OperationError, "Prune must be one of")
}

func TestKindsThatAreNotServedYet(t *testing.T) {
	a := newApp(t)
	group := a.Namespace + ".example.com"
	thing := manifest(group+"/v1 Thing", "thing", "spec: {}")
	a.start(thing + configMap("a", "1"))
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationFailed, "SkipDryRunOnMissingResource")
	a.equal("created", a.did("create"), "[]")

	revision := a.push(thing + crd(group, "Thing", "Cluster"))
	a.sync("")
	a.equal("namespace of the thing", a.WaitSynced(revision).Status.Resources[1].Namespace, "")
}

func TestSharedObjects(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1"), automated))
	other := a.sibling("other")
	other.Create(cascading)
	other.WaitCondition(v1alpha1.ConditionSharedResourceWarning, a.Name())
	other.Sync("syncOptions: [FailOnSharedResource=true]")
	other.WaitOperation(v1alpha1.OperationFailed, "shared resource")
	other.remove()
	other.waitRemoved()
	a.equal("deleted", a.did("delete"), "[]")
	// The one write is the note that the other Application wants the object too.
	a.equal("patched", a.did("patch"), "[a]")
	a.equal("wanted by", a.live(configMaps, "a").GetAnnotations()[v1alpha1.AnnotationWantedBy], other.Name())
}

func TestAppOfApps(t *testing.T) {
	parent := newApp(t)
	child := parent.sibling("child")
	text, err := yaml.Marshal(child.Object(automated, cascading, "spec: {source: {path: child}}"))
	testbed.Must(t, err)
	revision := parent.Repo.Commit(files{"child.yaml": string(text), "child/a.yaml": configMap("a", "1")})
	parent.Create(selfHealing, cascading)
	parent.equal("isAppOfApps", parent.WaitSynced(revision).Status.Summary.IsAppOfApps, true)
	child.WaitSynced(revision)
	got := parent.Refresh()
	parent.equal("the parent once the child has its label and status", fmt.Sprint(got.Status.Sync.Status, len(got.Status.OperationState.Operation.Sync.Resources)), "Synced0")
	parent.remove()
	parent.waitRemoved()
	parent.equal("the child's object", parent.Value("a"), "")
}

func TestSecretsStayOutOfStatus(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(manifest("v1 Secret", "s", "stringData: {password: hunter2}"), automated, noRetry))
	a.push(manifest("v1 Secret", "s", "data: {password: hunter2!}") + manifest("v1 Secret", "t", "type: kubernetes.io/dockercfg\nstringData: {.dockercfg: hunter2}"))
	a.WaitOperation(v1alpha1.OperationFailed, "must hold base64")
	text, err := yaml.Marshal(a.Get())
	testbed.Must(t, err)
	a.push(manifest("v1 Secret", "t", "type: kubernetes.io/dockercfg\nstringData: {.dockercfg: hunter2}"))
	later, err := yaml.Marshal(a.WaitOperation(v1alpha1.OperationFailed, "withheld"))
	testbed.Must(t, err)
	if all := string(text) + string(later); strings.Contains(all, "hunter2") || strings.Contains(all, "aHVudGVyMg") {
		t.Errorf("the Secret shows in\n%s", all)
	}
}

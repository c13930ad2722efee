package application_test

import (
	"fmt"
	"testing"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

const (
	ready   = "{conditions: [{type: Ready, status: 'True'}]}"
	unready = "{conditions: [{type: Ready, status: 'False'}]}"
	stalled = "{conditions: [{type: Stalled, status: 'True', message: broken}]}"
)

// gadget is as healthy as its spec says, by the script in the settings.
func gadget(name, mood string, annotations ...string) string {
	return manifest(gadgets, name, "spec: {mood: "+mood+"}", annotations...)
}

func TestPhasesAndWaves(t *testing.T) {
	a := newApp(t)
	revision := a.start(configMap("late", "1", "sync-wave: 5")+gadget("slow", "Progressing", "sync-wave: -1")+configMap("middle", "1")+
		job("pre-", "hook: PreSync")+job("post", "hook: PostSync", "hook-delete-policy: HookSucceeded")+
		job("fail", "hook: SyncFail")+configMap("skipped", "1", "hook: Skip"), automated)
	started := a.WaitOperation(v1alpha1.OperationRunning, "completion of hook").Status.OperationState.StartedAt
	pre := a.FinishJob("pre-", true).Name
	a.equal("generated name", pre, fmt.Sprintf("pre-%.7s-presync-%d", revision, started.Unix()))
	a.WaitOperation(v1alpha1.OperationRunning, "healthy state of example.com/Gadget/slow")
	a.equal("created while a wave is unhealthy", a.did("create"), []string{pre, "slow"})
	a.edit(gadgets, "slow", "spec: {mood: Healthy}")
	a.FinishJob("post", true)
	got := a.WaitOperation(v1alpha1.OperationSucceeded, "")
	a.equal("created", a.did("create"), []string{pre, "slow", "middle", "late", "post"})
	a.waitGone(jobs, "post")
	a.equal("finalizers", append(got.Finalizers, a.live(jobs, pre).GetFinalizers()...), "[]")
}

func TestALastWaveDoesNotWaitForHealth(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(gadget("g", "Degraded"), automated))
	a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthDegraded)
	a.WaitOperation(v1alpha1.OperationSucceeded, "")
}

func TestFailuresRunSyncFailHooks(t *testing.T) {
	a := newApp(t)
	rest := configMap("a", "1", "sync-wave: 1") + job("alarm", "hook: SyncFail")
	a.start(job("migrate", "hook: PreSync", "hook-delete-policy: HookFailed") + rest)
	a.Sync("")
	a.FinishJob("migrate", false)
	a.FinishJob("alarm", true)
	a.WaitOperation(v1alpha1.OperationFailed, "migrate")
	a.waitGone(jobs, "migrate")

	a.push(gadget("g", "Degraded") + rest)
	a.Sync("")
	a.FinishJob("alarm", true)
	a.WaitOperation(v1alpha1.OperationFailed, "by script")

	a.push(configMap("bad", "1", "sync-wave: soon") + rest)
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationFailed, "not valid")
	a.equal("created", a.did("create"), "[migrate alarm g alarm]")
}

func TestTerminate(t *testing.T) {
	a := newApp(t)
	a.start(job("migrate", "hook: PreSync")+configMap("a", "1"), automated)
	a.WaitJob("migrate")
	a.Patch("status: {operationState: {phase: Terminating}}")
	got := a.WaitOperation(v1alpha1.OperationFailed, "terminated")
	a.waitGone(jobs, "migrate")
	a.WaitCondition(v1alpha1.ConditionSyncError, "terminated")
	a.equal("request, retries and finalizers", fmt.Sprint(got.Operation, got.Status.OperationState.RetryCount, got.Finalizers), "<nil> 0 []")
	a.equal("created", a.did("create"), "[migrate]")
}

func TestHelmChartWithHooksAndValuesFromAnotherSource(t *testing.T) {
	a := newApp(t)
	hook := func(name, when string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {helm.sh/hook: %q}}}\n", name, when)
	}
	a.Repo.Commit(files{
		"chart/Chart.yaml":           "{apiVersion: v2, name: chart, version: 1.0.0}",
		"chart/templates/a.yaml":     configMap("a", "{{ .Values.word }} {{ .Values.dropped }} {{ .Capabilities.KubeVersion.Major }}"),
		"chart/templates/hooks.yaml": hook("after", "post-install") + hook("before", "pre-install,pre-upgrade") + hook("test", "test"),
		"chart/values.yaml":          "dropped: default",
		"values/prod.yaml":           "word: prod",
	})
	a.Create(automated, fmt.Sprintf(`spec: {source: null, sources: [{repoURL: %q, ref: values},
  {repoURL: %[1]q, path: chart, helm: {valueFiles: [$values/values/prod.yaml], valuesObject: {dropped: null}}}]}`, a.Repo.URL))
	a.WaitOperation(v1alpha1.OperationSucceeded, "")
	got := a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthHealthy)
	a.equal("created", a.did("create"), "[before a after]")
	a.equal("a", a.Value("a"), "prod  1")
	a.equal("revisions, types and history", fmt.Sprint(len(got.Status.Sync.Revisions), got.Status.SourceTypes, len(got.Status.History)), "2 [ Helm] 1")
}

func TestAnApplicationSetThatAsksTwiceRunsTheHooksOnce(t *testing.T) {
	a := newApp(t)
	ask := func() *v1alpha1.Application {
		a.Patch("operation: {initiatedBy: {username: applicationset-controller, automated: true}, sync: {}}")
		return a.Wait("the sync", func(app *v1alpha1.Application) bool { return app.Operation == nil })
	}
	hook := configMap("hook", "1", "hook: PreSync")
	a.start(hook + configMap("a", "1"))
	a.WaitStatus(v1alpha1.OutOfSync, v1alpha1.HealthMissing)
	first := ask()
	// The second request is about the commit that the status shows, and not about this one.
	revision := a.Repo.Commit(files{"all.yaml": hook + configMap("a", "2")})
	second := ask()
	a.equal("a later start, which that controller waits for", second.Status.OperationState.StartedAt.After(first.Status.OperationState.StartedAt.Time), true)
	a.equal("created, the value, and the history", fmt.Sprint(a.did("create"), a.Value("a"), len(second.Status.History)), "[hook a]11")

	a.equal("the revision", a.Refresh().Status.Sync.Revision, revision)
	ask()
	a.equal("after a commit", fmt.Sprint(a.did("create"), a.Value("a")), "[hook a hook]2")
}

package application_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A status that outgrows the size limit is cut, and the sync ends.
// Long names make few objects as large in status as many would be.
func TestStatusFitsTheObjectSizeLimit(t *testing.T) {
	const objects = 1200
	a := newApp(t)
	a.Repo.Commit(files{
		"Chart.yaml": "{apiVersion: v2, name: large, version: 1.0.0}",
		"templates/all.yaml": fmt.Sprintf("{{ range until %d }}\n%s{{ end }}", objects,
			configMap("'"+strings.Repeat("n", 240)+"{{ . }}'", "1")),
	})
	app := a.Object(automated, fmt.Sprintf("spec: {source: {helm: {values: 'padding: %s'}}}", strings.Repeat("x", 90<<10)))
	app.Status.Sync.Status = v1alpha1.SyncUnknown
	for id := range int64(10) {
		app.Status.History = append(app.Status.History, v1alpha1.RevisionHistory{ID: id, Source: *app.Spec.Source, DeployedAt: metav1.Now()})
	}
	testbed.Must(t, bed.Client.Create(t.Context(), app))
	testbed.Within(t, 4*time.Minute, "the objects", func() error {
		return a.Read(fmt.Sprint(strings.Repeat("n", 240), 999), a.stub(configMaps, "")) // The last by name.
	})
	got := a.WaitOperation(v1alpha1.OperationSucceeded, "")
	a.equal("the newest history entry", got.Status.History[len(got.Status.History)-1].ID, 10)
	a.equal("history was shortened", len(got.Status.History) < 10, true)
	a.equal("resources", len(a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthHealthy).Status.Resources), objects)
}

// An object that changes all the time causes no storm of work.
func TestANoisyObjectCausesNoRenderAndNoRequest(t *testing.T) {
	a, fleet := newAppWithFleet(t, 2, "")
	a.WaitSynced(a.start(manifest(widgets, "w", "spec: {}"), selfHealing))
	a.report(widgets, "w", unready)
	a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthProgressing)
	before, began := a.metrics(fleet), time.Now()
	ticks := time.Tick(20 * time.Millisecond)
	for i := range 100 {
		<-ticks
		a.report(widgets, "w", fmt.Sprintf("{heartbeat: %d}", i))
	}
	a.report(widgets, "w", ready)
	a.WaitStatus(v1alpha1.Synced, v1alpha1.HealthHealthy)
	after, took := a.metrics(fleet), time.Since(began)
	grown := func(name string) float64 { return after.Sum(name) - before.Sum(name) }
	a.equal("renders", grown("flotilla_renders_total"), 0)
	if comparisons := grown("argocd_app_reconcile_count"); comparisons > 5*took.Seconds()+2 {
		t.Errorf("%v comparisons in %s", comparisons, took)
	}
	var requests []string
	for _, r := range a.requests(began) {
		if r.Resource != "events" {
			requests = append(requests, r.Verb+" "+r.Resource)
		}
	}
	a.equal("requests", requests, "[patch applications]")
}

// Each replica looks up and fetches the commit once, and one source is rendered.
func TestACommitToAMonorepoRendersOnlyWhatItChanged(t *testing.T) {
	const replicas = 2
	a, fleet := newAppWithFleet(t, replicas, "timeout.reconciliation: 1h")
	a.allowPushes()
	family, revision := a.family(30)
	waitSynced(family, revision)
	a.equal("first renders", a.metrics(fleet).Sum("flotilla_renders_total"), len(family))
	lookups, fetches := a.Repo.Lookups(), a.Repo.Fetches()

	revision = a.Repo.Commit(files{"7/a.yaml": configMap("cm-7", "2")})
	a.announce(fleet.Live()[0], "GitLab", hookSecret)
	waitSynced(family, revision)
	a.equal("renders", a.metrics(fleet).Sum("flotilla_renders_total"), len(family)+1)
	a.equal("lookups", a.Repo.Lookups()-lookups, replicas)
	a.equal("fetches", a.Repo.Fetches()-fetches, replicas)
	a.equal("patched", a.did("patch"), "[cm-7]")
}

// A bad file, a missing folder or a cut fetch must not prune what is still in Git.
func TestNothingIsPrunedWhenASourceFails(t *testing.T) {
	a := newApp(t)
	first := a.Repo.Commit(files{"one/a.yaml": configMap("a", "1") + configMap("old", "1"), "two/b.yaml": configMap("b", "1")})
	a.Create(selfHealing, fmt.Sprintf("spec: {source: null, sources: [{repoURL: %q, path: one}, {repoURL: %[1]q, path: two}]}", a.Repo.URL))
	a.WaitOperation(v1alpha1.OperationSucceeded, "")

	a.Push(files{"one/a.yaml": configMap("a", "2"), "two/b.yaml": "kind: [unclosed"})
	got := a.WaitCondition(v1alpha1.ConditionComparisonError, "b.yaml")
	a.equal("status", fmt.Sprint(got.Status.Health.Status, " ", resources(got)), "Healthy a Unknown, b Unknown, old Unknown")
	a.Sync("prune: true")
	a.WaitOperation(v1alpha1.OperationError, "b.yaml")
	a.Push(files{"two/b.yaml": ""})
	a.WaitCondition(v1alpha1.ConditionComparisonError, "two")

	a.Repo.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		whole := httptest.NewRecorder()
		git.ServeHTTP(whole, r)
		body := whole.Body.Bytes()
		if w.Header().Set("Content-Type", whole.Header().Get("Content-Type")); r.Method == http.MethodPost {
			body = body[:len(body)*2/3]
		}
		_, _ = w.Write(body)
	})
	fetches := a.Repo.Fetches()
	a.Push(files{"two/b.yaml": configMap("b", "2")})
	got = a.Get()
	a.equal("after a fetch that was cut short", fmt.Sprint(got.Status.Sync.Status, a.Repo.Fetches() > fetches, a.did("delete")), "Unknowntrue []")

	// Another Application renders the first revision meanwhile.
	a.Repo.Intercept(nil)
	pinned := a.sibling("pinned")
	pinned.Namespace = bed.Namespace(t)
	pinned.Create(fmt.Sprintf("spec: {source: {path: one, targetRevision: %q}}", first))
	a.Refresh()
	a.WaitValue("b", "2")
	a.waitGone(configMaps, "old")
	a.equal("deleted", a.did("delete"), "[old]")
	a.equal("what the first revision holds", len(pinned.Refresh().Status.Resources), 2)
}

const rollouts = "argoproj.io/v1alpha1 Rollout"

// rollout is for a controller that does not run, so its status is the test's to write.
func rollout(image, env string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web, labels: {argo-rollouts.argoproj.io/controller-instance-id: paused}}
spec:
  selector: {matchLabels: {app: web}}
  strategy: {canary: {}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: %q, env: [{name: %s}]}]}}
`, image, env)
}

// Health from before the sync does not count until the new generation is observed.
func TestPostSyncDoesNotTrustStaleHealth(t *testing.T) {
	a := newApp(t)
	post := configMap("post", "1", "hook: PostSync")
	revision := a.start(rollout("web:1", "A")+post, automated)
	a.report(rollouts, "web", "{phase: Healthy, observedGeneration: '1'}")
	a.WaitSynced(revision)

	revision = a.push(rollout("web:2", "A") + post)
	a.WaitOperation(v1alpha1.OperationRunning, "healthy state of argoproj.io/Rollout/web")
	testbed.Consistently(t, 3*time.Second, "the sync to wait", func() error {
		if state := a.Get().Status.OperationState; !strings.Contains(state.Message, "healthy state") {
			return fmt.Errorf("%+v", state)
		}
		return nil
	})
	a.report(rollouts, "web", "{observedGeneration: '2'}")
	a.WaitSynced(revision)
	a.equal("created", a.did("create"), "[web post post]")
}

// The Job that the last commit left must not pass for this one's migration.
func TestBackToBackSyncsEachRunTheirMigration(t *testing.T) {
	a := newApp(t)
	version := func(n int) string { return job("migrate", "hook: PreSync") + configMap("a", fmt.Sprint(n)) }
	revision := a.start(version(1), selfHealing)
	for n := 2; n <= 3; n++ {
		a.WaitJob("migrate")
		revision = a.push(version(n))
		a.FinishJob("migrate", true)
		a.WaitJob("migrate")
		a.equal("deployed before its migration", a.Value("a"), n-1)
	}
	a.FinishJob("migrate", true)
	a.equal("history", len(a.WaitSynced(revision).Status.History), 3)
	a.equal("created", a.did("create"), "[migrate a migrate migrate]")
}

// The sync fails, and does not hang.
func TestAHookThatDisappearsEndsTheSync(t *testing.T) {
	a := newApp(t)
	a.start(job("migrate", "hook: PreSync") + configMap("a", "1"))
	remove := func(hook client.Object) {
		testbed.Must(t, bed.Client.Delete(t.Context(), hook, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}
	run := func() client.Object {
		a.Sync("")
		a.WaitOperation(v1alpha1.OperationRunning, "completion of hook")
		return a.WaitJob("migrate")
	}
	remove(run())
	a.WaitOperation(v1alpha1.OperationFailed, "deleted before it finished")
	a.waitGone(jobs, "migrate")

	hook := run()
	a.edit(jobs, "migrate", "metadata: {finalizers: null}")
	remove(hook)
	a.WaitOperation(v1alpha1.OperationFailed, "the hook is missing")
	a.equal("a", a.Value("a"), "")

	run()
	remove(a.FinishJob("migrate", true))
	a.WaitOperation(v1alpha1.OperationSucceeded, "")
}

// With retry.refresh, a failing sync does not block the commit that mends it.
func TestAFixEndsEndlessRetries(t *testing.T) {
	a := newApp(t)
	a.start(configMap("Bad_Name", "1"), automated, "spec: {syncPolicy: {retry: {limit: -1, refresh: true, backoff: {duration: 1s, factor: 1}}}}")
	a.WaitOperation(v1alpha1.OperationRunning, "Retrying attempt")
	revision := a.Repo.Commit(files{"all.yaml": configMap("good", "1")})
	a.equal("history", a.WaitSynced(revision).Status.History[0].Revision, revision)
}

// With a sync timeout, an unhealthy wave does not block the commit that mends it.
func TestAFixEndsAWaitForHealthAtTheTimeout(t *testing.T) {
	a, _ := newAppWithFleet(t, 2, "", "--sync-timeout=10s")
	a.start(rollout("web:1", "A")+configMap("later", "1", "sync-wave: 1"), automated)
	a.WaitOperation(v1alpha1.OperationFailed, "sync timeout of 10s")
	a.WaitSynced(a.push(rollout("web:1", "A") + configMap("later", "1")))
}

// Only the matched fields are ignored, and not the list that holds them.
func TestIgnoringImagesLetsOtherChangesToContainersThrough(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(rollout("web:1", "A"), automated, options("RespectIgnoreDifferences=true"),
		"spec: {ignoreDifferences: [{group: argoproj.io, kind: Rollout, jqPathExpressions: ['.spec.template.spec.containers[].image']}]}"))
	a.edit(rollouts, "web", "spec: {template: {spec: {containers: [{name: web, image: 'web:2', env: [{name: A}]}]}}}")
	a.WaitSynced(a.push(rollout("web:1", "B")))
	a.equal("containers", a.field(rollouts, "web", "spec.template.spec.containers"), "[map[env:[map[name:B]] image:web:2 name:web]]")
}

package application_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// through returns the overlay of a destination that is the test's cluster behind intercept.
func (a app) through(intercept testbed.Interceptor) string {
	a.Helper()
	bed.Apply(a, a.Control, clusterSecret(a.Name(), bed.Proxy(a, intercept), "{}"))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.Control, Name: a.Name()}}
	a.Cleanup(func() { testbed.Must(a, bed.Client.Delete(context.WithoutCancel(a.Context()), secret)) })
	return "spec: {destination: {server: '', name: " + a.Name() + "}}"
}

func TestAHookOutlivesPassingFaults(t *testing.T) {
	a := newApp(t)
	var creations, releases atomic.Int32
	var finished atomic.Bool
	destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		switch {
		case r.Method == http.MethodPost && creations.Add(1) == 1:
			cluster.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "a webhook's answer was lost", http.StatusInternalServerError)
		case r.Method == http.MethodPatch && finished.Load() && releases.Add(1) == 1:
			http.Error(w, "expired", http.StatusUnauthorized)
		default:
			cluster.ServeHTTP(w, r)
		}
	})
	a.WaitSynced(a.start(job("migrate", "hook: PreSync"), destination))
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationRunning, "completion of hook")
	// After the label, the next patch is the release.
	a.waitFor("the label", func() bool { return a.live(jobs, "migrate").GetLabels()[v1alpha1.LabelAppSlot] != "" })
	finished.Store(true)
	a.FinishJob("migrate", true)
	a.WaitOperation(v1alpha1.OperationSucceeded, "")
	a.equal("creations, and a second release", fmt.Sprint(creations.Load(), releases.Load() > 1), "1 true")
}

func TestAHookOutlivesExpiredWatches(t *testing.T) {
	a := newApp(t)
	expiring, expire := context.WithCancel(t.Context())
	defer expire()
	var mended atomic.Bool
	destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		switch {
		case r.URL.Query().Get("watch") == "" || mended.Load():
			cluster.ServeHTTP(w, r)
		case expiring.Err() != nil:
			http.Error(w, "too old resource version", http.StatusGone)
		default:
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(expiring, cancel)()
			cluster.ServeHTTP(w, r.WithContext(ctx))
		}
	})
	a.WaitSynced(a.start(job("migrate", "hook: PreSync"), destination))
	a.Sync("")
	a.WaitOperation(v1alpha1.OperationRunning, "completion of hook")
	expire()
	a.WaitOperation(v1alpha1.OperationRunning, "watching live objects")
	mended.Store(true)
	a.FinishJob("migrate", true)
	a.WaitOperation(v1alpha1.OperationSucceeded, "")
}

func TestAPruneSparesWhatAnotherApplicationHasJustAdopted(t *testing.T) {
	a := newApp(t)
	var deleting atomic.Bool
	adopted, adopt := context.WithCancel(t.Context())
	defer adopt()
	destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodDelete {
			deleting.Store(true)
			<-adopted.Done()
		}
		cluster.ServeHTTP(w, r)
	})
	a.WaitSynced(a.start(configMap("a", "1")+configMap("moved", "1")+configMap("noisy", "1"), automated, destination))
	revision := a.push(configMap("a", "1"))
	a.waitFor("the prune", deleting.Load)
	a.edit(configMaps, "moved", fmt.Sprintf("metadata: {annotations: {%s: 'other:/ConfigMap:%s/moved'}}", v1alpha1.AnnotationTrackingID, a.Namespace))
	a.edit(configMaps, "noisy", "data: {value: '2'}")
	adopt()
	a.WaitSynced(revision)
	a.equal("moved and noisy", a.Value("moved")+","+a.Value("noisy"), "1,")
}

// undiscovered returns a destination at which the kinds of autoscaling/v1 cannot be read.
func (a app) undiscovered() string {
	return a.through(testbed.Unavailable(func(r *http.Request) bool {
		if r.URL.Path == "/api" || r.URL.Path == "/apis" {
			r.Header.Set("Accept", "application/json") // So that each group is asked for by itself.
		}
		return strings.HasPrefix(r.URL.Path, "/apis/autoscaling/v1")
	}))
}

func TestACascadeWithNoListOfObjectsWaitsForAnUndiscoveredAPI(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start("# nothing", cascading, a.undiscovered()))
	a.remove()
	a.WaitCondition(v1alpha1.ConditionDeletionError, "autoscaling/v1")
}

func TestAChartIsNotPrunedWhileAnAPIIsUndiscovered(t *testing.T) {
	a := newApp(t)
	destination := a.undiscovered()
	revision := a.Repo.Commit(files{
		"Chart.yaml": "{apiVersion: v2, name: chart, version: 1.0.0}", "templates/a.yaml": configMap("a", "1"), "templates/b.yaml": configMap("b", "1"),
	})
	a.Create(automated, destination)
	a.WaitSynced(revision)
	a.Push(files{"templates/a.yaml": configMap("a", "2"), "templates/b.yaml": ""})
	a.WaitValue("a", "2")
	a.WaitOperation(v1alpha1.OperationSucceeded, "")
	a.WaitCondition(keptWarning, "autoscaling/v1")
	a.equal("the result names the API", strings.Contains(results(a.sync("prune: true")), "b PruneSkipped kept: a chart may have left it out"), true)
	a.equal("b", a.Value("b"), "1")
}

func TestARetryDoesNotEmptyAnApplication(t *testing.T) {
	a := newApp(t)
	a.start(configMap("good", "1")+configMap("Bad_Name", "1"), automated, "spec: {syncPolicy: {retry: {limit: -1, refresh: true, backoff: {duration: 1s, factor: 1}}}}")
	a.WaitOperation(v1alpha1.OperationRunning, "Retrying attempt")
	a.push("# nothing\n")
	a.WaitOperation(v1alpha1.OperationRunning, "wipe out all resources")
	a.equal("good", a.Value("good"), "1")
	a.WaitSynced(a.push(configMap("good", "2")))
}

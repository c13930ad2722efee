package application_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func isWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

func forbid(w http.ResponseWriter, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusForbidden)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: message,
	})
}

func (a app) hardRefresh() *v1alpha1.Application {
	a.Helper()
	a.Patch(fmt.Sprintf("metadata: {annotations: {%s: hard}}", v1alpha1.AnnotationRefresh))
	return a.Wait("a hard refresh", func(app *v1alpha1.Application) bool { return app.Annotations[v1alpha1.AnnotationRefresh] == "" })
}

// limitTo sets the namespaces in the Secret that through has made.
func (a app) limitTo(namespaces ...string) {
	a.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.Control, Name: a.Name()}}
	bed.Patch(a, secret, fmt.Sprintf("stringData: {namespaces: %q}", strings.Join(namespaces, ",")))
}

func (a app) waitEvent(reason, text string) {
	a.Helper()
	a.waitFor("the Event "+reason, func() bool {
		for _, event := range bed.Events(a, a.Control, client.MatchingFields{"involvedObject.name": a.Name(), "reason": reason}) {
			if strings.Contains(event.Message, text) {
				return true
			}
		}
		return false
	})
}

func TestAHardRefreshSeesThroughAStalledWatch(t *testing.T) {
	a := newApp(t)
	destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if !isWatch(r) {
			cluster.ServeHTTP(w, r)
			return
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	a.WaitSynced(a.start(configMap("a", "1"), automated, destination))
	testbed.Must(t, bed.Client.Delete(t.Context(), a.stub(configMaps, "a")))
	a.equal("after a hard refresh", resources(a.hardRefresh()), "a OutOfSync")
}

func TestAKindThatCannotBeWatchedIsNotSynced(t *testing.T) {
	a := newApp(t)
	var allowed atomic.Bool
	destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if isWatch(r) && !allowed.Load() {
			forbid(w, "no watches here")
			return
		}
		cluster.ServeHTTP(w, r)
	})
	bed.Apply(t, a.Namespace, configMap("a", "1"))
	revision := a.start(configMap("a", "1"), selfHealing, destination)
	a.equal("status", a.WaitCondition(v1alpha1.ConditionComparisonError, "no watches here").Status.Sync.Status, v1alpha1.SyncUnknown)
	allowed.Store(true)
	a.WaitSynced(revision)
}

func TestAnAPIThatIsDownDoesNotBlockTheCommitThatMendsIt(t *testing.T) {
	a := newApp(t)
	var down atomic.Bool
	destination := a.through(testbed.Unavailable(func(r *http.Request) bool {
		return down.Load() && strings.HasPrefix(r.URL.Path, "/apis/example.com/v1")
	}))
	kept := manifest(widgets, "kept", "spec: {size: 1}")
	a.WaitSynced(a.start(configMap("server", "broken")+configMap("old", "1")+kept+manifest(widgets, "dropped", ""), automated, destination))
	down.Store(true)
	// A new connection has never read the API, as after a restart of the replica.
	bed.Patch(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.Control, Name: a.Name()}}, "metadata: {annotations: {"+v1alpha1.AnnotationRefresh+": now}}")
	a.WaitCondition(v1alpha1.ConditionComparisonError, "Widget.example.com")

	revision := a.push(configMap("server", "mended") + kept)
	a.WaitValue("server", "mended")
	a.WaitOperation(v1alpha1.OperationRunning, "waiting: Widget.example.com")
	a.equal("deleted meanwhile", a.did("delete"), "[]")
	down.Store(false)
	a.WaitSynced(revision)
	a.waitGone(widgets, "dropped")
	a.waitGone(configMaps, "old")
}

func TestNamespacesOfAClusterSecret(t *testing.T) {
	a := newApp(t)
	closed := a.sibling("closed")
	closed.Namespace = bed.Namespace(t)
	destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.Contains(r.URL.Path, "/namespaces/"+closed.Namespace+"/") {
			forbid(w, "this namespace is closed")
			return
		}
		cluster.ServeHTTP(w, r)
	})
	a.limitTo(a.Namespace, closed.Namespace)
	revision := a.start(configMap("a", "1"), automated, destination, cascading)
	closed.Create(destination)
	closed.WaitCondition(v1alpha1.ConditionComparisonError, "is closed")
	a.WaitSynced(revision)

	a.limitTo(closed.Namespace)
	a.Wait("the new list", func(app *v1alpha1.Application) bool { return app.Status.Sync.Status != v1alpha1.Synced })
	a.remove()
	a.WaitCondition(v1alpha1.ConditionDeletionError, "ConfigMap "+a.Namespace+"/a")
	a.limitTo(a.Namespace, closed.Namespace)
	a.waitRemoved()
	a.equal("after the cascade", a.Value("a"), "")
}

func TestAChangeOfDestinationInMidSync(t *testing.T) {
	for name, policy := range map[string]string{"by hand": "{}", "automated": automated} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t)
			there := app{t, new(*a.App)}
			there.Namespace = bed.Namespace(t)
			destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) { cluster.ServeHTTP(w, r) })
			revision := a.start(configMap("a", "1")+job("check", "hook: PostSync"), policy, options("Prune=false"))
			if policy != automated {
				a.Wait("a comparison", func(app *v1alpha1.Application) bool { return app.Status.Sync.Revision == revision })
				a.Sync("")
			}
			a.WaitOperation(v1alpha1.OperationRunning, "completion of hook")
			a.Patch(strings.Replace(destination, "}}", ", namespace: "+there.Namespace+"}}", 1))

			a.waitEvent("OperationCompleted", "the destination has changed from "+v1alpha1.InClusterServer)
			a.waitGone(jobs, "check")
			there.FinishJob("check", true)
			a.WaitOperation(v1alpha1.OperationSucceeded, "")
			a.WaitCondition("LeftBehindWarning", "ConfigMap "+a.Namespace+"/a")
			a.equal("before and after", a.Value("a")+there.Value("a"), "11")
			for _, c := range a.hardRefresh().Status.Conditions {
				if c.Type == "LeftBehindWarning" {
					t.Error("a hard refresh has not dismissed the condition")
				}
			}
		})
	}
}

func TestAKindChangesItsScope(t *testing.T) {
	a := newApp(t)
	group := a.Namespace + ".example.com"
	things, definition := group+"/v1 Thing", a.stub("apiextensions.k8s.io/v1 CustomResourceDefinition", "things."+group)
	bed.Apply(t, "", crd(group, "Thing", "Namespaced"))
	a.WaitSynced(a.start(manifest(things, "thing", "spec: {size: 1}"), automated))
	testbed.Must(t, bed.Client.Delete(t.Context(), definition))
	a.waitGone("apiextensions.k8s.io/v1 CustomResourceDefinition", definition.GetName())
	bed.Apply(t, "", crd(group, "Thing", "Cluster"))
	synced := a.WaitSynced(a.push(manifest(things, "thing", "spec: {size: 2}")))
	a.equal("its namespace", synced.Status.Resources[0].Namespace, "")
}

func TestEveryEditThatCountsShows(t *testing.T) {
	a := newApp(t)
	a.WaitSynced(a.start(configMap("a", "1")+manifest(gadgets, "g", "spec: {size: 1}"), automated))
	for _, step := range []struct {
		kind, name, patch string
		shows             func(v1alpha1.ApplicationStatus) bool
	}{
		{gadgets, "g", "spec: {mood: Degraded}", func(s v1alpha1.ApplicationStatus) bool { return s.Health.Status == v1alpha1.HealthDegraded }},
		{gadgets, "g", "metadata: {annotations: {" + v1alpha1.AnnotationIgnoreHealthCheck + ": 'true'}}", func(s v1alpha1.ApplicationStatus) bool {
			return s.Health.Status == v1alpha1.HealthHealthy
		}},
		{configMaps, "a", "metadata: {annotations: {link.argocd.argoproj.io/x: 'https://example.com'}}", func(s v1alpha1.ApplicationStatus) bool {
			return len(s.Summary.ExternalURLs) == 1
		}},
		{configMaps, "a", "data: {value: drift}", func(s v1alpha1.ApplicationStatus) bool { return s.Sync.Status == v1alpha1.OutOfSync }},
		{configMaps, "a", "data: {value: '1'}", func(s v1alpha1.ApplicationStatus) bool { return s.Sync.Status == v1alpha1.Synced }},
	} {
		a.edit(configMaps, "a", fmt.Sprintf("metadata: {annotations: {noise: %q}}", step.patch))
		a.edit(step.kind, step.name, step.patch)
		a.Wait(step.patch, func(app *v1alpha1.Application) bool { return step.shows(app.Status) })
	}
}

func TestASlowNamespaceHoldsUpOnlyItsOwnSyncs(t *testing.T) {
	a, _ := newAppWithFleet(t, 1, "")
	fast := a.sibling("fast")
	fast.Namespace = bed.Namespace(t)
	// A write that times out is sent again, so each is counted by its content.
	var stuck atomic.Int32
	var seen sync.Map
	released, release := context.WithCancel(t.Context())
	defer release()
	destination := a.through(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/namespaces/"+a.Namespace+"/") {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if _, again := seen.LoadOrStore(string(body), true); !again {
				stuck.Add(1)
			}
			select {
			case <-released.Done():
			case <-r.Context().Done():
				return
			}
		}
		cluster.ServeHTTP(w, r)
	})
	slow, revision := a.family(18, destination)
	a.waitFor("the slow writes", func() bool { return stuck.Load() >= 8 })
	fast.Create(automated, destination, "spec: {source: {path: '0'}}")
	fast.WaitSynced(revision)
	a.equal("workers that the slow namespace holds", stuck.Load(), 8)
	release()
	waitSynced(slow, revision)
}

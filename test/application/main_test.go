// Package application_test runs Applications on fleets of several replicas, against real Git servers.
package application_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

var bed testbed.Bed

// settings are those of the shared fleet. No poll falls within a test, so whatever is noticed is noticed by watch.
const settings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  timeout.reconciliation: 1h
  application.sync.impersonation.enabled: "true"
  application.sync.impersonation.enforced: "false"
  resource.exclusions: "[{apiGroups: [''], kinds: [LimitRange]}]"
  resource.customizations.health.example.com_Gadget: 'return {status = obj.spec.mood, message = "by script"}'
`

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "12") // Most of the time is spent waiting.
	bed.Main(m, apptest.With(testbed.Options{
		Level: testbed.Controllers, Replicas: 3, Audit: true, Args: []string{"--application-namespaces=team-*"},
		Manifests: []string{settings, crd("example.com", "Widget", "Namespaced"), crd("example.com", "Gadget", "Namespaced")},
	}))
}

func crd(group, kind, scope string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %ss.%s}
spec:
  group: %[2]s
  scope: %[4]s
  names: {kind: %[3]s, plural: %[1]ss}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, strings.ToLower(kind), group, kind, scope)
}

type files = apptest.Files

var (
	configMap = apptest.ConfigMap
	job       = apptest.Job
)

// Kinds, as the helpers of app take them.
const (
	configMaps = "v1 ConfigMap"
	jobs       = "batch/v1 Job"
	widgets    = "example.com/v1 Widget"
	gadgets    = "example.com/v1 Gadget"
)

func manifest(kind, name, body string, annotations ...string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: %s\n%s\n", apiVersion, kind, apptest.Metadata(name, annotations...), body)
}

// app is a test and its Application.
type app struct {
	*testing.T
	*apptest.App
}

func newApp(t *testing.T) app {
	t.Parallel()
	return app{t, apptest.New(t, &bed)}
}

// Name is that of the Application.
func (a app) Name() string { return a.App.Name }

// sibling is another Application with the same repository and destination.
func (a app) sibling(suffix string) app {
	other := *a.App
	other.Name += "-" + suffix
	return app{a.T, &other}
}

// start commits the manifests as all.yaml, creates the Application, and returns the commit.
func (a app) start(manifests string, overlays ...string) string {
	a.Helper()
	revision := a.Repo.Commit(files{"all.yaml": manifests})
	a.Create(overlays...)
	return revision
}

func (a app) push(manifests string) string {
	a.Helper()
	return a.Push(files{"all.yaml": manifests})
}

// sync runs an operation to a successful end.
func (a app) sync(fields string) *v1alpha1.Application {
	a.Helper()
	a.Sync(fields)
	return a.WaitOperation(v1alpha1.OperationSucceeded, "")
}

func (a app) stub(kind, name string) *unstructured.Unstructured {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": a.Namespace, "name": name},
	}}
}

// live returns an object of the destination namespace, or nil.
func (a app) live(kind, name string) *unstructured.Unstructured {
	a.Helper()
	obj := a.stub(kind, name)
	err := a.Read(name, obj)
	if apierrors.IsNotFound(err) {
		return nil
	}
	testbed.Must(a, err)
	return obj
}

// field returns the value at a dotted path of a live object, as text.
func (a app) field(kind, name, path string) string {
	a.Helper()
	obj := a.live(kind, name)
	if obj == nil {
		a.Fatalf("there is no %s %s", kind, name)
	}
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(path, ".")...)
	return fmt.Sprint(value)
}

func (a app) waitFor(what string, check func() bool) {
	a.Helper()
	testbed.Within(a, 2*time.Minute, what, func() error {
		if check() {
			return nil
		}
		var now v1alpha1.Application
		err := bed.Client.Get(a.Context(), a.Key(), &now)
		return fmt.Errorf("finalizers %v, conditions %+v, operation %+v (%w)", now.Finalizers, now.Status.Conditions, now.Status.OperationState, err)
	})
}

func (a app) waitGone(kind, name string) {
	a.Helper()
	a.waitFor(name+" to go", func() bool { return a.live(kind, name) == nil })
}

// edit changes a live object as a person would, once it exists.
func (a app) edit(kind, name, patch string) {
	a.Helper()
	a.waitFor(name, func() bool { return a.live(kind, name) != nil })
	testbed.Must(a, bed.Client.Patch(a.Context(), a.stub(kind, name), testbed.MergePatch(a, patch), client.FieldOwner("person")))
}

// report writes a live object's status as its controller would, once it exists.
func (a app) report(kind, name, status string) {
	a.Helper()
	a.waitFor(name, func() bool { return a.live(kind, name) != nil })
	bed.PatchStatus(a, a.stub(kind, name), "status: "+status)
}

// requests returns what fleets have asked about the Application and its destination namespace since a time.
func (a app) requests(since time.Time) []testbed.Request {
	a.Helper()
	requests, err := bed.Audit(func(r testbed.Request) bool {
		return r.User != "admin" && r.Received.After(since) && (r.Namespace == a.Namespace || strings.HasPrefix(r.Name, a.Name()))
	})
	testbed.Must(a, err)
	slices.SortStableFunc(requests, func(a, b testbed.Request) int { return a.Received.Compare(b.Received) })
	return requests
}

// did returns the names of the destination's objects on which fleets have used a verb with success, in order.
func (a app) did(verb string) (names []string) {
	a.Helper()
	for _, r := range a.requests(time.Time{}) {
		if r.Namespace == a.Namespace && r.Verb == verb && r.Wrote() && !strings.Contains(r.URI, "dryRun") {
			names = append(names, r.Name)
		}
	}
	return names
}

func (a app) equal(what string, got, want any) {
	a.Helper()
	testbed.Equal(a, what, got, want)
}

// resources reads like "a Synced, b OutOfSync".
func resources(app *v1alpha1.Application) string {
	var parts []string
	for _, r := range app.Status.Resources {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(r.Name, " ", r.Status)))
	}
	return strings.Join(parts, ", ")
}

func options(list string) string { return "spec: {syncPolicy: {syncOptions: [" + list + "]}}" }

const (
	automated   = apptest.Automated
	selfHealing = apptest.SelfHealing
	noRetry     = "spec: {syncPolicy: {retry: {limit: 0}}}"
	cascading   = "metadata: {finalizers: [" + v1alpha1.FinalizerResources + "]}"
)

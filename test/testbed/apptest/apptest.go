// Package apptest drives Applications in tests, each with a Git repository and a destination namespace of its own.
//
//	func TestMain(m *testing.M) { bed.Main(m, apptest.With(testbed.Options{Replicas: 3})) }
//
//	app := apptest.New(t, &bed)
//	revision := app.Repo.Commit(apptest.Files{"a.yaml": apptest.ConfigMap("a", "1")})
//	app.Create(apptest.Automated)
//	app.WaitSynced(revision)
//
// Prunes and cascades delete in the foreground, which needs the garbage collector of testbed.Controllers.
package apptest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

// ControlNamespace is the fleet's default.
const ControlNamespace = "argocd"

// Overlays for Create.
const (
	Automated   = "spec: {syncPolicy: {automated: {prune: true}}}"
	SelfHealing = "spec: {syncPolicy: {automated: {prune: true, selfHeal: true}}}"
)

// Files are contents by path. An empty one is deleted.
type Files = map[string]string

// With adds the Application kinds, the control namespace and an unrestricted default project to opts.
func With(opts testbed.Options) testbed.Options {
	opts.Schemes = append(opts.Schemes, v1alpha1.AddToScheme)
	opts.Manifests = append([]string{Control(ControlNamespace)}, opts.Manifests...)
	return opts
}

// Control returns the manifests of a control namespace with an unrestricted default project.
func Control(namespace string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: %[1]s}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]}
`, namespace)
}

// App is one Application. Its fields may be changed before Create, and a copy with another Name shares the rest.
type App struct {
	T    testing.TB
	Bed  *testbed.Bed
	Repo *gittest.Repo
	// Name and Control are the Application's name and namespace. Namespace is its destination.
	Name, Control, Namespace string
}

// New returns an App that is named after its new destination namespace, with an empty repository.
func New(t testing.TB, bed *testbed.Bed) *App {
	t.Helper()
	namespace := bed.Namespace(t)
	return &App{T: t, Bed: bed, Repo: gittest.New(t), Name: namespace, Control: ControlNamespace, Namespace: namespace}
}

// Key names the Application.
func (a *App) Key() client.ObjectKey { return client.ObjectKey{Namespace: a.Control, Name: a.Name} }

// Object returns the Application that Create would create: one that deploys the root of the repository to the
// fleet's own cluster by hand, with each overlay of YAML decoded over it.
func (a *App) Object(overlays ...string) *v1alpha1.Application {
	a.T.Helper()
	app := &v1alpha1.Application{Spec: v1alpha1.ApplicationSpec{
		Project:     v1alpha1.DefaultProject,
		Source:      &v1alpha1.ApplicationSource{RepoURL: a.Repo.URL, Path: "."},
		Destination: v1alpha1.ApplicationDestination{Server: v1alpha1.InClusterServer, Namespace: a.Namespace},
	}}
	app.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Application"))
	app.Namespace, app.Name = a.Control, a.Name
	for _, overlay := range overlays {
		testbed.Must(a.T, yaml.UnmarshalStrict([]byte(overlay), app))
	}
	return app
}

// Create creates what Object returns.
func (a *App) Create(overlays ...string) {
	a.T.Helper()
	testbed.Must(a.T, a.Bed.Client.Create(a.T.Context(), a.Object(overlays...)))
}

// Get reads the Application.
func (a *App) Get() *v1alpha1.Application {
	a.T.Helper()
	app := &v1alpha1.Application{}
	testbed.Must(a.T, a.Bed.Client.Get(a.T.Context(), a.Key(), app))
	return app
}

// Patch sends a merge patch, written in YAML.
func (a *App) Patch(patch string) {
	a.T.Helper()
	a.Bed.Patch(a.T, a.Object(), patch)
}

// Refresh asks for a refresh, and waits until it has been made.
func (a *App) Refresh() *v1alpha1.Application {
	a.T.Helper()
	a.Patch(fmt.Sprintf("metadata: {annotations: {%s: normal}}", v1alpha1.AnnotationRefresh))
	return a.Wait("a refresh", func(app *v1alpha1.Application) bool { return app.Annotations[v1alpha1.AnnotationRefresh] == "" })
}

// Push commits files and refreshes. It returns the commit.
func (a *App) Push(files Files) string {
	a.T.Helper()
	revision := a.Repo.Commit(files)
	a.Refresh()
	return revision
}

// Sync requests an operation as Argo CD's clients do. fields are those of operation.sync, as in "prune: true".
func (a *App) Sync(fields string) {
	a.T.Helper()
	a.Patch(fmt.Sprintf("{operation: {initiatedBy: {username: test}, sync: {%s}}, status: {operationState: null}}", fields))
}

// Wait returns the Application once it passes the check. A failure shows its status.
func (a *App) Wait(what string, check func(*v1alpha1.Application) bool) (app *v1alpha1.Application) {
	a.T.Helper()
	testbed.Within(a.T, 2*time.Minute, what+" of "+a.Name, func() error {
		if app = a.Get(); check(app) {
			return nil
		}
		return unwanted{app}
	})
	return app
}

// unwanted is worded only when it is shown.
type unwanted struct{ app *v1alpha1.Application }

func (u unwanted) Error() string {
	status, _ := yaml.Marshal(u.app.Status)
	return fmt.Sprintf("finalizers %v, annotations %v, status\n%.6000s", u.app.Finalizers, u.app.Annotations, status)
}

// WaitSynced waits until the Application is Synced to a revision, with no operation pending.
func (a *App) WaitSynced(revision string) *v1alpha1.Application {
	a.T.Helper()
	return a.Wait("Synced at "+revision, func(app *v1alpha1.Application) bool {
		return app.Operation == nil && app.Status.Sync.Status == v1alpha1.Synced && app.Status.Sync.Revision == revision
	})
}

// WaitStatus waits for a sync status and a health status.
func (a *App) WaitStatus(sync v1alpha1.SyncStatusCode, health v1alpha1.HealthStatusCode) *v1alpha1.Application {
	a.T.Helper()
	return a.Wait(fmt.Sprint(sync, " and ", health), func(app *v1alpha1.Application) bool {
		return app.Status.Sync.Status == sync && app.Status.Health.Status == health
	})
}

// WaitOperation waits until the operation has a phase, and a message that contains text.
func (a *App) WaitOperation(phase v1alpha1.OperationPhase, text string) *v1alpha1.Application {
	a.T.Helper()
	return a.Wait(fmt.Sprintf("the operation %s %q", phase, text), func(app *v1alpha1.Application) bool {
		state := app.Status.OperationState
		return state != nil && state.Phase == phase && strings.Contains(state.Message, text)
	})
}

// WaitCondition waits for a condition whose message contains text.
func (a *App) WaitCondition(kind v1alpha1.ConditionType, text string) *v1alpha1.Application {
	a.T.Helper()
	return a.Wait(fmt.Sprintf("the condition %s %q", kind, text), func(app *v1alpha1.Application) bool {
		for _, c := range app.Status.Conditions {
			if c.Type == kind && strings.Contains(c.Message, text) {
				return true
			}
		}
		return false
	})
}

package migrate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

// newApp returns an Application that has a control namespace to itself, and deploys to another.
func newApp(t *testing.T) *apptest.App {
	app := apptest.New(t, &bed)
	app.Control = bed.Namespace(t)
	bed.Apply(t, "", apptest.Control(app.Control))
	return app
}

func startAppFleet(t *testing.T, app *apptest.App, args ...string) *testbed.Fleet {
	return startFleet(t, app.Control, append(args, "--controllers=application", "--argocd-namespace", app.Control)...)
}

// controllerPod stands for Argo CD's controller, under the name that its chart would give it.
func controllerPod(t *testing.T, namespace, ready string) {
	bed.Apply(t, namespace, `{apiVersion: v1, kind: Pod, metadata: {name: argo-0, labels: {app.kubernetes.io/name: cd-application-controller}},
  spec: {containers: [{name: argo, image: argo}]}}`)
	bed.Kubectl(t, "patch", "-n", namespace, "pod/argo-0", "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"`+ready+`"}]}}`).OK(t)
}

func TestApplicationsWaitWhileArgoCDRunsOrRestarts(t *testing.T) {
	t.Parallel()
	app := newApp(t)
	revision := app.Repo.Commit(apptest.Files{"a.yaml": apptest.ConfigMap("a", "1")})
	app.Create(apptest.Automated)
	controllerPod(t, app.Control, "False")
	fleet := startAppFleet(t, app)
	awaitHeld(t, fleet, "", "application", "argocd", "Argo CD's application controller is running (pod "+app.Control+"/argo-0")
	expectNoWrites(t, fleet, time.Time{}, "applications", "appprojects", "configmaps")

	bed.Apply(t, app.Control, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: cd, labels: {app.kubernetes.io/name: cd-application-controller}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: argo, image: argo}]}}}}`)
	bed.Kubectl(t, "delete", "-n", app.Control, "pod/argo-0", "--force").OK(t)
	awaitHeld(t, fleet, "", "application", "argocd", "Argo CD's application controller is running (statefulset "+app.Control+"/cd")
	expectNoWrites(t, fleet, time.Time{}, "applications", "appprojects", "configmaps")

	bed.Kubectl(t, "scale", "-n", app.Control, "statefulset/cd", "--replicas=0").OK(t)
	app.WaitSynced(revision)
	controllerPod(t, app.Control, "True")
	awaitHeld(t, fleet, "", "application", "argocd", "Argo CD's application controller is running")
}

func adopted(app *applications.Application) bool {
	return app.Labels[applications.LabelInstanceID] != "" || app.Annotations[applications.AnnotationSkipReconcile] != ""
}

// The test plays Argo CD.
func TestAnApplicationMovesBetweenOperations(t *testing.T) {
	t.Parallel()
	app := newApp(t)
	run := mover(t, app.Control, "between")
	app.Repo.Commit(apptest.Files{"a.yaml": apptest.ConfigMap("a", "1") + apptest.Job("hook-", "hook: PreSync")})
	controllerPod(t, app.Control, "True")
	fleet := startAppFleet(t, app, "--instance-id=between")
	app.Create("operation: {sync: {}}")
	run("adopt", "app", app.Name, "--timeout=1s").Expect(t, 1, "gave up after 1s of waiting for its operation to end")

	operated := func(phase string, day int) {
		app.Patch(fmt.Sprintf(`{operation: null, status: {operationState: {operation: {}, phase: %s, startedAt: %[2]q, finishedAt: %[2]q}}}`,
			phase, time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC).Format(time.RFC3339)))
	}
	adopt := func(meanwhile func(), args ...string) testbed.Result {
		result := make(chan testbed.Result, 1)
		go func() { result <- run(append([]string{"adopt", "app", app.Name}, args...)...) }()
		app.Wait("the id that nobody serves", func(a *applications.Application) bool {
			return a.Labels[applications.LabelInstanceID] == "between.moving" && a.Annotations[applications.AnnotationSkipReconcile] == "true"
		})
		meanwhile()
		return <-result
	}
	operated("Succeeded", 1)
	adopt(func() {}, "--timeout=8s").Expect(t, 1, "waiting 1m10s for Argo CD", "gave up")
	if adopted(app.Get()) {
		t.Error("it was not given back")
	}
	adopt(func() { operated("Running", 2) }, "--argocd-settle=8s", "--timeout=12s").Expect(t, 1, "gave up after 12s of waiting for its operation to end")
	expectNoWrites(t, fleet, time.Time{}, "applications")

	// This is what a command that was killed leaves behind.
	operated("Succeeded", 3)
	app.Patch(`{metadata: {labels: {` + applications.LabelInstanceID + `: between.moving}, annotations: {` + applications.AnnotationSkipReconcile + `: "true"}}}`)
	run("adopt", "app", app.Name, "--argocd-settle=1s").Expect(t, 0, app.Name+" adopted")

	app.Sync("")
	app.WaitJob("hook-")
	run("release", "app", app.Name, "--timeout=1s").Expect(t, 1, "waiting for its operation to end")
	app.FinishJob("hook-", true)
	run("release", "app", app.Name).Expect(t, 0, app.Name+" released")
	if got := app.Get(); adopted(got) || app.Value("a") != "1" || got.Annotations[applications.AnnotationRefresh] == "" {
		t.Errorf("labels %v, annotations %v, value %q", got.Labels, got.Annotations, app.Value("a"))
	}
	expectNoMarks(t, &bed, "applications", "-n", app.Control)
	expectNoMarks(t, &bed, "configmaps,jobs", "-n", app.Namespace)
}

func TestAnOperationGoesBackWhenTheFleetIsDown(t *testing.T) {
	t.Parallel()
	app := newApp(t)
	run := mover(t, app.Control, "crashed")
	app.Repo.Commit(apptest.Files{"a.yaml": apptest.ConfigMap("a", "1") + apptest.Job("hook-", "hook: PreSync")})
	fleet := startAppFleet(t, app, "--instance-id=crashed")
	app.Create(apptest.Automated, "metadata: {finalizers: ["+applications.FinalizerResources+"]}")
	run("adopt", "namespace", app.Control).Expect(t, 0, app.Name+" adopted")
	app.WaitJob("hook-")
	fleet.Stop()

	run("release", "--all").Expect(t, 0, app.Name+" released")
	if got := app.Get(); adopted(got) || got.Operation == nil || !slices.Equal(got.Finalizers, []string{applications.FinalizerResources}) {
		t.Errorf("labels %v, annotations %v, finalizers %v, operation %v", got.Labels, got.Annotations, got.Finalizers, got.Operation)
	}
	expectNoMarks(t, &bed, "applications", "-n", app.Control)
}

func TestAdoptRefusesApplicationsThatWouldNotStay(t *testing.T) {
	t.Parallel()
	app := newApp(t)
	run := mover(t, app.Control, "staying")
	startAppFleet(t, app, "--instance-id=staying")
	generator := func(spec string) {
		bed.Apply(t, app.Control, `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: set}, spec: {`+spec+`}}`)
	}
	generator("")
	for name, overlay := range map[string]string{
		"generated": "metadata: {ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: set, uid: u, controller: true}]}",
		"suspended": "metadata: {annotations: {" + applications.AnnotationSkipReconcile + ": 'true'}}",
		"plugin":    "spec: {source: {plugin: {name: cue}}}",
	} {
		app.Name = name
		app.Create(overlay)
	}
	result := run("adopt", "--all")
	result.Expect(t, 1, "3 of 3 did not move", "suspended: someone has suspended it", "plugin: the fleet could not serve it: plugin is not supported")

	// The message's own remedy is what it takes.
	_, remedy, _ := strings.Cut(result.Stderr, "add to its spec: ")
	remedy, _, _ = strings.Cut(remedy, "\n")
	generator(remedy)
	run("adopt", "application/generated").Expect(t, 0, "generated adopted")
	generator("template: {metadata: {labels: {" + applications.LabelInstanceID + ": staying}}}")
	run("release", "application/generated").Expect(t, 1, "the ApplicationSet set gives it to the fleet")
}

func TestTheDefaultProjectIsCreatedButNeverReset(t *testing.T) {
	t.Parallel()
	locked, empty := bed.Namespace(t), bed.Namespace(t)
	bed.Apply(t, locked, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {sourceRepos: [only]}}`)
	for namespace, want := range map[string]string{locked: "only", empty: "*"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			startFleet(t, namespace, "--controllers=application", "--argocd-namespace", namespace, "--default-project")
			bed.Kubectl(t, "wait", "-n", namespace, "--for=create", "appproject/default").OK(t)
			testbed.Equal(t, "sourceRepos", bed.Kubectl(t, "get", "-n", namespace, "appproject/default", "-o", "jsonpath={.spec.sourceRepos[*]}").OK(t), want)
		})
	}
}

// Package argocd_test checks Applications from outside: the command line, and the rest of Argo CD.
// Tests that need $FLOTILLA_ARGOCD or $FLOTILLA_ARGOCD_EXAMPLES skip without them.
package argocd_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

var bed testbed.Bed

func TestMain(m *testing.M) {
	if argocd.Binary() != "" {
		testbed.Isolate()
	}
	bed.Main(m, testbed.Options{
		Level: testbed.SimulatedNodes, Audit: true,
		Manifests: []string{argocd.ApplicationSetCRD}, Schemes: []func(*runtime.Scheme) error{v1alpha1.AddToScheme},
	})
}

type files = map[string]string

// patience allows for several Argo CDs on two cores.
const patience = 2 * time.Minute

// A site is a control namespace and a repository. Its Applications deploy to namespaces of their own.
type site struct {
	*gittest.Repo
	t       *testing.T
	control string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{Repo: gittest.New(t), t: t, control: bed.Namespace(t)}
	bed.Apply(t, s.control, apptest.Control(s.control))
	return s
}

func newArgoSite(t *testing.T) (*site, *argocd.Installation) {
	argocd.Need(t)
	s := newSite(t)
	return s, argocd.New(t, bed.Cluster, s.control)
}

func (s *site) fleetOptions(replicas int, args ...string) testbed.FleetOptions {
	return testbed.FleetOptions{Replicas: replicas, Args: append([]string{"--controllers=application", "--argocd-namespace=" + s.control}, args...)}
}

func (s *site) fleet(args ...string) *testbed.Fleet {
	return bed.NewFleet(s.t, s.fleetOptions(2, args...))
}

const automated = "syncPolicy: {automated: {prune: true, selfHeal: true}}"

// create makes an Application for the folder of its name, and returns its destination. spec adds YAML fields.
func (s *site) create(name, spec string) (namespace string) {
	s.t.Helper()
	namespace = bed.Namespace(s.t)
	bed.Apply(s.t, s.control, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %[1]s}, spec: {
		project: default, source: {repoURL: "%[2]s", path: %[1]s}, destination: {server: "https://kubernetes.default.svc", namespace: %[3]s}, %[4]s}}`,
		name, s.URL, namespace, spec))
	return namespace
}

func (s *site) patch(name, patch string) {
	s.t.Helper()
	app := &v1alpha1.Application{}
	app.Namespace, app.Name = s.control, name
	bed.Patch(s.t, app, patch)
}

func (s *site) await(name, what string, holds func(*v1alpha1.Application) bool) (app *v1alpha1.Application) {
	s.t.Helper()
	testbed.Within(s.t, patience, name+" to be "+what, func() error {
		app = &v1alpha1.Application{}
		if err := bed.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.control, Name: name}, app); err != nil || holds(app) {
			return err
		}
		operation := "none"
		if state := app.Status.OperationState; state != nil {
			operation = fmt.Sprint(state.Phase, " ", state.Message)
		}
		return fmt.Errorf("%s at %s, %s, operation %s, %v", app.Status.Sync.Status, app.Status.Sync.Revision, app.Status.Health.Status, operation, app.Status.Conditions)
	})
	return app
}

// refresh has whichever controller runs compare an Application afresh.
func (s *site) refresh(name string) *v1alpha1.Application {
	s.t.Helper()
	s.patch(name, fmt.Sprintf(`{"metadata": {"annotations": {%q: "hard"}}}`, v1alpha1.AnnotationRefresh))
	return s.await(name, "refreshed", func(app *v1alpha1.Application) bool { return app.Annotations[v1alpha1.AnnotationRefresh] == "" })
}

func synced(app *v1alpha1.Application, commit string) bool {
	state := app.Status.OperationState
	return app.Status.Sync.Status == v1alpha1.Synced && app.Status.Sync.Revision == commit &&
		app.Operation == nil && state != nil && state.Phase == v1alpha1.OperationSucceeded
}

// deployed waits until an Application is Synced and Healthy at a commit.
func (s *site) deployed(name, commit string) *v1alpha1.Application {
	s.t.Helper()
	return s.await(name, "deployed at "+commit, func(app *v1alpha1.Application) bool {
		return synced(app, commit) && app.Status.Health.Status == v1alpha1.HealthHealthy
	})
}

func writes(t *testing.T, keep func(testbed.Request) bool) []testbed.Request {
	t.Helper()
	found, err := bed.Audit(func(r testbed.Request) bool { return r.Wrote() && !strings.Contains(r.URI, "dryRun=") && keep(r) })
	testbed.Must(t, err)
	return found
}

// hunter2 is the value of every Secret here, with its base64 up to where a suffix could change it.
var hunter2 = []string{"hunter2", "aHVudGVy"}

// expect checks a command's exit code and words, and that it shows no Secret's value.
func expect(t *testing.T, result testbed.Result, code int, words ...string) {
	t.Helper()
	result.Expect(t, code)
	expectText(t, result.Stdout+result.Stderr, words...)
}

func expectText(t *testing.T, text string, words ...string) {
	t.Helper()
	squeezed := strings.Join(strings.Fields(text), " ")
	for _, word := range words {
		if !strings.Contains(squeezed, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
	for _, secret := range hunter2 {
		if strings.Contains(text, secret) {
			t.Errorf("a Secret's value is in:\n%s", text)
		}
	}
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

func secret(suffix string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2%s, same: hunter2}}", suffix)
}

// workload is a Deployment and its Service. The image's tag can say how simulated pods act.
func workload(tag string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:%s", resources: {limits: {cpu: 0.5}}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
`, tag)
}

func hook(phase, tag string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: %s, annotations: {argocd.argoproj.io/hook: %s}}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: job, image: "job:%s"}]}}
`, strings.ToLower(phase), phase, tag)
}

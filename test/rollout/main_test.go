// Package rollout tests the Rollout controller on a real control plane. The tests play the part of the analysis and
// experiment controllers, so that each verdict comes exactly when they say.
package rollout

import (
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/tolerant"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

var bed testbed.Bed

func TestMain(m *testing.M) {
	if argorollouts.Binary() != "" {
		testbed.Isolate()
	}
	routers, err := routercrds.Manifests()
	if err != nil {
		log.Fatal(err)
	}
	bed.Main(m, testbed.Options{
		Level: testbed.SimulatedNodes, Replicas: 3, Audit: true, Args: []string{"--controllers", "rollout"}, Manifests: routers,
		Schemes: []func(*runtime.Scheme) error{v1alpha1.AddToScheme},
	})
}

// app is a Rollout, whose pods have its name as their label app.
type app struct {
	t        *testing.T
	ns, name string
	// labels go on the Rollout. They and its template are in YAML's flow style.
	labels, podTemplate string
}

// newApp returns one named web, in a namespace of its own.
func newApp(t *testing.T) *app {
	t.Parallel()
	return &app{t: t, ns: bed.Namespace(t), name: "web", labels: "{}", podTemplate: podTemplate}
}

// named returns another app in the same namespace.
func (a *app) named(name string) *app {
	return &app{t: a.t, ns: a.ns, name: name, labels: a.labels, podTemplate: strings.Replace(podTemplate, "app: web", "app: "+name, 1)}
}

// ownFleet starts a fleet that serves the app in place of the package's.
func (a *app) ownFleet(replicas int, args ...string) *testbed.Fleet {
	a.labels = `{` + v1alpha1.LabelInstanceID + `: ` + a.ns + `}`
	return bed.NewFleet(a.t, testbed.FleetOptions{Replicas: replicas, Args: append(args, "--instance-id", a.ns, "--watch-namespaces", a.ns)})
}

const podTemplate = `{metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: web, image: "web:1"}]}}`

// apply takes the fields of the spec but for selector and template, in YAML's flow style.
func (a *app) apply(spec string, services ...string) {
	a.t.Helper()
	for _, name := range services {
		bed.Apply(a.t, a.ns, `{apiVersion: v1, kind: Service, metadata: {name: `+name+`}, spec: {clusterIP: None, selector: {app: `+a.name+`}, ports: [{port: 80}]}}`)
	}
	bed.Apply(a.t, a.ns, `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: `+a.name+`, labels: `+a.labels+`}
spec: {selector: {matchLabels: {app: `+a.name+`}}, template: `+a.podTemplate+`, `+spec+`}`)
}

func (a *app) deploy(spec string, services ...string) {
	a.t.Helper()
	a.apply(spec, services...)
	a.await("Healthy")
}

func (a *app) key(name string) client.ObjectKey { return client.ObjectKey{Namespace: a.ns, Name: name} }

func (a *app) get() *v1alpha1.Rollout {
	a.t.Helper()
	ro := &v1alpha1.Rollout{}
	testbed.Must(a.t, tolerant.Client(bed.Client).Get(a.t.Context(), a.key(a.name), ro))
	return ro
}

func (a *app) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: a.ns, Name: name}
}

func (a *app) patch(spec string) {
	a.t.Helper()
	testbed.Must(a.t, tolerant.Client(bed.Client).Patch(a.t.Context(), &v1alpha1.Rollout{ObjectMeta: a.meta(a.name)}, testbed.MergePatch(a.t, `{spec: {`+spec+`}}`)))
}

func (a *app) setImage(tag string) {
	a.t.Helper()
	a.patch(`template: {spec: {containers: [{name: web, image: "web:` + tag + `"}]}}`)
}

// command sends a status patch, as the command lines do.
func (a *app) command(status string) {
	a.t.Helper()
	bed.PatchStatus(a.t, &v1alpha1.Rollout{ObjectMeta: a.meta(a.name)}, `{status: {`+status+`}}`)
}

func (a *app) promote() { a.t.Helper(); a.command("pauseConditions: null") }

// expect waits for a description of the cluster to read as wanted.
func (a *app) expect(what, want string, describe func() string) {
	a.t.Helper()
	testbed.Eventually(a.t, what+" "+want, func() error {
		if err := testbed.Compare(what, describe(), want); err != nil {
			return fmt.Errorf("%w; %s; sizes %s", err, a.state(), a.sizes())
		}
		return nil
	})
}

func (a *app) state() string {
	ro := a.get()
	status := ro.Status
	if status.ObservedGeneration != fmt.Sprint(ro.Generation) || status.ControllerPause && len(status.PauseConditions) == 0 {
		return "not yet observed"
	}
	step := ""
	if status.CurrentStepIndex != nil {
		step = fmt.Sprintf(" at step %d", *status.CurrentStepIndex)
	}
	return fmt.Sprintf("%s%s: %s", status.Phase, step, status.Message)
}

// await waits for a state such as "Paused at step 1: CanaryPauseStep" that has all the given parts.
func (a *app) await(parts ...string) {
	a.t.Helper()
	testbed.Eventually(a.t, strings.Join(parts, ", "), func() error {
		if err := testbed.Contains(a.state(), parts...); err != nil {
			return fmt.Errorf("%w; sizes %s", err, a.sizes())
		}
		return nil
	})
}

// sets returns the ReplicaSets by the tag of their image.
func (a *app) sets() map[string]appsv1.ReplicaSet {
	a.t.Helper()
	var list appsv1.ReplicaSetList
	testbed.Must(a.t, bed.Client.List(a.t.Context(), &list, client.InNamespace(a.ns), client.HasLabels{v1alpha1.LabelPodTemplateHash}, client.MatchingLabels{"app": a.name}))
	sets := map[string]appsv1.ReplicaSet{}
	for _, rs := range list.Items {
		tag := strings.TrimPrefix(rs.Spec.Template.Spec.Containers[0].Image, "web:")
		if _, twin := sets[tag]; twin {
			tag += "+" + rs.Name
		}
		sets[tag] = rs
	}
	return sets
}

// sizes reads as "v1=3 v2=1".
func (a *app) sizes() string {
	var sizes []string
	for tag, rs := range a.sets() {
		sizes = append(sizes, fmt.Sprintf("v%s=%d", tag, *rs.Spec.Replicas))
	}
	slices.Sort(sizes)
	return strings.Join(sizes, " ")
}

func (a *app) expectSizes(want string) { a.t.Helper(); a.expect("sizes", want, a.sizes) }

// expectSelects waits for a Service to select the revision with an image tag, or none.
func (a *app) expectSelects(name, tag string) {
	a.t.Helper()
	a.expect("Service "+name+" selects", tag, func() string {
		var service corev1.Service
		testbed.Must(a.t, bed.Client.Get(a.t.Context(), a.key(name), &service))
		hash := service.Spec.Selector[v1alpha1.LabelPodTemplateHash]
		for tag, rs := range a.sets() {
			if rs.Labels[v1alpha1.LabelPodTemplateHash] == hash {
				return tag
			}
		}
		return hash
	})
}

func (a *app) pods() []corev1.Pod {
	a.t.Helper()
	var list corev1.PodList
	testbed.Must(a.t, bed.Client.List(a.t.Context(), &list, client.InNamespace(a.ns)))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

func (a *app) podNames() (names []string) {
	for _, pod := range a.pods() {
		names = append(names, pod.Name)
	}
	return names
}

// reasons lists those of the Rollout's Events, in order.
func (a *app) reasons() string {
	var reasons []string
	for _, event := range bed.Events(a.t, a.ns, client.MatchingFields{"involvedObject.kind": "Rollout"}) {
		reasons = append(reasons, strings.TrimPrefix(event.Reason, "Rollout"))
	}
	return strings.Join(reasons, " ")
}

// requests returns what the fleet has asked of the API server in the namespace.
func (a *app) requests() []testbed.Request {
	a.t.Helper()
	requests, err := bed.Audit(func(r testbed.Request) bool { return r.Namespace == a.ns && bed.Fleet.Replica(r.User) != nil })
	testbed.Must(a.t, err)
	return requests
}

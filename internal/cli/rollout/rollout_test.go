package rollout

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// parse lays YAML texts over each other.
func parse[T any](t *testing.T, texts ...string) *T {
	t.Helper()
	value := new(T)
	for _, text := range texts {
		must(t, yaml.UnmarshalStrict([]byte(text), value))
	}
	return value
}

const (
	canary = `
metadata: {name: web, namespace: shop, uid: ro, generation: 1, annotations: {rollout.argoproj.io/revision: "2"}}
spec: {replicas: 4, strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}, {analysis: {}}, {pause: {}}]}}}
status: {observedGeneration: "1", currentPodHash: new, stableRS: old, currentStepIndex: 1, phase: Progressing}`
	paused  = `status: {controllerPause: true, pauseConditions: [{reason: CanaryPauseStep}], phase: Paused}`
	aborted = `status: {abort: true, abortedAt: "2026-01-01T00:00:00Z", phase: Degraded}`
	held    = `spec: {paused: true}`
	done    = `status: {stableRS: new, currentStepIndex: 4, phase: Healthy}`
)

func TestPromotion(t *testing.T) {
	for _, c := range []struct {
		promotion promotion
		state     []string
		want      string
	}{
		{promotion{}, []string{paused}, "map[pauseConditions:<nil>]"},
		{promotion{}, nil, "map[currentStepIndex:2]"},
		{promotion{}, []string{held}, "map[]"},
		{promotion{}, []string{held, paused}, "map[pauseConditions:<nil>]"},
		{promotion{}, []string{paused, `status: {canary: {currentStepAnalysisRunStatus: {status: Inconclusive}}}`},
			"map[controllerPause:false currentStepIndex:2 pauseConditions:<nil>]"},
		{promotion{}, []string{`status: {pauseConditions: [{reason: InconclusiveExperiment}]}`}, "currentStepIndex:2"},
		{promotion{}, []string{aborted}, "the update is aborted"},
		{promotion{}, []string{done}, "nothing to promote"},
		{promotion{step: ptr.To[int32](3)}, []string{paused}, "it is at step 1/4 of revision 2 (new), not at step 3"},
		{promotion{full: true}, []string{aborted}, "map[promoteFull:true]"},
		{promotion{full: true}, []string{done}, "map[]"},
	} {
		status, _, err := c.promotion.decide(parse[v1alpha1.Rollout](t, append([]string{canary}, c.state...)...))
		got := fmt.Sprint(status)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v %v: got %s, want %s", c.promotion, c.state, got, c.want)
		}
	}
}

// racing returns a target whose Rollout changes to meanwhile just before the first write reaches it.
func racing(t *testing.T, ro *v1alpha1.Rollout, meanwhile string) target {
	scheme := runtime.NewScheme()
	must(t, v1alpha1.AddToScheme(scheme))
	race := func(ctx context.Context, c client.Client, sub string, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
		if meanwhile != "" {
			must(t, c.Get(ctx, client.ObjectKeyFromObject(ro), ro))
			must(t, yaml.UnmarshalStrict([]byte(meanwhile), ro))
			must(t, c.Status().Update(ctx, ro))
			meanwhile = ""
		}
		return c.SubResource(sub).Patch(ctx, obj, patch, opts...)
	}
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(ro).WithStatusSubresource(ro).
		WithInterceptorFuncs(interceptor.Funcs{SubResourcePatch: race}).Build()
	return target{kube.Target[*v1alpha1.Rollout]{Client: c, Key: client.ObjectKeyFromObject(ro), Out: &strings.Builder{}}}
}

func TestCommandsUnderARace(t *testing.T) {
	promoting := func(p promotion) change { return change{awaits: unseenCommand, place: p.place, write: p.write} }
	aborting := change{awaits: unseenSpec, place: revisionPlace, write: abort}
	for _, c := range []struct {
		name             string
		change           change
		state, meanwhile string
		want             string
	}{
		{"the counts change", promoting(promotion{}), paused, `status: {replicas: 5}`, "step 1, 0 pauses, abort false: <nil>"},
		{"the pause is recorded", promoting(promotion{}), ``, paused, "step 1, 0 pauses, abort false: <nil>"},
		{"the step ends", promoting(promotion{}), paused, `status: {currentStepIndex: 3}`, `step 3, 1 pauses, abort false: rollout "web" moved from step 1/4`},
		{"an analysis aborts", promoting(promotion{}), ``, aborted, "step 1, 0 pauses, abort true: rollout \"web\": the update is aborted"},
		{"the spec is unseen", promoting(promotion{full: true}), `metadata: {generation: 2}`, ``, "step 1, 0 pauses, abort false: timed out"},
		{"a promotion is unseen", promoting(promotion{}), `status: {controllerPause: true}`, ``, "step 1, 0 pauses, abort false: timed out"},
		{"an abort follows the steps", aborting, ``, `status: {currentStepIndex: 3}`, "step 3, 0 pauses, abort true: <nil>"},
		{"an abort spares a newer revision", aborting, ``, `status: {currentPodHash: newer}`, "step 1, 0 pauses, abort false: rollout \"web\" moved"},
	} {
		target := racing(t, parse[v1alpha1.Rollout](t, canary, c.state), c.meanwhile)
		_, result := c.change.apply(t.Context(), target, time.Millisecond)
		ro, err := target.Get(t.Context())
		must(t, err)
		got := fmt.Sprintf("step %d, %d pauses, abort %t: %v", *ro.Status.CurrentStepIndex, len(ro.Status.PauseConditions), ro.Status.Abort, result)
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestStatusExitCodes(t *testing.T) {
	for _, c := range []struct {
		options statusOptions
		state   []string
		want    int
	}{
		{statusOptions{}, []string{done}, 0},
		{statusOptions{}, []string{aborted}, kube.ExitDegraded},
		{statusOptions{}, []string{paused}, kube.ExitTimeout},
		{statusOptions{untilPaused: true}, []string{paused}, 0},
		{statusOptions{watch: true, timeout: time.Millisecond}, nil, kube.ExitTimeout},
		{statusOptions{}, []string{done, `metadata: {generation: 2}`}, kube.ExitTimeout},
		{statusOptions{}, []string{aborted, `status: {abort: false}`}, kube.ExitTimeout},
		{statusOptions{untilPaused: true}, []string{paused, `status: {pauseConditions: []}`}, kube.ExitTimeout},
	} {
		target := racing(t, parse[v1alpha1.Rollout](t, append([]string{canary}, c.state...)...), "")
		if err := c.options.run(t.Context(), target, nil); kube.ExitCode(err) != c.want {
			t.Errorf("%+v %v: got %v, want code %d", c.options, c.state, err, c.want)
		}
	}
}

func TestImages(t *testing.T) {
	pod := parse[corev1.PodSpec](t, `{initContainers: [{name: init, image: a}], containers: [{name: web, image: a}, {name: proxy, image: b}]}`)
	for args, want := range map[string]string{
		"web=c":       "map[/spec/containers/0/image:c]",
		"*=b web=a":   "map[/spec/initContainers/0/image:b]",
		"wbe=c":       `there is no container "wbe"; the containers are: init, web, proxy`,
		"web":         `"web" is not CONTAINER=IMAGE`,
		"web=a web=b": `container "web" is given twice`,
	} {
		wanted, err := parseImages(strings.Fields(args))
		var changes fields
		if err == nil {
			changes, err = wanted.changes(pod)
		}
		if got := fmt.Sprint(changes); err == nil && got != want || err != nil && err.Error() != want {
			t.Errorf("%s: got %s, %v; want %s", args, got, err, want)
		}
	}
}

func TestUndoTakesOutWhatTheControllerAdded(t *testing.T) {
	const own = `{topologyKey: zone, labelSelector: {matchExpressions: [{key: rollouts-pod-template-hash, operator: In, values: [mine]}]}}`
	got, err := usersTemplate(parse[appsv1.ReplicaSet](t, `
metadata: {annotations: {rollout.argoproj.io/ephemeral-metadata: '{"labels":{"role":"stable"}}'}}
spec:
  template:
    metadata: {labels: {app: web, role: stable, rollouts-pod-template-hash: old}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - `+own+`
          - labelSelector: {matchExpressions: [{key: rollouts-pod-template-hash, operator: In, values: [older]}]}
            namespaces: [shop]
            topologyKey: kubernetes.io/hostname`))
	must(t, err)
	want := `{metadata: {labels: {app: web}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [` + own + `]}}}}`
	if diff := cmp.Diff(parse[corev1.PodTemplateSpec](t, want), got); diff != "" {
		t.Error(diff)
	}
}

func TestUndoGivesBackTheTemplateAsItWasWritten(t *testing.T) {
	const written = `{"metadata":{"labels":{"role":"mine"}},"spec":{"containers":[{"name":"web"}]}}`
	got, err := usersTemplate(parse[appsv1.ReplicaSet](t, `
metadata: {annotations: {rollout.argoproj.io/ephemeral-metadata: '{"labels":{"role":"stable"}}', flotilla.dev/written-template: '`+written+`'}}
spec: {template: {metadata: {labels: {role: stable}}, spec: {dnsPolicy: ClusterFirst, containers: [{name: web}, {name: injected}]}}}`))
	must(t, err)
	if diff := cmp.Diff(parse[corev1.PodTemplateSpec](t, written), got); diff != "" {
		t.Error(diff)
	}
}

func TestDraw(t *testing.T) {
	const born = `metadata: {creationTimestamp: "2026-01-01T00:00:00Z"}`
	set := func(hash, revision, rest string) *appsv1.ReplicaSet {
		return parse[appsv1.ReplicaSet](t, born, rest, fmt.Sprintf(`{spec: {template: {spec: {containers: [{image: "web:%[2]s"}]}}}, metadata: {name: web-%[1]s, uid: %[1]s,
  labels: {rollouts-pod-template-hash: %[1]s}, annotations: {rollout.argoproj.io/revision: "%[2]s"}}}`, hash, revision))
	}
	h := hierarchy{
		rollout:     parse[v1alpha1.Rollout](t, canary, born),
		phase:       phase{"Paused", "two\nlines"},
		replicaSets: []*appsv1.ReplicaSet{set("new", "2", ``), set("old", "1", `spec: {replicas: 0}`)},
		pods: []*corev1.Pod{parse[corev1.Pod](t, born, `{metadata: {name: web-new-x, ownerReferences: [{uid: new, controller: true}]}, spec: {containers: [{}]},
  status: {phase: Running, containerStatuses: [{restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]}}`)},
		runs: []*v1alpha1.AnalysisRun{parse[v1alpha1.AnalysisRun](t, born, `{metadata: {name: web-new-2, labels: {rollouts-pod-template-hash: new}},
  status: {phase: Running, metricResults: [{name: errors, phase: Running, successful: 2, measurements: [{value: "[0.01]"}]}]}}`)},
	}
	want := `Name:       web
Namespace:  shop
Status:     Paused - two lines
Strategy:   Canary
Step:       1/4
Weight:     25
Replicas:   4 desired, 0 current, 0 updated, 0 ready, 0 available

NAME                KIND         STATUS            AGE  INFO
web                 Rollout      Paused            90s
├─ revision 2                                           web:2
│  ├─ web-new       ReplicaSet   Progressing       90s  canary
│  │  └─ web-new-x  Pod          CrashLoopBackOff  90s  0/1 ready, 3 restarts
│  └─ web-new-2     AnalysisRun  Running           90s
│     └─ errors     Metric       Running                2 successful, last: [0.01]
└─ revision 1                                           web:1
   └─ web-old       ReplicaSet   ScaledDown        90s  stable
`
	if diff := cmp.Diff(want, h.draw(h.rollout.CreationTimestamp.Add(90*time.Second))); diff != "" {
		t.Error(diff)
	}
}

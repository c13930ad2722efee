package decide

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

type tester interface {
	Fatalf(string, ...any)
}

// A world plays the API server, and the controllers of the children.
type world struct {
	t tester
	Observed
	now     time.Time
	plan    plan.Plan[Status]
	created []string
}

const pods = `selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, ports: [{containerPort: 80}, {containerPort: 81}]}]}}`

// newWorld takes the fields of the spec, where A is a template, and CHECK and NEEDED are analyses.
func newWorld(t tester, spec string, gates bool) *world {
	experiment := &v1alpha1.Experiment{ObjectMeta: metav1.ObjectMeta{Name: "test", UID: "1"}}
	spec = strings.NewReplacer("[A", "[{name: a, service: {}, "+pods+"}", "PODS", pods,
		"CHECK", "{name: check, templateName: t}", "NEEDED", "{name: needed, templateName: t, requiredForCompletion: true}").Replace(spec)
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &experiment.Spec); err != nil {
		t.Fatalf("%v", err)
	}
	if gates {
		experiment.OwnerReferences = []metav1.OwnerReference{{Kind: "Rollout", Controller: new(true)}}
	}
	run := v1alpha1.AnalysisRunSpec{Metrics: []v1alpha1.Metric{{Name: "m", Provider: v1alpha1.MetricProvider{Web: &v1alpha1.WebMetric{}}}}}
	return &world{t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Observed: Observed{
		Experiment: experiment, Specs: map[string]v1alpha1.AnalysisRunSpec{"check": run, "needed": run},
	}}
}

func store[T client.Object](objects []T, old, changed client.Object) []T {
	if from, ok := old.(T); ok {
		objects = slices.DeleteFunc(slices.Clone(objects), func(o T) bool { return o.GetName() == from.GetName() })
	}
	if to, ok := changed.(T); ok {
		objects = append(objects, to)
	}
	return objects
}

// reconcile carries out a plan's first writes, as far as a replica might get before it dies, and reports whether there were any.
func (w *world) reconcile(writes int) bool {
	w.plan = Decide(w.Observed, w.now)
	stages := map[bool][]plan.Change{}
	for _, action := range w.plan.Actions {
		if action.Change != nil {
			stages[action.BeforeStatus] = append(stages[action.BeforeStatus], action.Change)
		}
	}
	changed := len(stages) > 0 || !reflect.DeepEqual(w.Experiment.Status, *w.plan.Status)
	changes := slices.Concat(stages[true], []plan.Change{nil}, stages[false])
	for _, change := range changes[:min(writes, len(changes))] {
		var from, to client.Object
		switch change := change.(type) {
		case nil:
			w.Experiment.Status = *w.plan.Status
		case plan.Create:
			to = change.Object
			if _, service := to.(*corev1.Service); !service {
				w.created = append(w.created, to.GetName())
			}
		case plan.Patch:
			from, to = change.From, change.To
		case plan.Delete:
			from = change.Object
		default:
			w.t.Fatalf("no way to %s", change)
		}
		w.ReplicaSets, w.Runs, w.Services = store(w.ReplicaSets, from, to), store(w.Runs, from, to), store(w.Services, from, to)
	}
	if !w.plan.Status.Phase.Completed() && w.plan.Waiting.Message == "" {
		w.t.Fatalf("it does not say what it waits for: %+v", w.plan)
	}
	return changed
}

func (w *world) settle() {
	for rounds := 0; w.reconcile(100); rounds++ {
		if rounds > 10 {
			w.t.Fatalf("it does not settle: %+v", w.plan)
		}
	}
}

// happen takes "up", "down", "terminate", a duration, or "ANALYSIS=PHASE", where the phase Running comes with a successful measurement.
func (w *world) happen(event string) {
	name, phase, _ := strings.Cut(event, "=")
	if run := named[*v1alpha1.AnalysisRun](w.Runs, "test-"+name); run != nil && !run.Status.Phase.Completed() {
		run.Status = v1alpha1.AnalysisRunStatus{
			Phase: v1alpha1.AnalysisPhase(phase), StartedAt: &metav1.Time{Time: w.now},
			MetricResults: []v1alpha1.MetricResult{{Name: "m", Phase: v1alpha1.AnalysisPhaseSuccessful, Successful: 1}},
		}
	}
	for _, rs := range w.ReplicaSets {
		switch event {
		case "up":
			rs.Status = appsv1.ReplicaSetStatus{Replicas: size(rs), ReadyReplicas: size(rs), AvailableReplicas: size(rs)}
		case "down":
			rs.Status = appsv1.ReplicaSetStatus{Replicas: size(rs)}
		}
	}
	wait, _ := time.ParseDuration(event)
	w.now, w.Experiment.Spec.Terminate = w.now.Add(wait), w.Experiment.Spec.Terminate || event == "terminate"
}

func TestPhases(t *testing.T) {
	for _, c := range []struct{ spec, events, alone, gating string }{
		{"duration: 1m", "5m", "Pending", "Pending"},
		{"duration: 1m", "5m up 59s", "Running", "Running"},
		{"duration: 1m", "5m up 60s", "Successful", "Successful"},
		{"duration: 1m", "up down 2m", "Pending", "Pending"},
		{"duration: 1m", "up down 11m", "Failed", "Failed"},
		{"progressDeadlineSeconds: 30", "31s", "Failed", "Failed"},
		{"analyses: []", "up 1000h", "Running", "Running"},
		{"analyses: []", "up terminate", "Successful", "Successful"},
		{"analyses: []", "terminate", "Inconclusive", "Inconclusive"},
		{"analyses: []", "up down terminate", "Inconclusive", "Inconclusive"},
		{"duration: 1m", "up 10s down 2m up 49s", "Running", "Running"},
		{"duration: 1m", "up 10s down 2m up 50s", "Successful", "Successful"},
		{"analyses: [NEEDED]", "up down needed=Successful", "Inconclusive", "Inconclusive"},
		{"analyses: [CHECK]", "up terminate", "Successful", "Inconclusive"},
		{"analyses: [CHECK]", "up check=Successful", "Running", "Running"},
		{"analyses: [CHECK]", "up check=Failed", "Failed", "Failed"},
		{"analyses: [CHECK]", "up check=Inconclusive", "Inconclusive", "Inconclusive"},
		{"analyses: [CHECK], duration: 1m", "up check=Running 1m", "Successful", "Successful"},
		{"analyses: [CHECK], duration: 1m", "up 1m", "Successful", "Running"},
		{"analyses: [CHECK], duration: 1m", "up 1m check=Running", "Successful", "Running"},
		{"analyses: [CHECK], duration: 1m", "up 1m check=Running 1m", "Successful", "Successful"},
		{"analyses: [CHECK], duration: 1m", "up 11m", "Successful", "Inconclusive"},
		{"analyses: [NEEDED], duration: 1m", "up needed=Running 1h", "Running", "Running"},
		{"analyses: [NEEDED], duration: 1h", "up needed=Successful", "Successful", "Successful"},
		{"analyses: [NEEDED, CHECK]", "up check=Error needed=Successful", "Error", "Error"},
		{"analyses: [CHECK, CHECK]", "up", "", "Error"},
		{"duration: soon", "terminate", "Error", "Error"},
	} {
		for gates, want := range map[bool]string{false: c.alone, true: c.gating} {
			w := newWorld(t, "templates: [A], "+c.spec, gates)
			w.settle()
			for event := range strings.FieldsSeq(c.events) {
				w.happen(event)
				w.settle()
			}
			if status := w.Experiment.Status; string(status.Phase) != want {
				t.Errorf("%s after %s, gating %t: %s: %s", c.spec, c.events, gates, status.Phase, status.Message)
			}
		}
	}
}

func TestPodsAndServicesOutliveTheDelay(t *testing.T) {
	w := newWorld(t, "templates: [A], duration: 1m", false)
	for _, step := range []struct {
		event string
		left  int
		again int
	}{{"", 1, 601}, {"up", 1, 60}, {"60s", 1, 30}, {"29s", 1, 1}, {"1s", 0, 0}} {
		w.happen(step.event)
		if w.settle(); int(size(w.ReplicaSets[0])) != step.left || len(w.Services) != step.left || w.plan.Again != time.Duration(step.again)*time.Second {
			t.Fatalf("%+v: %d pods, %d Services, again in %s", step, size(w.ReplicaSets[0]), len(w.Services), w.plan.Again)
		}
		if step.left > 0 && w.Services[0].Spec.Ports[1].Name != "tcp-81" {
			t.Errorf("one of several ports has no name: %+v", w.Services[0].Spec.Ports)
		}
	}
}

func TestForeignObjectsAreLeftAlone(t *testing.T) {
	w := newWorld(t, "templates: [A], analyses: [CHECK]", false)
	w.Namesakes = []client.Object{&v1alpha1.AnalysisRun{ObjectMeta: metav1.ObjectMeta{Name: "test-check"}}, &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: "test-a"}}}
	w.settle()
	w.happen("up")
	if w.settle(); !slices.Equal(w.created, []string{"test-a-1", "test-check.1"}) {
		t.Errorf("created %v", w.created)
	}

	w = newWorld(t, "templates: [A]", false)
	w.Services = []*corev1.Service{{ObjectMeta: metav1.ObjectMeta{Name: "test-a"}}}
	if w.settle(); w.Experiment.Status.Phase != v1alpha1.AnalysisPhaseError || len(w.Services) != 1 || w.Experiment.Status.TemplateStatuses[0].ServiceName != "" {
		t.Errorf("%d Services, and %+v", len(w.Services), w.Experiment.Status)
	}
}

func TestACreationThatKeepsFailingDelaysNoDeadline(t *testing.T) {
	w := newWorld(t, "templates: [A], analyses: [CHECK], duration: 1m", false)
	w.settle()
	w.happen("up")
	w.reconcile(100)
	w.AddOutcomes(plan.Outcomes{{Change: plan.Create{Object: &v1alpha1.AnalysisRun{}}, Err: errors.New("the webhook is down")}})
	if p := Decide(w.Observed, w.now); p.Err == nil || p.Again != time.Minute || len(p.Actions) > 0 || p.Status != nil {
		t.Errorf("%+v", p)
	}
}

package decide

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a cluster with one Rollout, in which nothing happens unless a test makes it.
type world struct {
	t           failer
	now         time.Time
	ro          *v1alpha1.Rollout
	sets        []*appsv1.ReplicaSet
	runs        []*v1alpha1.AnalysisRun
	experiments []*v1alpha1.Experiment
	services    map[string]*corev1.Service
	pods        []corev1.Pod
	route       traffic.Split
	workload    *appsv1.Deployment
	fault       *Fault
	tried       plan.Outcomes

	// stuck has the images whose pods never become available.
	stuck        map[string]bool
	reasons      []string
	statusWrites int
	// check is run after every action.
	check func()
}

// newWorld takes the spec, but for selector and template, in YAML's flow style. Revision 1 is healthy when it returns.
func newWorld(t failer, spec string) *world {
	t.Helper()
	w := undeployed(t, spec)
	w.expect("Healthy")
	w.reasons, w.statusWrites = nil, 0
	return w
}

// undeployed has a Rollout that was never reconciled.
func undeployed(t failer, spec string) *world {
	t.Helper()
	w := &world{
		t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), services: map[string]*corev1.Service{}, stuck: map[string]bool{},
		ro: &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop", Annotations: map[string]string{}}}, check: func() {},
	}
	w.edit(`selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{image: v1}]}}, ` + spec)
	for _, ref := range rolloutspec.Services(w.ro) {
		w.services[ref.Name] = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Spec: corev1.ServiceSpec{Selector: map[string]string{}}}
	}
	return w
}

func (w *world) edit(spec string) {
	w.t.Helper()
	w.ro = w.ro.DeepCopy()
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &w.ro.Spec); err != nil {
		w.t.Fatalf("%v", err)
	}
	w.ro.Generation++
}

func (w *world) release(image string) {
	w.edit(`template: {spec: {containers: [{image: ` + image + `}]}}`)
}

// promote does what `kubectl argo rollouts promote` does to a paused Rollout.
func (w *world) promote() { w.ro.Status.PauseConditions = nil }

func (w *world) decide() Plan {
	w.t.Helper()
	observe := func() Observed {
		o := Observed{Rollout: w.ro.DeepCopy(), Resolved: rolloutspec.Resolved{Services: map[string]*corev1.Service{}}, Pods: w.pods, Fault: w.fault, Tried: w.tried}
		o.Templates = analysisrun.TemplateSet{{Namespace: "shop", Name: "check"}: {Metrics: []v1alpha1.Metric{
			{Name: "up", Interval: "10s", Provider: v1alpha1.MetricProvider{Web: &v1alpha1.WebMetric{URL: "http://web"}}},
		}}}
		if w.workload != nil {
			o.Workload = &rolloutspec.Workload{Deployment: w.workload.DeepCopy()}
		}
		o.Hashes = revision.Hash(&w.ro.Spec.Template, nil)
		for _, rs := range w.sets {
			o.ReplicaSets = append(o.ReplicaSets, rs.DeepCopy())
			if hashOf(rs) == o.Hashes.Label {
				o.Current = o.ReplicaSets[len(o.ReplicaSets)-1]
			}
		}
		for _, run := range w.runs {
			o.Runs = append(o.Runs, run.DeepCopy())
		}
		for _, experiment := range w.experiments {
			o.Experiments = append(o.Experiments, experiment.DeepCopy())
		}
		for name, service := range w.services {
			o.Services[name] = service.DeepCopy()
		}
		return o
	}
	observed := observe()
	p := decideWithRoutes(observed, &router{split: w.route}, w.now)
	if !reflect.DeepEqual(observed, observe()) {
		w.t.Fatalf("Decide changed what it was given")
	}
	for _, action := range p.Actions {
		if action.Change != nil && action.Reason == "" {
			w.t.Fatalf("there is no reason to %s", action.Change)
		}
	}
	if p.Status != nil && p.Status.Phase != v1alpha1.RolloutPhaseHealthy && p.Waiting.Reason == "" && p.Status.Phase != "" && len(p.Actions) == 0 {
		w.t.Fatalf("it does not say what it waits for: %s", w)
	}
	return p
}

// router stands in for the route objects, of which these tests see only the split.
type router struct{ split traffic.Split }

type (
	setSplit     traffic.Split
	releaseRoute traffic.Ref
)

func (setSplit) String() string     { return "route" }
func (releaseRoute) String() string { return "release a route" }

func (r *router) Apply(split traffic.Split) (actions plan.Actions, _ error) {
	if !slices.ContainsFunc(split.Steps, func(s v1alpha1.CanaryStep) bool { return s.SetHeaderRoute != nil }) {
		split.Steps = nil // no other step changes a route
	}
	if !reflect.DeepEqual(r.split, split) {
		actions.Before(setSplit(split), "it differs")
	}
	r.split = split
	return actions, nil
}

func (*router) Release(ref traffic.Ref) (actions plan.Actions, _ error) {
	actions.Before(releaseRoute(ref), "it was dropped")
	return actions, nil
}

// weights is the routers' split, as a status would record it.
func (w *world) weights() *v1alpha1.TrafficWeights {
	canary := w.ro.Spec.Strategy.Canary
	weights := &v1alpha1.TrafficWeights{
		Canary:     v1alpha1.WeightDestination{Weight: w.route.Weight, ServiceName: canary.CanaryService, PodTemplateHash: w.route.CanaryHash},
		Stable:     v1alpha1.WeightDestination{Weight: 100 - w.route.Weight, ServiceName: canary.StableService, PodTemplateHash: w.route.StableHash},
		Additional: w.route.Experiments,
	}
	for _, side := range weights.Additional {
		weights.Stable.Weight -= side.Weight
	}
	return weights
}

// reconcile carries out a plan, or dies after so many of its writes. It reports whether anything changed.
func (w *world) reconcile(writes int) bool {
	w.t.Helper()
	p, changed := w.decide(), false
	for _, early := range []bool{true, false} {
		for _, step := range p.Actions {
			if step.Change != nil && step.BeforeStatus == early {
				if writes--; writes < 0 {
					return true
				}
				changed = true
				w.do(step.Change)
				w.check()
			}
		}
		if early && !reflect.DeepEqual(w.ro.Status, p.Status.RolloutStatus) {
			if writes--; writes < 0 {
				return true
			}
			w.ro.Status, changed = p.Status.RolloutStatus, true
			w.statusWrites++
		}
	}
	var told []plan.Event
	for _, step := range p.Actions {
		if step.Event.Reason != "" {
			told = append(told, step.Event)
		}
	}
	for _, event := range CondenseEvents(told) {
		w.reasons = append(w.reasons, strings.TrimPrefix(event.Reason, "Rollout"))
	}
	return changed
}

const unlimited = 1000

func (w *world) do(change plan.Change) {
	born := func(object metav1.Object) {
		object.SetUID(types.UID(object.GetName()))
		object.SetGeneration(1)
		object.SetCreationTimestamp(metav1.NewTime(w.now))
	}
	switch a := change.(type) {
	case plan.Create:
		switch born(a.Object); object := a.Object.(type) {
		case *appsv1.ReplicaSet:
			w.sets = append(w.sets, object.DeepCopy())
		case *v1alpha1.AnalysisRun:
			if named(w.runs, object.Name) != nil {
				w.t.Fatalf("%s was created twice", object.Name)
			}
			w.runs = append(w.runs, object)
		case *v1alpha1.Experiment:
			w.experiments = append(w.experiments, object)
		}
	case UpdateReplicaSet:
		rs := named(w.sets, a.To.Name)
		if *rs = *a.To.DeepCopy(); !reflect.DeepEqual(a.From.Spec, a.To.Spec) {
			rs.Generation++
		}
	case plan.Annotate:
		for key, value := range a {
			w.ro.Annotations[key] = value
		}
	case SwitchService:
		w.services[a.Service.Name].Spec.Selector[v1alpha1.LabelPodTemplateHash] = a.Hash
	case setSplit:
		w.route = traffic.Split(a)
	case plan.Patch:
		w.workload, _ = a.To.(*appsv1.Deployment)
	case Terminate:
		if run := named(w.runs, a.Object.GetName()); run != nil {
			run.Spec.Terminate, run.Status.Phase = true, v1alpha1.AnalysisPhaseSuccessful
		} else {
			named(w.experiments, a.Object.GetName()).Spec.Terminate = true
		}
	case plan.Delete:
		w.sets = slices.DeleteFunc(w.sets, func(rs *appsv1.ReplicaSet) bool { return rs.Name == a.Object.GetName() })
		w.runs = slices.DeleteFunc(w.runs, func(run *v1alpha1.AnalysisRun) bool { return run.Name == a.Object.GetName() })
	}
}

// report plays the ReplicaSet controller, with up to so many more pods becoming available.
func (w *world) report(rs *appsv1.ReplicaSet, more int32) (changed bool) {
	if w.stuck[imageOf(rs)] {
		more = min(more, 0)
	}
	available := max(min(rs.Status.AvailableReplicas+more, *rs.Spec.Replicas), 0)
	before := rs.Status
	rs.Status = appsv1.ReplicaSetStatus{ObservedGeneration: rs.Generation, Replicas: *rs.Spec.Replicas, ReadyReplicas: available, AvailableReplicas: available, Conditions: before.Conditions}
	return !reflect.DeepEqual(before, rs.Status)
}

// settle runs the controllers until nothing changes. The Rollout is reconciled after every single change.
func (w *world) settle() {
	w.t.Helper()
	for range 2000 {
		if !w.reconcile(unlimited) && !slices.ContainsFunc(w.sets, func(rs *appsv1.ReplicaSet) bool { return w.report(rs, unlimited) }) {
			return
		}
	}
	w.t.Fatalf("it never settles: %s", w)
}

func (w *world) wait(d time.Duration) { w.t.Helper(); w.now = w.now.Add(d); w.settle() }

// judge gives the run that is under way in a role its phase.
func (w *world) judge(role string, phase v1alpha1.AnalysisPhase) {
	for _, run := range w.runs {
		if run.Labels[v1alpha1.LabelRolloutType] == role && !run.Status.Phase.Completed() {
			run.Status.Phase = phase
			run.Status.StartedAt = cmp.Or(run.Status.StartedAt, new(metav1.NewTime(w.now)))
		}
	}
}

// measure gives the newest run a measurement. It keeps the last two.
func (w *world) measure(phase v1alpha1.AnalysisPhase) {
	run, now := w.runs[len(w.runs)-1], new(metav1.NewTime(w.now))
	if run.Status.MetricResults == nil {
		run.Status.MetricResults = []v1alpha1.MetricResult{{Name: "up"}}
	}
	result := &run.Status.MetricResults[0]
	result.Measurements = append(result.Measurements[max(len(result.Measurements)-1, 0):], v1alpha1.Measurement{Phase: phase, StartedAt: now, FinishedAt: now})
	switch phase {
	case v1alpha1.AnalysisPhaseError:
		result.Error++
	case v1alpha1.AnalysisPhaseSuccessful:
		result.Count, result.Successful = result.Count+1, result.Successful+1
	default:
		result.Count++
	}
}

func (w *world) hasAbortedPods() bool {
	return slices.ContainsFunc(w.sets, func(rs *appsv1.ReplicaSet) bool {
		return *rs.Spec.Replicas > 0 && (rs.Annotations[annotationAborted] != "" || w.ro.Status.Abort && hashOf(rs) == w.ro.Status.CurrentPodHash)
	})
}

func (w *world) set(image string) *appsv1.ReplicaSet {
	return w.sets[slices.IndexFunc(w.sets, func(rs *appsv1.ReplicaSet) bool { return imageOf(rs) == image })]
}

func (w *world) byHash(hash string) *appsv1.ReplicaSet {
	if i := slices.IndexFunc(w.sets, func(rs *appsv1.ReplicaSet) bool { return hashOf(rs) == hash }); i >= 0 {
		return w.sets[i]
	}
	return nil
}

func (w *world) selected(service string) *appsv1.ReplicaSet {
	return w.byHash(w.services[service].Spec.Selector[v1alpha1.LabelPodTemplateHash])
}

func hashOf(rs *appsv1.ReplicaSet) string  { return rs.Labels[v1alpha1.LabelPodTemplateHash] }
func imageOf(rs *appsv1.ReplicaSet) string { return rs.Spec.Template.Spec.Containers[0].Image }
func servingOf(rs *appsv1.ReplicaSet) int32 {
	return min(*rs.Spec.Replicas, rs.Status.AvailableReplicas)
}

// String reads as "Paused step=1 v1=3 v2=1 weight=25 canary->v2".
func (w *world) String() string {
	words := []string{string(w.ro.Status.Phase)}
	if i := w.ro.Status.CurrentStepIndex; i != nil {
		words = append(words, fmt.Sprint("step=", *i))
	}
	for _, rs := range w.sets {
		words = append(words, fmt.Sprint(imageOf(rs), "=", *rs.Spec.Replicas))
	}
	words = append(words, fmt.Sprint("weight=", w.route.Weight), fmt.Sprint("runs=", len(w.runs)))
	for name := range w.services {
		if rs := w.selected(name); rs != nil {
			words = append(words, name+"->"+imageOf(rs))
		}
	}
	return strings.Join(append(words, w.ro.Status.Message), " ")
}

// expect settles the world and wants each of the words in its description.
func (w *world) expect(words string) {
	w.t.Helper()
	w.settle()
	for word := range strings.FieldsSeq(words) {
		if !slices.Contains(strings.Fields(w.String()), word) {
			w.t.Fatalf("want %s, got %s", words, w)
		}
	}
}

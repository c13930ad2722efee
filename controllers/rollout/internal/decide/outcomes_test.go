package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func changesOf(p Plan) (changes []string) {
	for _, action := range p.Actions {
		if action.Change != nil {
			changes = append(changes, action.Change.String())
		}
	}
	return changes
}

// created returns the object of a kind that a plan creates, or nil.
func created[T client.Object](p Plan) (object T) {
	for _, action := range p.Actions {
		create, _ := action.Change.(plan.Create)
		if found, ok := create.Object.(T); ok {
			return found
		}
	}
	return object
}

func TestDefaultsAndAdoptionsComeFirst(t *testing.T) {
	w := undeployed(t, "strategy: {canary: {}}")
	if p := w.decide(); !slices.Equal(changesOf(p), []string{"patch Rollout web"}) || !p.Repeat || p.Status != nil {
		t.Errorf("without replicas: %+v", p)
	}
	w.edit("replicas: 1")
	orphan := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: "web-old"}}
	if p := Decide(Observed{Rollout: w.ro, Orphans: []*appsv1.ReplicaSet{orphan}}, w.now); !slices.Equal(changesOf(p), []string{"adopt ReplicaSet web-old"}) || !p.Repeat || p.Status != nil {
		t.Errorf("with an orphan: %+v", p)
	}
}

func TestAReplicaSetThatCannotBeCreated(t *testing.T) {
	w := newWorld(t, "replicas: 2, strategy: {canary: {"+routed+", "+halfAndPause+"}}")
	w.edit("replicas: 4")
	w.release("v2")
	wanted, exists := created[*appsv1.ReplicaSet](w.decide()), errors.New("it exists")
	for name, c := range map[string]struct {
		err      error
		collides bool
	}{
		"another's name":         {plan.NameTaken{Existing: &appsv1.ReplicaSet{}, Cause: exists}, true},
		"one that is not cached": {plan.NameTaken{Existing: wanted, Cause: exists}, false},
		"one that is going":      {plan.NameTaken{Existing: &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}, Cause: exists}, false},
		"a server's error":       {apierrors.NewInternalError(exists), false},
	} {
		w.tried = plan.Outcomes{{Change: plan.Create{Object: wanted}, Err: c.err}}
		p, grows := w.decide(), []string{fmt.Sprintf("scale ReplicaSet %s from 2 to 4", w.set("v1").Name)}
		if c.collides && (p.Status == nil || *p.Status.CollisionCount != 1 || p.Status.CurrentPodHash != w.ro.Status.CurrentPodHash || len(p.Actions) > 0) ||
			!c.collides && (p.Status != nil || p.Err == nil || !slices.Equal(changesOf(p), grows)) {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestARunThatCannotBeCreated(t *testing.T) {
	w := newWorld(t, "replicas: 1, strategy: {canary: {steps: [{analysis: "+analysis+"}]}}")
	w.release("v2")
	first := created[*v1alpha1.AnalysisRun](w.decide())
	w.reconcile(unlimited)
	w.runs = nil

	w.tried = plan.Outcomes{{Change: plan.Create{Object: first}, Err: plan.NameTaken{Existing: first, Cause: errors.New("it exists")}}}
	if p := w.decide(); created[*v1alpha1.AnalysisRun](p).Name != first.Name+".1" || p.Status.Canary.CurrentStepAnalysisRunStatus.Name != first.Name+".1" {
		t.Errorf("after a name that is taken: %+v", p)
	}
	w.tried[0].Err = apierrors.NewBadRequest("no")
	if p := w.decide(); created[*v1alpha1.AnalysisRun](p) != nil || p.Err == nil || p.Status.Canary.CurrentStepAnalysisRunStatus.Name != first.Name {
		t.Errorf("after a refusal: %+v", p)
	}
}

func TestArgumentsReadTheRolloutAsThePlanLeavesIt(t *testing.T) {
	field := func(path string) string { return `{name: a, valueFrom: {fieldRef: {fieldPath: "` + path + `"}}}` }
	start := func(args string) Plan {
		w := newWorld(t, "replicas: 1, strategy: {canary: {steps: [{experiment: {analyses: [{name: e, templateName: check, args: ["+args+"]}]}}]}}")
		w.release("v2")
		return w.decide()
	}
	p := start(field("metadata.annotations['rollout.argoproj.io/revision']") + ", " + field("status.currentPodHash"))
	if args := created[*v1alpha1.Experiment](p).Spec.Analyses[0].Args; *args[0].Value != "2" || *args[1].Value != p.Status.CurrentPodHash {
		t.Errorf("the arguments are %s and %s", *args[0].Value, *args[1].Value)
	}
	p = start(field("spec.nothing"))
	if warned := slices.ContainsFunc(p.Actions, func(a plan.Action) bool { return a.Event.Reason == "ExperimentCreateError" }); !warned || p.Err == nil || created[*v1alpha1.Experiment](p) != nil {
		t.Errorf("with an argument that has no value: %+v", p)
	}
}

type brokenRouter struct{}

func (brokenRouter) Apply(traffic.Split) (plan.Actions, error) { return nil, errors.New("refused") }
func (brokenRouter) Release(traffic.Ref) (plan.Actions, error) { return nil, errors.New("refused") }

func TestOnlyAnAbortGoesOnWithoutItsRoutes(t *testing.T) {
	for _, abort := range []bool{false, true} {
		w := newWorld(t, "replicas: 4, strategy: {canary: {"+routed+", "+halfAndPause+"}}")
		w.release("v2")
		w.expect("Paused weight=50")
		w.ro.Status.Abort = abort
		p := decideWithRoutes(Observed{
			Rollout: w.ro, Hashes: revision.Hash(&w.ro.Spec.Template, nil), ReplicaSets: w.sets, Current: w.set("v2"),
			Resolved: rolloutspec.Resolved{Services: w.services}, Routes: traffic.Routes{Dropped: []traffic.Ref{{Kind: "VirtualService"}}},
		}, brokenRouter{}, w.now)
		if stops := slices.ContainsFunc(p.Actions, func(a plan.Action) bool {
			_, fails := a.Change.(traffic.Failure)
			return fails && a.OnFailure == plan.Stop
		}); stops == abort {
			t.Errorf("with abort %t: %+v", abort, p.Actions)
		}
	}
}

func TestWhatARolloutWaitsFor(t *testing.T) {
	for steps, want := range map[string]string{
		"{pause: {}}":                  "CanaryPauseStep: a promotion",
		"{pause: {duration: 1h}}":      "CanaryPauseStep: the pause to run its time",
		"{analysis: " + analysis + "}": "AnalysisRunning: AnalysisRun web-",
		"{experiment: {}}":             "ExperimentRunning: the verdict of Experiment web-",
		"{setWeight: 50}":              "ScaleDownDelay: ",
	} {
		w := newWorld(t, "replicas: 2, strategy: {canary: {"+routed+", steps: ["+steps+"]}}")
		w.release("v2")
		w.settle()
		if wait := w.decide().Waiting; !strings.HasPrefix(wait.Reason+": "+wait.Message, want) {
			t.Errorf("at %s it waits for %+v, want %s", steps, wait, want)
		}
	}
}

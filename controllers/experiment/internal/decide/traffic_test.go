package decide

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// askForTraffic makes the Experiment the step of a Rollout that gives template a a weight.
func (w *world) askForTraffic() {
	w.Rollout = &v1alpha1.Rollout{}
	w.Rollout.Spec.Strategy.Canary = &v1alpha1.CanaryStrategy{Steps: []v1alpha1.CanaryStep{{
		Experiment: &v1alpha1.RolloutExperimentStep{Templates: []v1alpha1.RolloutExperimentTemplate{{Name: "a", Weight: new(int32(5))}}},
	}}}
	w.Rollout.Status.Canary.CurrentExperiment = w.Experiment.Name
}

// route takes "routed", "unverified" or "unrouted", and ignores other events.
func (w *world) route(event string) {
	switch event {
	case "routed", "unverified":
		w.Rollout.Status.Canary.Weights = &v1alpha1.TrafficWeights{
			Verified: new(event == "routed"), Additional: []v1alpha1.WeightDestination{{ServiceName: "test-a", Weight: 5}},
		}
	case "unrouted":
		w.Rollout.Status.Canary.Weights = &v1alpha1.TrafficWeights{}
	}
}

func TestAnExperimentNeedsTheTrafficThatItAskedFor(t *testing.T) {
	for _, c := range []struct{ spec, events, want string }{
		{"duration: 1m", "up 5m", "Running"},
		{"duration: 1m", "up 11m", "Failed"},
		{"duration: 1m", "up unverified 11m", "Failed"},
		{"duration: 1m", "up 9m down 9m up routed 60s", "Successful"},
		{"duration: 1m", "up 9m down 9m up 9m down", "Failed"},
		{"duration: 1h", "up routed 25m down unrouted up down", "Pending"},
		{"duration: 1m", "up terminate", "Inconclusive"},
		{"duration: 1m", "up 5m routed 59s", "Running"},
		{"duration: 1m", "up 5m routed 60s", "Successful"},
		{"duration: 1m", "up routed 30s unverified 30s", "Successful"},
		{"duration: 1m", "up routed 30s unrouted 5m routed 29s", "Running"},
		{"duration: 1m", "up routed 30s down unrouted 1m up 1m routed 29s", "Running"},
		{"duration: 1m", "up routed 30s down unrouted 1m up 1m routed 30s", "Successful"},
		{"analyses: [NEEDED]", "up routed needed=Successful", "Successful"},
		{"analyses: [NEEDED]", "up needed=Successful routed", "Running"}, // there was no run yet
		{"analyses: [NEEDED]", "up routed unrouted needed=Successful", "Inconclusive"},
		{"duration: 1m", "portless", "Error"},
	} {
		w := newWorld(t, "templates: [A], "+c.spec, true)
		w.askForTraffic()
		if c.events == "portless" {
			w.Experiment.Spec.Templates[0].Template.Spec.Containers[0].Ports = nil
		}
		w.settle()
		for event := range strings.FieldsSeq(c.events) {
			w.happen(event)
			w.route(event)
			w.settle()
		}
		if status := w.Experiment.Status; string(status.Phase) != c.want {
			t.Errorf("%s after %s: %s: %s", c.spec, c.events, status.Phase, status.Message)
		}
	}
}

func TestPodsThatComeAndGoAreNoProgress(t *testing.T) {
	w := newWorld(t, "templates: [{name: a, replicas: 2, PODS}], duration: 1m, progressDeadlineSeconds: 60", true)
	w.settle()
	for i := range int32(20) {
		w.ReplicaSets[0].Status.AvailableReplicas = i % 2
		w.happen("10s")
		w.settle()
	}
	if phase := w.Experiment.Status.Phase; phase != v1alpha1.AnalysisPhaseFailed {
		t.Errorf("it is %s", phase)
	}
}

func TestAServiceThatIsAboutToBeGivenUpIsAwaited(t *testing.T) {
	for name, c := range map[string]struct {
		change func(owner *v1alpha1.Experiment)
		want   v1alpha1.AnalysisPhase
	}{
		"a stranger's":       {func(*v1alpha1.Experiment) {}, "Error"},
		"a finished one's":   {func(e *v1alpha1.Experiment) { e.Status.Phase = "Failed" }, "Pending"},
		"a terminated one's": {func(e *v1alpha1.Experiment) { e.Spec.Terminate = true }, "Pending"},
		"a deleted one's":    {func(e *v1alpha1.Experiment) { e.Name = "" }, "Pending"},
		"the same Rollout's": {func(e *v1alpha1.Experiment) {
			e.OwnerReferences = []metav1.OwnerReference{{Kind: "Rollout", Controller: new(true)}}
		}, "Pending"},
	} {
		w, owner := newWorld(t, "templates: [A], duration: 1m", true), &v1alpha1.Experiment{ObjectMeta: metav1.ObjectMeta{Name: "last", UID: "0"}}
		c.change(owner)
		w.ServiceOwners = []*v1alpha1.Experiment{owner}
		w.Services = []*corev1.Service{{ObjectMeta: metav1.ObjectMeta{Name: "test-a", OwnerReferences: []metav1.OwnerReference{{UID: "0", Controller: new(true)}}}}}
		for _, event := range []string{"", "up", "1h"} {
			w.happen(event)
			w.settle()
		}
		if status := w.Experiment.Status; status.Phase != c.want {
			t.Errorf("%s: %s: %s", name, status.Phase, status.Message)
		}
		w.Services = nil
		if w.settle(); c.want == "Pending" && (w.Experiment.Status.Phase != "Running" || len(w.Services) != 1) {
			t.Errorf("%s, once it is free: %+v", name, w.Experiment.Status)
		}
	}
}

package decide

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// A model keeps its own account of what an Experiment has been given, and holds each of its decisions to that.
type model struct {
	*world
	// routed says that the Rollout sends it traffic, and accepted that the router has ever agreed.
	routed, accepted bool
	// served is the time in which it has had pods and traffic.
	served time.Duration
}

func TestExperimentsUnderAnyOrderOfEventsAndCrashes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 3 { // a sequence is cheap, and most end early
			playSequence(t)
		}
	})
}

func playSequence(t *rapid.T) {
	draw := func(what, choices string) string { return rapid.SampledFrom(strings.Split(choices, "|")).Draw(t, what) }
	spec := draw("spec", "duration: 1m|duration: 1m, analyses: [CHECK]|analyses: [NEEDED, CHECK]|duration: 1m, scaleDownDelaySeconds: 0, analyses: [NEEDED]")
	role := draw("role", "weighted|weighted|gating|alone")
	m := &model{world: newWorld(t, "templates: [A, {name: b, replicas: 2, PODS}], progressDeadlineSeconds: 200, "+spec, role != "alone")}
	events := "up|20s|45s|1s|up|check=Running|needed=Running|needed=Successful|check=Successful|down|crash|5m|" +
		"needed=Failed|check=Inconclusive|check=Error|terminate"
	if role == "weighted" {
		m.askForTraffic()
		events = "routed|unverified|unrouted|" + events
	}
	for range rapid.IntRange(0, 30).Draw(t, "events") {
		m.play(draw("event", events))
		m.step(5 - rapid.IntRange(0, 5).Draw(t, "writes lost in a handover"))
	}

	// From here on the pods stay as they are or flap, the traffic stays as it is, and the analyses come to an end.
	cycle := draw("ever after", "3m|up 3m|down 3m|up 40s down 2m|up 40s crash 2m|crash 1m down 1m") + " check=Running needed=Successful"
	for end := m.now.Add(time.Hour); !m.Experiment.Status.Phase.Completed(); {
		if m.now.After(end) {
			t.Fatalf("it does not end: %+v", m.Experiment.Status)
		}
		for event := range strings.FieldsSeq(cycle) {
			m.play(event)
			m.rest()
		}
	}
	m.play("30s")
	if len(m.Services) > 0 || slices.ContainsFunc(m.ReplicaSets, func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas > 0 }) ||
		slices.ContainsFunc(m.Runs, func(run *v1alpha1.AnalysisRun) bool { return !run.Spec.Terminate && !run.Status.Phase.Completed() }) {
		t.Fatalf("something outlives the Experiment: %+v", m.Observed)
	}
}

// play takes the world's events, and "crash", which leaves each template one pod short.
func (m *model) play(event string) {
	if d, err := time.ParseDuration(event); err == nil {
		m.sleep(d)
		return
	}
	m.happen(event)
	switch m.route(event); event {
	case "routed", "unverified", "unrouted":
		m.routed, m.accepted = event != "unrouted", m.accepted || event == "routed"
	case "crash":
		for _, rs := range m.ReplicaSets {
			n := *rs.Spec.Replicas
			rs.Status = appsv1.ReplicaSetStatus{Replicas: n, ReadyReplicas: max(n-1, 0), AvailableReplicas: max(n-1, 0)}
		}
	}
}

// sleep reconciles only when the Experiment has asked for it, so that a missed wake-up shows.
func (m *model) sleep(d time.Duration) {
	for m.rest(); d > 0; {
		nap, woken := d, m.plan.Again > 0 && m.plan.Again <= d
		if woken {
			nap = m.plan.Again
		}
		if m.serving() {
			m.served += nap
		}
		if m.now, d = m.now.Add(nap), d-nap; woken {
			m.rest()
		}
	}
}

func (m *model) serving() bool {
	return len(m.ReplicaSets) == 2 && (m.Rollout == nil || m.routed && m.accepted) &&
		!slices.ContainsFunc(m.ReplicaSets, func(rs *appsv1.ReplicaSet) bool { return rs.Status.AvailableReplicas == 0 })
}

func (m *model) rest() {
	for rounds := 0; m.step(100); rounds++ {
		if rounds > 10 {
			m.t.Fatalf("it does not settle: %+v", m.plan)
		}
	}
}

// step is one reconcile, and the checks after it.
func (m *model) step(writes int) (changed bool) {
	before := m.Experiment.Status.Phase
	changed = m.reconcile(writes)
	switch status := m.Experiment.Status; {
	case before.Completed() && status.Phase != before:
		m.t.Fatalf("%s became %s", before, status.Phase)
	case len(slices.Compact(slices.Sorted(slices.Values(m.created)))) != len(m.created) || len(m.Runs) > len(m.Experiment.Spec.Analyses):
		m.t.Fatalf("created twice: %v", m.created)
	case !status.Phase.Completed() && slices.ContainsFunc(m.ReplicaSets, func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas == 0 }):
		m.t.Fatalf("pods went before the verdict: %+v", status)
	case before != status.Phase && status.Phase == v1alpha1.AnalysisPhaseSuccessful:
		if lack := m.lack(); lack != "" {
			m.t.Fatalf("a success without %s: %+v", lack, status)
		}
	}
	return changed
}

// lack names what the Experiment would need for a success just now, and does not have.
func (m *model) lack() string {
	spec, gates := &m.Experiment.Spec, len(m.Experiment.OwnerReferences) > 0
	phases := map[string]v1alpha1.AnalysisPhase{}
	for _, run := range m.Runs {
		phases[strings.TrimPrefix(run.Name, "test-")] = run.Status.Phase
	}
	timed := !spec.Terminate
	for _, analysis := range spec.Analyses {
		switch phase := phases[analysis.Name]; {
		case phase == v1alpha1.AnalysisPhaseSuccessful:
			timed = timed && !analysis.RequiredForCompletion
		case phase.Completed(), phase == "" && gates, analysis.RequiredForCompletion && !spec.Terminate:
			return "the evidence of analysis " + analysis.Name
		}
	}
	switch {
	case !m.serving():
		return "pods or traffic"
	case timed && m.served < time.Minute:
		return "its duration, after " + m.served.String()
	}
	return ""
}

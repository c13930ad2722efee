package decide

import (
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// decideWith returns the plan for route objects in a given state, with the kinds that it releases and those that it records.
func (w *world) decideWith(routes traffic.Routes) (p Plan, released []string, recorded string) {
	o := Observed{Rollout: w.ro, Hashes: revision.Hash(&w.ro.Spec.Template, nil), ReplicaSets: w.sets, Resolved: rolloutspec.Resolved{Services: w.services}, Routes: routes}
	o.Current = w.byHash(o.Hashes.Label)
	p = decideWithRoutes(o, &router{split: w.route}, w.now)
	for _, action := range p.Actions {
		switch change := action.Change.(type) {
		case setSplit:
			w.route = traffic.Split(change)
		case releaseRoute:
			released = append(released, change.Kind)
		case plan.Annotate:
			recorded += change[traffic.AnnotationRoutes]
		}
	}
	return p, released, recorded
}

func TestWeightGoesBackOnlyToAStableServiceWithPods(t *testing.T) {
	key := client.ObjectKey{Namespace: "shop", Name: "web"}
	dropped := traffic.Routes{Dropped: []traffic.Ref{{Kind: "VirtualService", Key: key}, {Kind: "DestinationRule", Key: key}}}
	for weight, want := range map[string]struct {
		released []string
		recorded string
	}{
		"75":  {[]string{"VirtualService", "DestinationRule"}, ""},
		"100": {[]string{"DestinationRule"}, "VirtualService/shop/web"},
	} {
		w := newWorld(t, "replicas: 4, strategy: {canary: {"+routed+", dynamicStableScale: true, steps: [{setWeight: "+weight+"}, {pause: {}}]}}")
		w.release("v2")
		w.expect("Paused weight=" + weight)
		w.ro.Spec.Strategy.Canary.TrafficRouting, w.ro.Spec.Strategy.Canary.DynamicStableScale = nil, false
		if _, released, recorded := w.decideWith(dropped); !slices.Equal(released, want.released) || recorded != want.recorded {
			t.Errorf("at weight %s: released %v, and recorded %q", weight, released, recorded)
		}
	}
}

func TestAStepWaitsUntilItsWeightIsAccepted(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {"+routed+", steps: [{setWeight: 25}, {pause: {}}, {setWeight: 10}, {pause: {}}]}}")
	w.release("v2")
	w.expect("Paused weight=25")
	w.promote()
	for i, c := range []struct {
		unaccepted string
		step       int32
	}{{"", 2}, {"not seen", 2}, {"", 3}} { // at first, what is accepted is the earlier weight
		p, _, _ := w.decideWith(traffic.Routes{Reporting: true, Unaccepted: c.unaccepted})
		w.ro.Status = p.Status.RolloutStatus
		if weights := p.Status.Canary.Weights; *p.Status.CurrentStepIndex != c.step || weights.Canary.Weight != 10 || *weights.Verified != (c.step == 3) {
			t.Fatalf("decision %d: step %d, %+v", i, *p.Status.CurrentStepIndex, weights)
		}
	}
}

package decide

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

// selectorRecheck is how often a release looks for routes that have come to match a selector.
const selectorRecheck = 30 * time.Second

// ReleaseRoute gives back a route object that the strategy no longer names.
type ReleaseRoute struct {
	early
	Route traffic.Ref
}

// releaseRoutes gives back the dropped route objects, and returns the record of those that the Rollout still holds.
func (p *pass) releaseRoutes() string {
	held := slices.Clone(p.Routes.Named)
	for _, route := range p.Routes.Dropped {
		waits := p.stableServiceEmpty() && !route.PinsSubsets()
		if !waits {
			p.doQuietly(ReleaseRoute{Route: route})
		}
		// Ping and pong swap at each promotion, so a route that leads to either has to follow them.
		if canary := p.spec.Strategy.Canary; waits || canary != nil && canary.PingPong != nil && !route.PinsSubsets() {
			held = append(held, route)
		}
	}
	if p.Routes.BySelector && !p.promoted() && !p.Status.Abort {
		p.reached(p.now.Add(selectorRecheck))
	}
	return traffic.Record(held)
}

// stableServiceEmpty reports that weight which went back to the stable Service would find no pod, while others serve.
func (p *pass) stableServiceEmpty() bool {
	canary := p.spec.Strategy.Canary
	if canary == nil || p.replicas == 0 || p.selected[canary.StableService] == "" {
		return false
	}
	selected := p.find(p.selected[canary.StableService])
	return (selected == nil || selected.serving() == 0) && sum(p.sets, (*set).serving) > 0
}

// verify records whether the routers have accepted a route. They cannot have, if it is only now to be written.
func (p *pass) verify(route *Route) {
	if !p.Routes.Reporting || p.promoted() {
		return
	}
	stored := p.was.Canary.Weights.DeepCopy()
	if stored != nil {
		stored.Verified = nil
	}
	step := ptr.Deref(p.step(), v1alpha1.CanaryStep{})
	newRule := (step.SetHeaderRoute != nil || step.SetMirrorRoute != nil) && !ptr.Equal(p.Status.CurrentStepIndex, p.was.CurrentStepIndex)
	written := equality.Semantic.DeepEqual(stored, &route.Weights) && !newRule
	route.Weights.Verified = new(written && p.Routes.Unaccepted == "")
}

// accepted reports that no router's status speaks against the present weights.
func (p *pass) accepted() bool {
	weights := p.Status.Canary.Weights
	return weights == nil || ptr.Deref(weights.Verified, true)
}

func (p *pass) awaitedRouter() string {
	if p.Routes.Unaccepted == "" {
		return "waiting for the routers to accept the weights"
	}
	return "waiting for the weights to be accepted: " + p.Routes.Unaccepted
}

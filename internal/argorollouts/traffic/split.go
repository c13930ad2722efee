package traffic

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Split says where a Rollout's traffic should go. Stable gets what the others leave.
type Split struct {
	// Weight is the canary's share, out of maxTrafficWeight.
	Weight int32
	// CanaryHash and StableHash select the pods of Istio subsets.
	CanaryHash, StableHash string
	// StablePingPong is the ping-pong Service that is the stable one.
	StablePingPong v1alpha1.PingPongType
	// Experiments are the Services of a running experiment that get a share.
	Experiments []v1alpha1.WeightDestination
	// Steps are those reached so far. The header and mirror routes that they leave exist, and no others.
	Steps []v1alpha1.CanaryStep
}

// desired is a Split with the Rollout that it belongs to.
type desired struct {
	Split
	rollout *v1alpha1.Rollout
}

// allStable is the split that leaves all traffic on the side that is stable now.
func allStable(ro *v1alpha1.Rollout) desired {
	return desired{rollout: ro, Split: Split{StablePingPong: ro.Status.Canary.StablePingPong}}
}

// reason says why an object has to change.
func (d desired) reason(ref Ref) string {
	if ref.PinsSubsets() {
		return fmt.Sprintf("its subsets are to select the stable revision %q and the canary %q", d.StableHash, d.CanaryHash)
	}
	reason := fmt.Sprintf("the canary is to have weight %d and the stable side %d", d.Weight, d.stableWeight())
	for _, experiment := range d.Experiments {
		reason += fmt.Sprintf(", Service %s weight %d", experiment.ServiceName, experiment.Weight)
	}
	for _, step := range d.managedRoutes() {
		name, _ := routeOf(step)
		reason += ", with the managed route " + name
	}
	return reason
}

func (d desired) canary() *v1alpha1.CanaryStrategy { return d.rollout.Spec.Strategy.Canary }

func (d desired) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: d.rollout.Namespace, Name: name}
}

// diverts reports whether any request goes elsewhere than to the stable side.
func (d desired) diverts() bool {
	return d.Weight > 0 || len(d.Experiments) > 0 || len(d.managedRoutes()) > 0
}

// promoted reports that the canary has become the stable revision, so that the old stable side is no place to fall back to.
func (d desired) promoted() bool { return d.CanaryHash != "" && d.CanaryHash == d.StableHash }

// stableWeight is what the canary and the experiments leave.
func (d desired) stableWeight() int32 {
	rest := ptr.Deref(d.canary().TrafficRouting.MaxTrafficWeight, 100) - d.Weight
	for _, experiment := range d.Experiments {
		rest -= experiment.Weight
	}
	return max(rest, 0)
}

// services names the two Services of a release.
type services struct{ stable, canary string }

// services prefers stableService and canaryService where a Rollout has ping-pong as well.
func (d desired) services() services {
	if c := d.canary(); c.StableService != "" || c.CanaryService != "" {
		return services{c.StableService, c.CanaryService}
	}
	return d.pingPongServices()
}

func (d desired) pingPongServices() services {
	switch c := d.canary(); {
	case c.PingPong == nil:
		return services{c.StableService, c.CanaryService}
	case d.StablePingPong == v1alpha1.PPPing:
		return services{c.PingPong.PingService, c.PingPong.PongService}
	default:
		return services{c.PingPong.PongService, c.PingPong.PingService}
	}
}

// managedRoutes returns the steps whose routes should exist, in the order of trafficRouting.managedRoutes.
// A later step replaces an earlier one of the same name, and removes it if it has no match.
func (d desired) managedRoutes() []v1alpha1.CanaryStep {
	if d.canary() == nil || d.canary().TrafficRouting == nil {
		return nil
	}
	var steps []v1alpha1.CanaryStep
	for _, route := range d.canary().TrafficRouting.ManagedRoutes {
		for _, step := range slices.Backward(d.Steps) {
			if name, matches := routeOf(step); name == route.Name {
				if matches > 0 {
					steps = append(steps, step)
				}
				break
			}
		}
	}
	return steps
}

func (d desired) headerRoutes() []*v1alpha1.SetHeaderRoute {
	var routes []*v1alpha1.SetHeaderRoute
	for _, step := range d.managedRoutes() {
		if step.SetHeaderRoute != nil {
			routes = append(routes, step.SetHeaderRoute)
		}
	}
	return routes
}

func routeOf(step v1alpha1.CanaryStep) (name string, matches int) {
	switch {
	case step.SetHeaderRoute != nil:
		return step.SetHeaderRoute.Name, len(step.SetHeaderRoute.Match)
	case step.SetMirrorRoute != nil:
		return step.SetMirrorRoute.Name, len(step.SetMirrorRoute.Match)
	}
	return "", 0
}

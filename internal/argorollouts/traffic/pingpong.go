package traffic

import (
	"encoding/json"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// roles returns a Rollout's ping-pong Services, if it has any.
func roles(ro *v1alpha1.Rollout) (_ services, ok bool) {
	if canary := ro.Spec.Strategy.Canary; canary == nil || canary.PingPong == nil {
		return services{}, false
	}
	return allStable(ro).pingPongServices(), true
}

// followStable moves a dropped route to whichever of ping and pong is stable now. The other one loses its pods.
func (e *Editor) followStable(ref Ref) error {
	ro := e.objects.rollout
	sides, ok := roles(ro)
	switch {
	case !ok || ref.PinsSubsets():
		return nil
	case ref.Kind != ingressKind:
		return e.giveBack(ref, claim{pairs: []pair{{services: sides}}})
	case ref.Key.Namespace != ro.Namespace:
		return nil
	}
	return edit(e, ref, func(ingress *networkingv1.Ingress) error {
		moveActions(ingress, sides)
		return nil
	})
}

// moveActions has the ALB actions that were given back lead to the stable side.
func moveActions(ingress *networkingv1.Ingress, sides services) {
	for key, text := range ingress.Annotations {
		action, ours := parseAction(text)
		if targets := action.ForwardConfig.TargetGroups; ours && strings.Contains(key, "/actions.") && len(targets) == 1 && targets[0].ServiceName == sides.canary {
			targets[0].ServiceName = sides.stable
			moved, _ := json.Marshal(action) // it has just been decoded
			ingress.Annotations[key] = string(moved)
		}
	}
}

// followStable does the same for the routes that a Rollout has dropped from a VirtualService which it still names.
// One can be dropped between releases, so all that were ever split between ping and pong are noted.
func (v virtualService) followStable(spec node, weighed []pair) {
	if v.desired.canary().PingPong == nil {
		return
	}
	sides := v.desired.pingPongServices()
	editShares(spec, func(s shares) []node {
		stable, canary := s.find(sides.stable), s.find(sides.canary)
		switch {
		case stable == nil || canary == nil:
		case slices.Contains(weighed, pair{services: sides, route: s.route}):
			v.added.note(followsEntry(s.route))
		case v.added.ours(followsEntry(s.route)):
			v.added.note(followsEntry(s.route))
			moveWeight(canary, stable)
		}
		return s.list
	})
}

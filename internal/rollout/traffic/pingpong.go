package traffic

import (
	"context"
	"encoding/json"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// roles returns a Rollout's ping-pong Services, if it has any.
func roles(ro *v1alpha1.Rollout) (_ services, ok bool) {
	if canary := ro.Spec.Strategy.Canary; canary == nil || canary.PingPong == nil {
		return services{}, false
	}
	return plan{rollout: ro, Split: Split{StablePingPong: ro.Status.Canary.StablePingPong}}.pingPongServices(), true
}

// followStable moves a dropped route to whichever of ping and pong is stable now. The other one loses its pods.
func (e *editor) followStable(ctx context.Context, ref Ref, ro *v1alpha1.Rollout) error {
	sides, ok := roles(ro)
	switch {
	case !ok || ref.PinsSubsets():
		return nil
	case ref.Kind != ingressKind:
		return e.giveBack(ctx, ref, claim{holder: client.ObjectKeyFromObject(ro), rollout: ro, pairs: []pair{{services: sides}}})
	case ref.Key.Namespace != ro.Namespace:
		return nil
	}
	return edit(ctx, e, &networkingv1.Ingress{}, ref.Key, func(ingress *networkingv1.Ingress) error {
		for key, text := range ingress.Annotations {
			action, ours := parseAction(text)
			if targets := action.ForwardConfig.TargetGroups; ours && strings.Contains(key, "/actions.") && len(targets) == 1 && targets[0].ServiceName == sides.canary {
				targets[0].ServiceName = sides.stable
				moved, _ := json.Marshal(action) // it has just been decoded
				ingress.Annotations[key] = string(moved)
			}
		}
		return nil
	})
}

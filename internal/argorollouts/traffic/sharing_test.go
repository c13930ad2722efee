package traffic

import (
	"context"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

var sharedObjects = []struct{ kind, object, routing, header string }{
	{"HTTPRoute", httpRoute, viaGateway, "testers"},
	{"VirtualService", hostRoutes, viaIstio, "testers"},
	{"TraefikService", traefikService, viaTraefik, ""},
	{"Ingress", ingress, viaALB, "-testers"},
	{"Ingress", ingress, viaNginx, ""},
}

// Whatever two Rollouts do to one object, neither undoes the other, and both leave it as they found it.
func TestRolloutsShareARouteObject(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shared := rapid.SampledFrom(sharedObjects).Draw(t, "router")
		w := newWorld(t, shared.object, experimentA, experimentB)
		rollouts := []*v1alpha1.Rollout{rollout(t, "a", shared.routing), rollout(t, "b", shared.routing)}
		splits := make([]Split, 2)
		settle := func() string {
			w.apply(rollouts[0], Split{})
			w.apply(rollouts[1], Split{})
			return w.query(shared.kind, "[.spec, .metadata.labels, .metadata.annotations]")
		}
		before := settle()
		for range rapid.IntRange(1, 5).Draw(t, "changes") {
			i := rapid.IntRange(0, 1).Draw(t, "rollout")
			name := rollouts[i].Name
			splits[i] = Split{Weight: rapid.Int32Range(0, 90).Draw(t, "weight")}
			if rapid.Bool().Draw(t, "experiment") {
				splits[i].Experiments = trial(name, 10)
			}
			if route := shared.header; route != "" && rapid.Bool().Draw(t, "header") {
				if route[0] == '-' {
					route = name + route
				}
				splits[i].Steps = []v1alpha1.CanaryStep{headerStep(route, v1alpha1.StringMatch{Exact: "qa"})}
			}
			w.apply(rollouts[i], splits[i])
			if written := w.apply(rollouts[1-i], splits[1-i]); len(written) > 0 {
				t.Fatalf("%s disturbed the other Rollout, which wrote %v", name, written)
			}
		}
		if after := settle(); after != before {
			t.Fatalf("left behind:\n%s\nfound:\n%s", after, before)
		}
	})
}

func TestAStaleCacheUndoesNothing(t *testing.T) {
	w, old := newWorld(t, hostRoutes), newWorld(t, hostRoutes)
	w.apply(rollout(t, "b", viaIstio), Split{Weight: 40})
	w.track = func(ctx context.Context, key client.ObjectKey, obj client.Object) error {
		return old.client.Get(ctx, key, obj)
	}
	_, err := w.Apply(t.Context(), rollout(t, "a", viaIstio), Split{Weight: 10})
	must(t, err)
	w.expect("VirtualService", `[.spec.http[].route[].weight]`, "[90,10,60,40]")
}

func TestOneBrokenRouterDoesNotStopAnother(t *testing.T) {
	w := newWorld(t, traefikService)
	_, err := w.Apply(t.Context(), rollout(t, "a", `{nginx: {stableIngress: gone}, traefik: {weightedTraefikServiceName: web}}`), Split{Weight: 10})
	if err == nil {
		t.Error("a missing Ingress gave no error")
	}
	w.expect("TraefikService", `.spec.weighted.services[1].weight`, "10")
}

package traffic_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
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
		splits := make([]traffic.Split, 2)
		settle := func() string {
			w.apply(rollouts[0], traffic.Split{})
			w.apply(rollouts[1], traffic.Split{})
			return w.query(shared.kind, "[.spec, .metadata.labels, .metadata.annotations]")
		}
		before := settle()
		for range rapid.IntRange(1, 5).Draw(t, "changes") {
			i := rapid.IntRange(0, 1).Draw(t, "rollout")
			name := rollouts[i].Name
			splits[i] = traffic.Split{Weight: rapid.Int32Range(0, 90).Draw(t, "weight")}
			if rapid.Bool().Draw(t, "experiment") {
				splits[i].Experiments = experiment(name, 10)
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
	w.apply(rollout(t, "b", viaIstio), traffic.Split{Weight: 40})
	w.Read = func(ctx context.Context, key client.ObjectKey, obj client.Object) error {
		return old.client.Get(ctx, key, obj)
	}
	_, err := w.tryApply(rollout(t, "a", viaIstio), traffic.Split{Weight: 10})
	must(t, err)
	w.expect("VirtualService", `[.spec.http[].route[].weight]`, "[90,10,60,40]")
}

func TestOneBrokenRouterDoesNotStopAnother(t *testing.T) {
	w := newWorld(t, traefikService)
	_, err := w.tryApply(rollout(t, "a", `{nginx: {stableIngress: gone}, traefik: {weightedTraefikServiceName: web}}`), traffic.Split{Weight: 10})
	if err == nil {
		t.Error("a missing Ingress gave no error")
	}
	w.expect("TraefikService", `.spec.weighted.services[1].weight`, "10")
}

// refusing fails the patches that refuse picks.
type refusing struct {
	client.Client
	refuse func(client.Object) error
}

func (r refusing) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if err := r.refuse(obj); err != nil {
		return err
	}
	return r.Client.Patch(ctx, obj, patch, opts...)
}

func TestWhatFollowsARefusedWrite(t *testing.T) {
	for _, c := range []struct {
		refused         string
		split           traffic.Split
		weights, hashes string
	}{
		{"DestinationRule", traffic.Split{StableHash: "1", CanaryHash: "3"}, "[100,0]", "[1,2]"},
		{"DestinationRule", traffic.Split{Weight: 60, StableHash: "1", CanaryHash: "3"}, "[60,40]", "[1,2]"},
		{"DestinationRule", traffic.Split{StableHash: "2", CanaryHash: "2"}, "[60,40]", "[1,2]"},
		{"VirtualService", traffic.Split{StableHash: "1", CanaryHash: "3"}, "[60,40]", "[1,2]"},
	} {
		w, ro := newWorld(t, subsetRoutes, sharedRule, traefikService), rollout(t, "a", `{traefik: {weightedTraefikServiceName: web}, `+viaSubsets[1:])
		w.serve(ro, traffic.Split{Weight: 40, StableHash: "1", CanaryHash: "2"})
		w.Client.Client = refusing{w.client, func(obj client.Object) error {
			if obj.GetObjectKind().GroupVersionKind().Kind == c.refused {
				return errors.New("denied")
			}
			return nil
		}}
		if _, err := w.tryApply(ro, c.split); !strings.Contains(fmt.Sprint(err), c.refused+` "web": denied`) {
			t.Errorf("%+v: %v", c, err)
		}
		w.expect("VirtualService", istioWeights+"[:2]", c.weights)
		w.expect("DestinationRule", hashes+"[:2]", c.hashes)
		w.expect("TraefikService", `.spec.weighted.services[1].weight`, fmt.Sprint(c.split.Weight))
	}
}

func TestAnAbortFallsBackOnTheWeightAlone(t *testing.T) {
	w, ro := newWorld(t, ingress), rollout(t, "a", viaNginx)
	w.serve(ro, traffic.Split{Weight: 40})
	w.patch("Ingress", `[{"op": "remove", "path": "/spec/tls"}]`)
	w.Client.Client = refusing{w.client, func(obj client.Object) error {
		if obj.(*networkingv1.Ingress).Spec.TLS == nil {
			return errors.New("a policy requires TLS")
		}
		return nil
	}}
	if _, err := w.tryApply(ro, traffic.Split{}); err == nil {
		t.Error("the refusal is not reported")
	}
	w.expect("Ingress", nginxWeight, "0", "a-web-canary")
}

// The second edit of a plan neither conflicts with the first, nor undoes what another Rollout wrote before it.
func TestOnePlanEditsAnObjectTwice(t *testing.T) {
	for other, want := range map[int32]int{0: 2, 40: 4} {
		w, patches := newWorld(t, hostRoutes), 0
		_, err := w.edit(rollout(t, "a", viaIstio), traffic.Inputs{}, func(e *traffic.Editor) (plan.Actions, error) {
			w.apply(rollout(t, "b", viaIstio), traffic.Split{Weight: other})
			w.Client.Client = refusing{w.client, func(client.Object) error { patches++; return nil }}
			first, _ := e.Apply(traffic.Split{Weight: 30})
			second, err := e.Apply(traffic.Split{Weight: 10})
			return append(first, second...), err
		})
		must(t, err)
		w.expect("VirtualService", istioWeights, fmt.Sprintf("[90,10,%d,%d]", 100-other, other))
		if patches != want {
			t.Errorf("beside weight %d: %d patches", other, patches)
		}
	}
}

// The runner would end the plan at such an error, and an abort has to go on.
func TestAWriteOfUnknownOutcomeIsMadeAgain(t *testing.T) {
	w, ro := newWorld(t, hostRoutes), rollout(t, "a", viaIstio)
	w.serve(ro, traffic.Split{Weight: 40})
	answer := election.ErrUnknownOutcome
	w.Client.Client = refusing{w.client, func(client.Object) (err error) {
		err, answer = answer, nil
		return err
	}}
	_, err := w.tryApply(ro, traffic.Split{})
	must(t, err)
	w.expect("VirtualService", istioWeights+"[:2]", "[100,0]")
}

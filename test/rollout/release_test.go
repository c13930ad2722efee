package rollout

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

func TestEveryRouterIsGivenBack(t *testing.T) {
	t.Parallel()
	for name, r := range routers() {
		t.Run(name, func(t *testing.T) {
			if !r.builtIn {
				routercrds.Need(t)
			}
			a, b := shareRoute(t, r)
			spec := a.query(r.ref, ".spec")
			for _, app := range []*app{a, b} {
				app.setImage("2")
				app.runTrial()
				app.expectShares(r, r.want)
			}
			a.patch(`strategy: {canary: {trafficRouting: null, steps: [{setWeight: 20}, {pause: {}}]}}`)
			a.await("Paused")
			b.expectShares(r, r.want)
			testbed.Must(t, bed.Client.Delete(t.Context(), b.get()))
			a.expectJSON(r.ref, `[.spec, .metadata.labels, (.metadata.annotations // {} | keys | map(select(contains("kubectl") | not)))]`, "["+spec+",null,[]]")
		})
	}
}

func TestWhatIsLeftWhileTheFleetIsDownIsGivenBack(t *testing.T) {
	routercrds.Need(t)
	a := newApp(t)
	fleet, r := a.ownFleet(1), routers()["Traefik"]
	b := a.named("shop")
	bed.Apply(t, a.ns, strings.Replace(r.object, "PARTS", a.fill(r.part)+", "+b.fill(r.part), 1))
	bed.Apply(t, a.ns, strings.Replace(ingress, "PARTS", a.fill(path)+", "+b.fill(path), 1))
	for _, app := range []*app{a, b} {
		app.deploy(app.fill(`strategy: {canary: {stableService: APP-stable, canaryService: APP-canary,
			trafficRouting: {nginx: {stableIngress: route}, `+r.routing+`}, steps: [{setWeight: 20}, {pause: {}}]}}`), app.name+"-stable", app.name+"-canary")
		app.setImage("2")
		app.await("Paused")
	}
	replica := fleet.Live()[0]
	replica.Terminate()
	testbed.Must(t, replica.Wait(t.Context()))

	// One is as Argo Rollouts leaves it, with no record of what it holds.
	bed.Kubectl(t, "annotate", "rollout", a.name, "-n", a.ns, "flotilla.dev/routes-", "flotilla.dev/services-").OK(t)
	bed.Kubectl(t, "annotate", "traefikservice", "route", "-n", a.ns, "--overwrite",
		`flotilla.dev/added-by-rollouts={"`+a.ns+`/shop":["split:shop-stable,shop-canary"]}`).OK(t)
	a.patch(`strategy: {canary: {trafficRouting: null, stableService: null, canaryService: null}}`)
	testbed.Must(t, bed.Client.Delete(t.Context(), b.get()))
	_, err := fleet.Add()
	testbed.Must(t, err)

	for _, app := range []*app{a, b} {
		app.expectShares(r, "stable=100,canary=0")
		app.expectSelects(app.name+"-stable", "")
		app.expectSelects(app.name+"-canary", "")
		app.expectJSON(app.fill("networking.k8s.io/v1 Ingress APP-route-canary"), ".", app.fill(`ingresses.networking.k8s.io "APP-route-canary" not found`))
	}
}

func TestAStepWaitsForTheGateway(t *testing.T) {
	routercrds.Need(t)
	a, r := newApp(t), routers()["HTTPRoute"]
	bed.Apply(t, a.ns, strings.Replace(r.object, "rules: [PARTS]", "parentRefs: [{name: edge}], rules: ["+a.fill(r.part)+"]", 1))
	report := func(accepted string) {
		t.Helper()
		route := &unstructured.Unstructured{}
		route.SetAPIVersion("gateway.networking.k8s.io/v1")
		route.SetKind("HTTPRoute")
		testbed.Must(t, bed.Client.Get(t.Context(), a.key("route"), route))
		bed.PatchStatus(t, route, fmt.Sprintf(`{status: {parents: [{parentRef: {name: edge}, controllerName: test.dev/gateway,
			conditions: [{type: Accepted, status: %q, reason: Tested, message: as told, observedGeneration: %d, lastTransitionTime: "2026-01-01T00:00:00Z"}]}]}}`,
			accepted, route.GetGeneration()))
	}
	report("True")
	a.deploy(a.fill(`strategy: {canary: {stableService: APP-stable, canaryService: APP-canary, trafficRouting: {`+r.routing+`}, steps: [{setWeight: 20}]}}`),
		"web-stable", "web-canary")
	a.setImage("2")
	a.expectShares(r, "stable=80,canary=20")
	a.await("at step 0", "not yet reported")
	report("False")
	a.await("at step 0", "Accepted is False: as told")
	report("True")
	a.expectShares(r, "stable=0,canary=100")
	a.await("at step 1", "not yet reported")
	if status := a.get().Status; status.StableRS == status.CurrentPodHash || status.Condition(v1alpha1.RolloutCompleted).Status == "True" {
		t.Errorf("promoted before the last weight was accepted: %+v", status)
	}
	report("True")
	a.await("Healthy")
}

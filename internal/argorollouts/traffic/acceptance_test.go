package traffic_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

func TestARoutersStatusSaysWhetherItHasAccepted(t *testing.T) {
	gateway := func(parents ...string) string {
		return strings.Replace(httpRoute, "name: web,", "name: web, generation: 7,", 1) +
			"\n  parentRefs: [{name: edge}, {name: inner, namespace: infra}]\nstatus: {parents: [" + strings.Join(parents, ",") + "]}"
	}
	parent := func(name string, generation int, status, more string) string {
		return fmt.Sprintf(`{parentRef: {name: %s}, conditions: [{type: Accepted, observedGeneration: %d, status: %s}, %s]}`, name, generation, status, more)
	}
	istio := func(status string) string {
		return strings.Replace(hostRoutes, "name: web", "name: web, generation: 7", 1) + "\nstatus: " + status
	}
	const notSeen = "its router has not yet reported on the latest change"
	const yes, inner, detached = `"True"`, "inner, namespace: infra", `"False", reason: NotAllowedByListeners`
	for _, c := range []struct{ object, routing, want string }{
		{gateway(), viaGateway, "false "},
		{gateway(parent("edge, namespace: shop", 7, yes, "")), viaGateway, "true "},
		{gateway(parent("edge", 6, yes, "")), viaGateway, `true HTTPRoute "web": ` + notSeen},
		{gateway(parent("edge", 7, yes, ""), parent(inner, 6, yes, "")), viaGateway, `true HTTPRoute "web": ` + notSeen},
		{gateway(parent("edge", 7, yes, ""), parent("removed", 2, yes, "")), viaGateway, "true "},
		{gateway(parent("edge", 7, `"False", reason: UnsupportedValue`, "")), viaGateway, `true HTTPRoute "web": Accepted is False: UnsupportedValue`},
		{gateway(parent("edge", 7, yes, `{type: ResolvedRefs, status: "False", message: no port}`)), viaGateway, `true HTTPRoute "web": ResolvedRefs is False: no port`},
		{gateway(parent("edge", 7, yes, `{type: PartiallyInvalid, status: "True"}`)), viaGateway, `true HTTPRoute "web": PartiallyInvalid is True`},
		{gateway(parent("edge", 7, yes, ""), parent(inner, 7, detached, "")), viaGateway, "true "},
		{gateway(parent("edge", 7, detached, "")), viaGateway, `true HTTPRoute "web": Accepted is False: NotAllowedByListeners`},
		{istio(`{observedGeneration: "2", validationMessages: [{}]}`), viaIstio, "false "},
		{istio(`{observedGeneration: "7", conditions: [{type: Reconciled, status: "True"}]}`), viaIstio, "true "},
		{istio(`{observedGeneration: 6, conditions: [{type: Reconciled, status: "True"}]}`), viaIstio, `true VirtualService "web": ` + notSeen},
		{istio(`{observedGeneration: 7, conditions: [{type: Reconciled, status: "False", message: 1/2 proxies}]}`), viaIstio,
			`true VirtualService "web": Reconciled is False: 1/2 proxies`},
		{traefikService, viaTraefik, "false "},
	} {
		routes, err := newWorld(t, c.object).Routes(t.Context(), rollout(t, "a", c.routing), traffic.Inputs{})
		if got := fmt.Sprint(routes.Reporting, " ", routes.Unaccepted); got != c.want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.object, got, err, c.want)
		}
	}
}

package traffic_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

func TestRefusals(t *testing.T) {
	const header = `steps: [{setHeaderRoute: {name: testers, match: [{headerName: x, headerValue: %s}]}}]`
	for _, c := range []struct{ routing, more, want string }{
		{`{smi: {}}`, ``, `trafficRouting.smi: Forbidden: this router is not supported`},
		{`{plugins: {acme/router: {}}}`, ``, `plugins[acme/router]: Forbidden`},
		{`{plugins: {argoproj-labs/gatewayAPI: {httpRoute: web, udpRoute: x}}}`, ``, `unknown field "udpRoute"`},
		{`{plugins: {argoproj-labs/gatewayAPI: {}}}`, ``, `name a route`},
		{`{istio: {}}`, ``, `set either virtualService or virtualServices`},
		{`{nginx: {stableIngresses: [web, web]}}`, ``, `Duplicate value: "web"`},
		{`{maxTrafficWeight: 1000, alb: {ingress: web}}`, ``, `maxTrafficWeight: Forbidden`},
		{`{alb: {ingress: web, stickinessConfig: {enabled: true}}}`, ``, `durationSeconds`},
		{viaTraefik, `canaryService: ""`, `canary.canaryService: Required`},
		{viaALB, `pingPong: {pingService: a, pongService: b}`, `alb.rootService: Required`},
		{viaNginx, `pingPong: {pingService: a, pongService: b}`, `canary.pingPong: Forbidden`},
		{viaNginx, `steps: [{experiment: {templates: [{name: x, weight: 5}]}}]`, `templates[0].weight: Forbidden`},
		{viaIstio, `steps: [{experiment: {templates: [{name: x, weight: 60}, {name: z, weight: 60}]}}]`, `templates[1].weight: Invalid`},
		{viaIstio, `steps: [{setWeight: 50}, {pause: {}}, {experiment: {templates: [{name: x, weight: 30}, {name: z, weight: 30}]}}]`, `steps[2].experiment.templates[1].weight: Invalid`},
		{viaIstio, `steps: [{setWeight: 90}, {setWeight: 40}, {experiment: {templates: [{name: x, weight: 60}]}}]`, `[]`},
		{viaGateway, `steps: [{setMirrorRoute: {name: testers}}]`, `steps[0].setMirrorRoute: Forbidden`},
		{viaIstio, `steps: [{setMirrorRoute: {name: other}}]`, `must be listed in trafficRouting.managedRoutes`},
		{`null`, fmt.Sprintf(header, `{exact: a}`), `steps[0].setHeaderRoute: Forbidden`},
		{viaIstio, fmt.Sprintf(header, `null`), `set exactly one of`},
		{viaIstio, fmt.Sprintf(header, `{exact: a, regex: b}`), `set exactly one of`},
		{viaALB, fmt.Sprintf(header, `{prefix: a}`), `ALB matches only exact`},
	} {
		if got := fmt.Sprint(traffic.Validate(rollout(t, "a", c.routing, c.more))); !strings.Contains(got, c.want) {
			t.Errorf("%s %s:\n got %s\nwant %s", c.routing, c.more, got, c.want)
		}
	}
}

func TestCheckNamesWhatDoesNotFit(t *testing.T) {
	w := newWorld(t, httpRoute, hostRoutes, ingress)
	for _, c := range []struct{ name, routing, want string }{
		{"a", viaGateway, `[]`},
		{"a", viaNginx, `[]`},
		{"c", viaGateway, `HTTPRoute "web": no rule has both c-stable and c-canary`},
		{"c", viaIstio, `VirtualService "web": it has no http route c`},
		{"c", viaALB, `Ingress "web": it has no path to Service c-stable`},
		{"a", viaTraefik, `no CRD for TraefikService.traefik.io`},
		{"a", `{istio: {virtualService: {name: web}}}`, `it has 2 http routes`},
		{"a", `{istio: {virtualService: {name: web, routes: [b]}}}`, `route "b" must lead to both Services`},
		{"a", `{nginx: {stableIngress: gone}}`, `Ingress "gone": not found in namespace shop`},
		{"a", `{plugins: {argoproj-labs/gatewayAPI: {httpRouteSelector: {matchLabels: {a: b}}}}}`, `the selectors match no route`},
	} {
		errs, err := w.check(rollout(t, c.name, c.routing))
		if got := fmt.Sprint(errs); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.routing, got, err, c.want)
		}
	}
	w.expect("HTTPRoute", ".metadata.resourceVersion", "999")
}

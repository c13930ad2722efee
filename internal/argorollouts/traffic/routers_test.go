package traffic_test

import (
	"slices"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

func TestGateway(t *testing.T) {
	const rules = `[.spec.rules[] | [.backendRefs[] | "\(.name):\(.port)=\(.weight)"]]`
	const others = `[b-stable:80=100,b-canary:80=0],[a-canary:80=1]]`
	w, ro := newWorld(t, httpRoute, experimentA), rollout(t, "a", viaGateway)
	before := w.query("HTTPRoute", "[.spec, .metadata.labels, .metadata.annotations]")

	steps := []v1alpha1.CanaryStep{headerStep("testers", v1alpha1.StringMatch{Prefix: "qa+"})}
	w.apply(ro, traffic.Split{Weight: 20, Experiments: experiment("a", 5), Steps: steps})
	w.expect("HTTPRoute", rules, `[[a-canary:80=1],[a-stable:80=75,a-canary:80=20,a-trial:8080=5],`+others)
	w.expect("HTTPRoute", `.spec.rules[0] | [.matches, .timeouts]`,
		`[[{headers:[{name:x-user,type:RegularExpression,value:qa\\+.*}],method:GET,path:{type:PathPrefix,value:/a}}],{request:5s}]`)
	w.expect("HTTPRoute", `.metadata.labels["rollouts.argoproj.io/gatewayapi-canary"]`, "in-progress")
	w.expect("HTTPRoute", `.metadata.annotations["flotilla.dev/added-by-rollouts"] | fromjson`,
		`{shop/a:[label:rollouts.argoproj.io/gatewayapi-canary,split:a-stable,a-canary,service:a-trial,header:x-user=qa\\+.*]}`)

	w.apply(ro, traffic.Split{})
	w.expect("HTTPRoute", "[.spec, .metadata.labels, .metadata.annotations]", before)
}

func TestGatewayFindsRoutesBySelector(t *testing.T) {
	w := newWorld(t, httpRoute)
	w.apply(rollout(t, "b", `{maxTrafficWeight: 1000, plugins: {argoproj-labs/gatewayAPI: {httpRouteSelector: {matchLabels: {team: shop}}}}}`), traffic.Split{Weight: 1})
	w.expect("HTTPRoute", `[.spec.rules[1].backendRefs[].weight]`, "[999,1]")
}

func TestGatewayRemovesThePluginsHeaderRule(t *testing.T) {
	w := newWorld(t, httpRoute)
	w.apply(rollout(t, "a", viaGateway, `steps: [{setHeaderRoute: {name: testers, match: [{headerName: x-debug, headerValue: {exact: "on"}}]}}]`), traffic.Split{})
	w.expect("HTTPRoute", `.spec.rules | length`, "2")
}

func TestIstioHosts(t *testing.T) {
	const routes = `[.spec.http[] | {(.name): [.route[] | "\(.destination.host | rtrimstr(".shop.svc.cluster.local"))=\(.weight)"]}]`
	w, ro := newWorld(t, hostRoutes), rollout(t, "a", viaIstio)
	before := w.query("VirtualService", "[.spec, .metadata.annotations]")

	steps := []v1alpha1.CanaryStep{
		headerStep("testers", v1alpha1.StringMatch{Exact: "qa"}),
		{SetMirrorRoute: &v1alpha1.SetMirrorRoute{Name: "shadow", Percentage: ptr.To[int32](35), Match: []v1alpha1.RouteMatch{
			{Method: &v1alpha1.StringMatch{Exact: "GET"}, Path: &v1alpha1.StringMatch{Prefix: "/"}},
		}}},
	}
	w.apply(ro, traffic.Split{Weight: 20, Experiments: experiment("a", 5), Steps: steps})
	w.expect("VirtualService", routes,
		`[{shadow:[a-stable=75,a-canary=20,a-trial=5]},{testers:[a-canary=100]},{a:[a-stable=75,a-canary=20,a-trial=5]},{b:[b-stable=100,b-canary=0]}]`)
	w.expect("VirtualService", `.spec.http[0] | del(.route)`,
		`{match:[{method:{exact:GET},uri:{prefix:/}}],mirror:{host:a-canary.shop.svc.cluster.local,port:{number:80}},mirrorPercentage:{value:35},name:shadow}`)
	w.expect("VirtualService", `.spec.http[1].match`, `[{headers:{x-user:{exact:qa}}}]`)

	steps = append(steps, v1alpha1.CanaryStep{SetHeaderRoute: &v1alpha1.SetHeaderRoute{Name: "testers"}})
	w.apply(ro, traffic.Split{Weight: 50, Steps: steps})
	w.expect("VirtualService", routes, `[{shadow:[a-stable=50,a-canary=50]},{a:[a-stable=50,a-canary=50]},{b:[b-stable=100,b-canary=0]}]`)

	w.apply(ro, traffic.Split{})
	w.expect("VirtualService", "[.spec, .metadata.annotations]", before)
}

func TestIstioTLSAndTCP(t *testing.T) {
	const route = `route: [{destination: {host: a-stable}, weight: 100}, {destination: {host: a-canary}}]`
	w := newWorld(t, `{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web}, spec: {
  tls: [{match: [{port: 443, sniHosts: [x]}], `+route+`}, {match: [{port: 443, sniHosts: [z, x]}], `+route+`}],
  tcp: [{match: [{port: 1}], `+route+`}, {match: [{port: 2}], `+route+`}]}}`)
	w.apply(rollout(t, "a", `{istio: {virtualServices: [{name: web.shop, tlsRoutes: [{port: 443, sniHosts: [x, z]}], tcpRoutes: [{port: 1}]}]}}`), traffic.Split{Weight: 10})
	w.expect("VirtualService", `[.spec | .tls[], .tcp[] | [.route[].weight]]`, `[[100,null],[90,10],[90,10],[100,null]]`)
}

func TestIstioSubsets(t *testing.T) {
	const subsets = `[.spec.subsets[] | "\(.name)=\(.labels["rollouts-pod-template-hash"])"]`
	w := newWorld(t, `
{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web}, spec: {http: [{route: [
  {destination: {host: a, subset: old}, weight: 90}, {destination: {host: a, subset: new}}, {destination: {host: a, subset: legacy}, weight: 10}]}]}}`, `
{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: web}, spec: {host: a, subsets: [
  {name: old, labels: {app: a}}, {name: new, trafficPolicy: {}}, {name: legacy}]}}`)
	ro := rollout(t, "a", `{istio: {virtualService: {name: web}, destinationRule: {name: web, stableSubsetName: old, canarySubsetName: new}}}`,
		`{stableService: "", canaryService: ""}`)

	order := w.apply(ro, traffic.Split{Weight: 30, StableHash: "1", CanaryHash: "2", Experiments: experiment("a", 5)})
	if !slices.Equal(order, []string{"DestinationRule/web", "VirtualService/web"}) {
		t.Errorf("a canary got traffic before its subset was set: %v", order)
	}
	w.expect("DestinationRule", subsets, `[old=1,new=2,legacy=null,a-trial=trial]`)
	w.expect("VirtualService", `[.spec.http[0].route[].weight]`, `[55,30,10,5]`)

	w.apply(ro, traffic.Split{Weight: 30, StableHash: "1", CanaryHash: "2"})
	order = w.apply(ro, traffic.Split{StableHash: "1", CanaryHash: "3"})
	if !slices.Equal(order, []string{"VirtualService/web", "DestinationRule/web"}) {
		t.Errorf("the subset moved to a new revision while it had traffic: %v", order)
	}

	w.release("a")
	w.expect("DestinationRule", "["+subsets+", .metadata.annotations]", `[[old=null,new=null,legacy=null],null]`)
}

func TestTraefikPingPong(t *testing.T) {
	const weights = `[.spec.weighted.services[].weight]`
	w := newWorld(t, traefikService)
	ro := rollout(t, "a", viaTraefik, `{stableService: "", canaryService: "", pingPong: {pingService: a-stable, pongService: a-canary}}`)
	w.apply(ro, traffic.Split{Weight: 10, StablePingPong: v1alpha1.PPPing})
	w.expect("TraefikService", weights, "[90,10,100,0]")
	w.apply(ro, traffic.Split{StablePingPong: v1alpha1.PPPong})
	w.expect("TraefikService", weights, "[0,100,100,0]")
}

func TestNginx(t *testing.T) {
	w := newWorld(t, ingress)
	ro := rollout(t, "a", `{maxTrafficWeight: 1000, nginx: {stableIngresses: [web], annotationPrefix: ng,
  additionalIngressAnnotations: {canary-by-header: x-user}, canaryIngressAnnotations: {other/key: value}}}`)
	w.apply(ro, traffic.Split{})
	w.apply(ro, traffic.Split{Weight: 5})
	w.expect("Ingress", `.metadata.annotations | del(.["`+annotationAdditions+`"])`,
		`{ng/canary:true,ng/canary-by-header:x-user,ng/canary-weight:5,ng/canary-weight-total:1000,other/key:value}`, "a-web-canary")
	w.expect("Ingress", `[.metadata.ownerReferences[0].name, (.spec | .ingressClassName, .tls[0].secretName, (.rules[] | .host, .http.paths[].backend.service.name))]`,
		`[a,edge,tls,shop.test,a-canary]`, "a-web-canary")

	ro.UID = "another"
	if _, err := w.tryApply(ro, traffic.Split{Weight: 50}); err == nil {
		t.Error("another owner's canary Ingress was changed")
	}
}

func TestALB(t *testing.T) {
	const paths = `[.spec.rules[1].http.paths[].backend.service.name]`
	annotation := func(key string) string { return `.metadata.annotations["` + key + `"] | fromjson` }
	targets := func(name string) string {
		return annotation("alb.ingress.kubernetes.io/actions."+name) + ` | [.ForwardConfig.TargetGroups[] | "\(.ServiceName):\(.ServicePort)=\(.Weight)"]`
	}
	w, ro := newWorld(t, ingress), rollout(t, "a", viaALB)

	w.apply(ro, traffic.Split{Weight: 20, Experiments: experiment("a", 5), Steps: []v1alpha1.CanaryStep{headerStep("a-testers", v1alpha1.StringMatch{Exact: "qa"})}})
	w.expect("Ingress", targets("a-stable"), `[a-canary:80=20,a-trial:80=5,a-stable:80=75]`)
	w.expect("Ingress", targets("a-testers"), `[a-canary:80=100]`)
	w.expect("Ingress", annotation("alb.ingress.kubernetes.io/conditions.a-testers"), `[{field:http-header,httpHeaderConfig:{httpHeaderName:x-user,values:[qa]}}]`)
	w.expect("Ingress", paths, `[a-testers,a-stable,b-stable,null]`)

	w.apply(ro, traffic.Split{})
	w.expect("Ingress", paths, `[a-stable,b-stable,null]`)
	w.expect("Ingress", annotation(v1alpha1.AnnotationManagedALB), `{a:[alb.ingress.kubernetes.io/actions.a-stable]}`)
}

func TestALBActionHasOneOwner(t *testing.T) {
	w, first := newWorld(t, ingress), rollout(t, "a", viaALB)
	second := first.DeepCopy()
	second.Name = "renamed"
	must(t, w.client.Create(t.Context(), first))
	w.apply(first, traffic.Split{Weight: 10})
	if errs, err := w.check(second); err != nil || len(errs) != 1 {
		t.Fatalf("while the first Rollout exists: %v, %v", errs, err)
	}
	must(t, w.client.Delete(t.Context(), first))
	w.apply(second, traffic.Split{})
	w.expect("Ingress", `.metadata.annotations["`+v1alpha1.AnnotationManagedALB+`"] | fromjson | keys`, `[renamed]`)
}

package traffic_test

import (
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

const (
	annotationAdditions = "flotilla.dev/added-by-rollouts"
	whole               = `[.spec, .metadata.labels, .metadata.annotations]`
	nginxWeight         = `.metadata.annotations["nginx.ingress.kubernetes.io/canary-weight"]`
	istioWeights        = `[.spec.http[].route[].weight]`
)

func inShop(name string) client.ObjectKey { return client.ObjectKey{Namespace: "shop", Name: name} }

// serve does for a Rollout what a pass of its controller does.
func (w *world) serve(ro *v1alpha1.Rollout, split traffic.Split) {
	w.t.Helper()
	routes, err := w.Routes(w.t.Context(), ro, traffic.Inputs{})
	must(w.t, err)
	for _, ref := range routes.Dropped {
		must(w.t, w.releaseRef(ref, ro))
	}
	metav1.SetMetaDataAnnotation(&ro.ObjectMeta, traffic.AnnotationRoutes, traffic.Record(routes.Named))
	if ro.Spec.Strategy.Canary.TrafficRouting != nil {
		w.apply(ro, split)
	}
}

// releaseDeleted gives back what bears the mark of a deleted Rollout.
func (w *world) releaseDeleted(name string) {
	w.t.Helper()
	for kind, obj := range w.objects {
		obj = obj.DeepCopy()
		must(w.t, w.client.Get(w.t.Context(), client.ObjectKeyFromObject(obj), obj))
		if kind != "Service" && slices.Contains(traffic.Holders(obj), inShop(name)) {
			must(w.t, w.releaseOrphan(traffic.Ref{Kind: kind, Key: inShop(obj.GetName())}, inShop(name)))
		}
	}
}

func (w *world) patch(kind, patch string, name ...string) {
	w.t.Helper()
	obj := w.objects[kind].DeepCopy()
	obj.SetName(append(name, obj.GetName())[0])
	must(w.t, w.client.Patch(w.t.Context(), obj, client.RawPatch(types.JSONPatchType, []byte(patch))))
}

func (w *world) snapshot() (text string) {
	for _, kind := range []string{"HTTPRoute", "VirtualService", "DestinationRule", "TraefikService", "Ingress"} {
		text += w.query(kind, whole) + "\n"
	}
	var ingresses networkingv1.IngressList
	must(w.t, w.client.List(w.t.Context(), &ingresses))
	for _, ingress := range ingresses.Items {
		if ingress.Name != "web" && ingress.Annotations["nginx.ingress.kubernetes.io/canary-weight"] != "0" {
			text += ingress.Name + " has weight\n"
		}
	}
	return text
}

func reroute(t tester, ro *v1alpha1.Rollout, routing string, more ...string) {
	ro.Spec = rollout(t, ro.Name, routing, more...).Spec
}

// Whatever routers a Rollout goes through, and however it leaves them, they end as if it had never been there.
func TestEveryRouterGivesBackWhatItTook(t *testing.T) {
	routes := hostRoutes + `
  - {name: a-subsets, route: [{destination: {host: web, subset: a-old}, weight: 100}, {destination: {host: web, subset: a-new}, weight: 0}]}
  - {name: b-subsets, route: [{destination: {host: web, subset: b-old}, weight: 100}, {destination: {host: web, subset: b-new}, weight: 0}]}
  - {name: a-too, route: [{destination: {host: a-stable}, weight: 90}, {destination: {host: a-canary}, weight: 0}, {destination: {host: old}, weight: 10}]}
  - {name: b-too, route: [{destination: {host: b-stable}, weight: 100}, {destination: {host: b-canary}, weight: 0}]}
  - {name: by-hand, route: [{destination: {host: a-stable}, weight: 70}, {destination: {host: a-canary}, weight: 30}]}`
	rule := strings.NewReplacer("-old}", "-old, labels: {app: web}}", "-new}", "-new, labels: {app: web}}").Replace(sharedRule)
	routings := rapid.SampledFrom([]string{
		viaGateway, viaIstio, viaTraefik, viaNginx, viaALB,
		strings.Replace(viaGateway, "httpRoute: web", "httpRoute: web, inProgressLabelKey: busy", 1),
		strings.Replace(viaIstio, "[NAME]", "[NAME-too]", 1),
		`{managedRoutes: [{name: testers}], ` + strings.Replace(viaSubsets[1:], "[NAME]", "[NAME-subsets]", 1),
		`{nginx: {stableIngress: web}, traefik: {weightedTraefikServiceName: web}}`,
	})
	rapid.Check(t, func(t *rapid.T) {
		drawSplit := func(ro *v1alpha1.Rollout) traffic.Split {
			split := traffic.Split{Weight: rapid.Int32Range(0, 80).Draw(t, "weight"), StableHash: ro.Name + "1", CanaryHash: ro.Name + "2"}
			if rapid.Bool().Draw(t, "experiment") {
				split.Experiments = experiment(ro.Name, 10)
			}
			for _, route := range ro.Spec.Strategy.Canary.TrafficRouting.ManagedRoutes {
				if !rapid.Bool().Draw(t, route.Name) {
					continue
				}
				step := headerStep(route.Name, v1alpha1.StringMatch{Exact: "qa"})
				if route.Name == "shadow" {
					step = v1alpha1.CanaryStep{SetMirrorRoute: &v1alpha1.SetMirrorRoute{Name: "shadow", Match: []v1alpha1.RouteMatch{{}}}}
				}
				split.Steps = append(split.Steps, step)
			}
			return split
		}
		objects := []string{httpRoute, routes, rule, traefikService, ingress, experimentA, experimentB}
		w, alone := newWorld(t, objects...), newWorld(t, objects...)
		a, b := rollout(t, "a", "null"), rollout(t, "b", routings.Draw(t, "neighbour"))
		neighbours := drawSplit(b)
		w.serve(b, neighbours)
		alone.serve(b, neighbours)
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			reroute(t, a, routings.Draw(t, "routing"))
			w.serve(a, drawSplit(a))
		}
		if rapid.Bool().Draw(t, "deleted") {
			w.releaseDeleted("a")
			must(t, client.IgnoreNotFound(w.client.Delete(t.Context(), &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a-web-canary"}}))) // as the garbage collector does
		} else {
			reroute(t, a, "null")
			w.serve(a, traffic.Split{})
		}
		if got, want := w.snapshot(), alone.snapshot(); got != want {
			t.Fatalf("left behind:\n%s\nwithout it:\n%s", got, want)
		}
	})
}

func TestAPairThatIsReplacedGetsItsWeightBack(t *testing.T) {
	w, ro := newWorld(t, httpRoute, traefikService, experimentA), rollout(t, "a", `{traefik: {weightedTraefikServiceName: web}, `+viaGateway[1:])
	w.serve(ro, traffic.Split{Weight: 20, Experiments: experiment("a", 5), Steps: []v1alpha1.CanaryStep{headerStep("testers", v1alpha1.StringMatch{Exact: "qa"})}})
	ro.Spec.Strategy.Canary.StableService, ro.Spec.Strategy.Canary.CanaryService = "b-stable", "b-canary"
	w.serve(ro, traffic.Split{Weight: 20})
	w.expect("TraefikService", `[.spec.weighted.services[].weight]`, `[100,0,80,20]`)
	w.expect("HTTPRoute", `[.spec.rules[] | [.backendRefs[].weight]]`, `[[100,0],[80,20],[1]]`)
}

func TestADroppedRouteFollowsPingAndPong(t *testing.T) {
	const target = `.metadata.annotations["alb.ingress.kubernetes.io/actions.root"] | fromjson | [.ForwardConfig.TargetGroups[].ServiceName]`
	const pingPong = `{stableService: "", canaryService: "", pingPong: {pingService: a-stable, pongService: a-canary}}`
	w := newWorld(t, traefikService, strings.Replace(ingress, "a-stable, port: {number: 80}", "root, port: {name: use-annotation}", 1))
	ro := rollout(t, "a", `{alb: {ingress: web, servicePort: 80, rootService: root}, `+viaTraefik[1:], pingPong)
	w.serve(ro, traffic.Split{Weight: 20, StablePingPong: v1alpha1.PPPing})
	reroute(t, ro, viaIstio, pingPong)
	for _, c := range []struct {
		stable          v1alpha1.PingPongType
		weights, target string
	}{{v1alpha1.PPPing, "[100,0]", "[a-stable]"}, {v1alpha1.PPPong, "[0,100]", "[a-canary]"}, {v1alpha1.PPPing, "[100,0]", "[a-stable]"}} {
		ro.Status.Canary.StablePingPong = c.stable
		for _, ref := range traffic.Recorded(ro) {
			must(t, w.releaseRef(ref, ro))
		}
		w.expect("TraefikService", `[.spec.weighted.services[:2][].weight]`, c.weights)
		w.expect("Ingress", target, c.target)
	}
}

func TestWhatIsDroppedFromANamedObjectFollowsPingAndPong(t *testing.T) {
	const target = `.metadata.annotations["alb.ingress.kubernetes.io/actions.root"] | fromjson | [.ForwardConfig.TargetGroups[].ServiceName]`
	const pingPong = `{stableService: "", canaryService: "", pingPong: {pingService: a-stable, pongService: a-canary}}`
	routes := hostRoutes + `
  - {name: too, route: [{destination: {host: a-stable}, weight: 100}, {destination: {host: a-canary}, weight: 0}]}
  - {name: by-hand, route: [{destination: {host: a-stable}, weight: 70}, {destination: {host: a-canary}, weight: 30}]}`
	for _, weight := range []int32{0, 20} {
		w := newWorld(t, routes, strings.Replace(ingress, "a-stable, port: {number: 80}", "root, port: {name: use-annotation}", 1))
		ro := rollout(t, "a", `{alb: {ingress: web, servicePort: 80, rootService: root}, istio: {virtualService: {name: web, routes: [a, too]}}}`, pingPong)
		w.serve(ro, traffic.Split{Weight: weight, StablePingPong: v1alpha1.PPPing})
		reroute(t, ro, `{alb: {ingress: web, servicePort: 80, rootService: b-stable}, istio: {virtualService: {name: web, routes: [a]}}}`, pingPong)
		for _, c := range []struct {
			stable          v1alpha1.PingPongType
			weights, target string
		}{{v1alpha1.PPPing, "[100,0,70,30]", "[a-stable]"}, {v1alpha1.PPPong, "[0,100,70,30]", "[a-canary]"}, {v1alpha1.PPPing, "[100,0,70,30]", "[a-stable]"}} {
			w.serve(ro, traffic.Split{Weight: weight, StablePingPong: c.stable})
			w.expect("VirtualService", `[.spec.http[2:][].route[].weight]`, c.weights)
			w.expect("Ingress", target, c.target)
		}
		w.releaseDeleted("a")
		w.expect("VirtualService", ".metadata.annotations", "null")
	}
}

func TestARestoredCanaryIngressIsAdopted(t *testing.T) {
	w, ro := newWorld(t, ingress), rollout(t, "a", viaNginx)
	w.serve(ro, traffic.Split{Weight: 20})
	w.patch("Ingress", `[{"op": "remove", "path": "/metadata/ownerReferences"}]`, "a-web-canary")
	if errs, err := w.check(rollout(t, "a", viaNginx)); len(errs) == 0 || err != nil {
		t.Errorf("a Rollout that never had it may take it: %v", err)
	}
	ro.UID = "restored"
	w.serve(ro, traffic.Split{Weight: 5})
	w.expect("Ingress", `[`+nginxWeight+`, .metadata.ownerReferences[].uid]`, "[5,restored]", "a-web-canary")
}

func TestAnALBActionThatAPathNeedsStays(t *testing.T) {
	const action = `.metadata.annotations["alb.ingress.kubernetes.io/actions.a-stable"]`
	object := strings.Replace(ingress, "a-stable, port: {number: 80}", "a-stable, port: {name: use-annotation}", 1)
	for name, leave := range map[string]func(*world, *v1alpha1.Rollout){
		"deleted": func(w *world, _ *v1alpha1.Rollout) { w.releaseDeleted("a") },
		"dropped": func(w *world, ro *v1alpha1.Rollout) { reroute(t, ro, "null"); w.serve(ro, traffic.Split{}) },
		"another root": func(w *world, ro *v1alpha1.Rollout) {
			reroute(t, ro, `{alb: {ingress: web, servicePort: 80, rootService: b-stable}}`)
			w.serve(ro, traffic.Split{Weight: 20})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, ro := newWorld(t, object), rollout(t, "a", viaALB)
			w.serve(ro, traffic.Split{Weight: 20, Experiments: experiment("a", 5)})
			leave(w, ro)
			w.expect("Ingress", action+` | fromjson | .ForwardConfig.TargetGroups`, `[{ServiceName:a-stable,ServicePort:80,Weight:100}]`)
		})
	}

	w := newWorld(t, object)
	w.serve(rollout(t, "a", viaALB), traffic.Split{Weight: 20})
	w.patch("Ingress", `[{"op": "replace", "path": "/metadata/annotations/alb.ingress.kubernetes.io~1actions.a-stable", "value": "{\"type\":\"redirect\"}"}]`)
	w.releaseDeleted("a")
	w.expect("Ingress", action+` | fromjson`, `{type:redirect}`)
}

func TestACanaryIngressKeepsNothing(t *testing.T) {
	w, ro := newWorld(t, ingress), rollout(t, "a", `{nginx: {stableIngress: web, additionalIngressAnnotations: {canary-by-header: x-user}}}`)
	w.serve(ro, traffic.Split{Weight: 20})
	reroute(t, ro, viaNginx)
	w.serve(ro, traffic.Split{Weight: 20})
	w.expect("Ingress", `.metadata.annotations | has("nginx.ingress.kubernetes.io/canary-by-header")`, "false", "a-web-canary")

	reroute(t, ro, "null")
	w.serve(ro, traffic.Split{})
	if err := w.client.Get(t.Context(), inShop("a-web-canary"), &networkingv1.Ingress{}); !apierrors.IsNotFound(err) {
		t.Errorf("it outlives its router: %v", err)
	}

	reroute(t, ro, `{nginx: {stableIngress: web, additionalIngressAnnotations: {canary: "true", canary-by-header: x-user, canary-by-header-value: qa},
		canaryIngressAnnotations: {nginx.ingress.kubernetes.io/canary-by-cookie: beta}}}`)
	w.serve(ro, traffic.Split{Weight: 20})
	w.patch("Ingress", `[{"op": "remove", "path": "/metadata/ownerReferences"}]`, "a-web-canary")
	must(t, w.releaseOrphan(traffic.Ref{Kind: "Ingress", Key: inShop("a-web-canary")}, inShop("a")))
	w.expect("Ingress", ".metadata.annotations", "{nginx.ingress.kubernetes.io/canary:true,nginx.ingress.kubernetes.io/canary-weight:0}", "a-web-canary")
}

// Argo Rollouts leaves no ledger, and format 1 leaves no pairs in it.
func TestWhatAnEarlierControllerLeftIsGivenBack(t *testing.T) {
	const shares = `route: [{destination: {host: a-stable}, weight: 75}, {destination: {host: a-canary}, weight: 20}, {destination: {host: a-trial}, weight: 5}]`
	const byHand = `{name: by-hand, route: [{destination: {host: a-stable}, weight: 70}, {destination: {host: a-canary}, weight: 30}]}`
	service := func(annotations, routes string) string {
		return `{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web, annotations: {` + annotations + `}}, spec: {http: [` + routes + `]}}`
	}
	dropped := func(weights v1alpha1.TrafficWeights) *v1alpha1.Rollout {
		ro := rollout(t, "a", "null")
		ro.Generation, ro.Status.ObservedGeneration, ro.Status.Canary.Weights = 2, "1", &weights
		return ro
	}

	w := newWorld(t, service("", `{name: a, `+shares+`}, `+byHand))
	w.serve(dropped(v1alpha1.TrafficWeights{
		Stable: v1alpha1.WeightDestination{ServiceName: "a-stable", Weight: 75}, Canary: v1alpha1.WeightDestination{ServiceName: "a-canary", Weight: 20},
		Additional: experiment("a", 5),
	}), traffic.Split{})
	w.expect("VirtualService", istioWeights, "[100,0,70,30]")

	w = newWorld(t, service("", `{route: [{destination: {host: web, subset: old}, weight: 80}, {destination: {host: web, subset: new}, weight: 20}]}`),
		`{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: web, annotations: {`+v1alpha1.AnnotationManagedBy+`: a}}, spec: {host: web,
  subsets: [{name: old, labels: {rollouts-pod-template-hash: v1}}, {name: new, labels: {rollouts-pod-template-hash: v2}}]}}`)
	w.serve(dropped(v1alpha1.TrafficWeights{
		Stable: v1alpha1.WeightDestination{PodTemplateHash: "v1", Weight: 80}, Canary: v1alpha1.WeightDestination{PodTemplateHash: "v2", Weight: 20},
	}), traffic.Split{})
	w.expect("VirtualService", istioWeights, "[100,0]")
	w.expect("DestinationRule", hashes, "[null,null]")

	w = newWorld(t, service(annotationAdditions+`: '{"shop/a": ["service:a-trial", "route:testers"]}'`,
		`{name: testers, match: [{}], route: [{destination: {host: a-canary}, weight: 100}]}, {name: a, `+shares+`}`))
	w.releaseDeleted("a")
	w.expect("VirtualService", "["+istioWeights+", .metadata.annotations]", "[[80,20],null]")
}

func TestAnAbortReachesEveryRouteThatIsLeft(t *testing.T) {
	subsets := strings.Replace(viaSubsets, "[NAME]", "[a]", 1)
	remove := func(kind string) func(*world, *v1alpha1.Rollout) {
		return func(w *world, _ *v1alpha1.Rollout) { must(w.t, w.client.Delete(w.t.Context(), w.objects[kind])) }
	}
	edit := func(routing string, more ...string) func(*world, *v1alpha1.Rollout) {
		return func(w *world, ro *v1alpha1.Rollout) { reroute(w.t, ro, routing, more...) }
	}
	for name, c := range map[string]struct {
		objects             []string
		routing             string
		harm                func(*world, *v1alpha1.Rollout)
		kind, program, want string
		object              []string
	}{
		"no DestinationRule": {[]string{subsetRoutes, sharedRule}, subsets, remove("DestinationRule"), "VirtualService", istioWeights + "[:2]", "[100,0]", nil},
		"no stable Ingress":  {[]string{ingress}, viaNginx, remove("Ingress"), "Ingress", nginxWeight, "0", []string{"a-web-canary"}},
		"one route missing": {[]string{hostRoutes}, viaIstio, edit(strings.Replace(viaIstio, "[NAME]", "[gone, a]", 1)),
			"VirtualService", istioWeights, "[100,0,100,0]", nil},
		"a wrong name":      {[]string{hostRoutes}, viaIstio, edit(`{istio: {virtualService: {name: "no/such"}}}`), "VirtualService", istioWeights, "[100,0,100,0]", nil},
		"an unknown router": {[]string{hostRoutes}, viaIstio, edit(`{smi: {}}`), "VirtualService", istioWeights, "[100,0,100,0]", nil},
		"an invalid router": {[]string{hostRoutes}, viaIstio, edit(`{maxTrafficWeight: 0, ` + viaIstio[1:]), "VirtualService", istioWeights, "[100,0,100,0]", nil},
		"subsets stay":      {[]string{subsetRoutes, sharedRule}, subsets, edit(`{istio: {}}`), "DestinationRule", hashes + "[:2]", "[1,2]", nil},
		"a garbled ledger": {[]string{hostRoutes}, viaIstio, func(w *world, _ *v1alpha1.Rollout) {
			w.patch("VirtualService", `[{"op": "replace", "path": "/metadata/annotations/flotilla.dev~1added-by-rollouts", "value": "{"}]`)
		}, "VirtualService", istioWeights, "[100,0,100,0]", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w, ro := newWorld(t, c.objects...), rollout(t, "a", c.routing)
			w.serve(ro, traffic.Split{Weight: 40, StableHash: "1", CanaryHash: "2"})
			c.harm(w, ro)
			for range 2 {
				_, err := w.tryApply(ro, traffic.Split{StableHash: "1", CanaryHash: "2"})
				must(t, err)
				w.expect(c.kind, c.program, c.want, c.object...)
			}
		})
	}
}

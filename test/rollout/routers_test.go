package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

// query runs a jq program on the object that "APIVERSION KIND NAME" names, and leaves the quotes out of the result.
func (a *app) query(ref, program string) string {
	a.t.Helper()
	words, object := strings.Fields(ref), &unstructured.Unstructured{}
	object.SetAPIVersion(words[0])
	object.SetKind(words[1])
	if err := bed.Client.Get(a.t.Context(), a.key(words[2]), object); err != nil {
		return err.Error()
	}
	var input any
	text, err := object.MarshalJSON()
	testbed.Must(a.t, err)
	testbed.Must(a.t, json.Unmarshal(text, &input))
	query, err := gojq.Parse(program)
	testbed.Must(a.t, err)
	output, _ := query.Run(input).Next()
	if err, failed := output.(error); failed {
		return err.Error()
	}
	text, err = json.Marshal(output)
	testbed.Must(a.t, err)
	return strings.ReplaceAll(string(text), `"`, "")
}

func (a *app) expectJSON(ref, program, want string) {
	a.t.Helper()
	testbed.Eventually(a.t, ref+" to have "+want, func() error {
		if got := a.query(ref, program); got != want {
			return fmt.Errorf("got %s; sizes %s", got, a.sizes())
		}
		return nil
	})
}

// neighbour returns a second app in the namespace, which another replica serves.
func (a *app) neighbour() *app {
	status, err := bed.Fleet.WaitSettled(a.t.Context())
	testbed.Must(a.t, err)
	b := a
	for i := 0; testbed.OwnerOf(status, b.ns, b.name) == testbed.OwnerOf(status, a.ns, a.name); i++ {
		b = a.named(fmt.Sprint("shop", i))
	}
	return b
}

// A router's texts have APP for a Rollout's name.
type router struct {
	// object has PARTS where each Rollout's part goes.
	object, part string
	routing      string
	// shares lists "SERVICE=WEIGHT" for every backend of the object at ref.
	ref, shares string
	// steps are those that only some routers have. With an experiment at 5%, they make shares list want for the Rollout.
	steps, want string
	builtIn     bool
}

const (
	headerStep = `{setHeaderRoute: {name: APP-header, match: [{headerName: x-user, headerValue: {exact: qa}}]}},`
	mirrorStep = `{setMirrorRoute: {name: APP-mirror, percentage: 35, match: [{method: {exact: GET}, path: {prefix: /}}]}},`
	trialStep  = `{experiment: {templates: [{name: trial, specRef: canary, weight: 5}]}},`
	backends   = `{name: APP-stable, port: 80, weight: 100}, {name: APP-canary, port: 80, weight: 0}`
	ingress    = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: route}, spec: {rules: [{http: {paths: [PARTS]}}]}}`
	path       = `{path: /APP, pathType: Prefix, backend: {service: {name: APP-stable, port: {number: 80}}}}`
)

func routers() map[string]router {
	gateway := func(kind, more string) router {
		return router{
			object:  `{apiVersion: gateway.networking.k8s.io/v1, kind: ` + kind + `, metadata: {name: route}, spec: {` + more + `rules: [PARTS]}}`,
			part:    `{backendRefs: [` + backends + `]}`,
			routing: `plugins: {argoproj-labs/gatewayAPI: {` + strings.ToLower(strings.TrimSuffix(kind, "Route")) + `Route: route}}`,
			ref:     "gateway.networking.k8s.io/v1 " + kind + " route", shares: `.spec.rules[].backendRefs[] | "\(.name)=\(.weight)"`,
			steps: headerStep + trialStep, want: "canary=1,stable=75,canary=20,trial=5",
		}
	}
	// These two kinds take a single rule.
	stream := func(kind, more string) router {
		r := gateway(kind, more)
		r.object, r.part = strings.Replace(r.object, "PARTS", "{backendRefs: [PARTS]}", 1), backends
		r.steps, r.want = trialStep, "stable=75,canary=20,trial=5"
		return r
	}
	return map[string]router{
		"HTTPRoute": gateway("HTTPRoute", ""),
		"GRPCRoute": gateway("GRPCRoute", ""),
		"TCPRoute":  stream("TCPRoute", ""),
		"TLSRoute":  stream("TLSRoute", "hostnames: [shop.test], "),
		"Istio": {
			object:  `{apiVersion: networking.istio.io/v1beta1, kind: VirtualService, metadata: {name: route}, spec: {hosts: [shop.test], http: [PARTS]}}`,
			part:    `{name: APP, route: [{destination: {host: APP-stable}, weight: 100}, {destination: {host: APP-canary}, weight: 0}]}`,
			routing: `istio: {virtualService: {name: route, routes: [APP]}}`,
			ref:     "networking.istio.io/v1beta1 VirtualService route",
			shares:  `.spec.http[] | if .mirror then "\(.mirror.host)=\(.mirrorPercentage.value)%" else .route[] | "\(.destination.host)=\(.weight)" end`,
			steps:   headerStep + mirrorStep + trialStep, want: "canary=100,canary=35%,stable=75,canary=20,trial=5",
		},
		"Traefik": {
			object: `{apiVersion: traefik.io/v1alpha1, kind: TraefikService, metadata: {name: route}, spec: {weighted: {services: [PARTS]}}}`,
			part:   backends, routing: `traefik: {weightedTraefikServiceName: route}`,
			ref: "traefik.io/v1alpha1 TraefikService route", shares: `.spec.weighted.services[] | "\(.name)=\(.weight)"`,
			steps: trialStep, want: "stable=75,canary=20,trial=5",
		},
		"ALB": {
			builtIn: true, object: ingress, part: path, routing: `alb: {ingress: route, servicePort: 80}`,
			ref: "networking.k8s.io/v1 Ingress route",
			shares: `.metadata.annotations | to_entries[] | select(.key | contains("/actions.")) | .value | fromjson |
				.ForwardConfig.TargetGroups | reverse[] | "\(.ServiceName)=\(.Weight)"`,
			steps: headerStep + trialStep, want: "canary=100,stable=75,trial=5,canary=20",
		},
	}
}

func (a *app) fill(text string) string { return strings.ReplaceAll(text, "APP", a.name) }

// shareRoute deploys two Rollouts of different replicas behind one route object.
func shareRoute(t *testing.T, r router) (a, b *app) {
	a = newApp(t)
	b = a.neighbour()
	bed.Apply(t, a.ns, strings.Replace(r.object, "PARTS", a.fill(r.part)+", "+b.fill(r.part), 1))
	for _, app := range []*app{a, b} {
		app.apply(app.fill(`strategy: {canary: {stableService: APP-stable, canaryService: APP-canary,
			trafficRouting: {managedRoutes: [{name: APP-header}, {name: APP-mirror}], `+r.routing+`},
			steps: [{setWeight: 20}, `+r.steps+` {pause: {}}]}}`), app.name+"-stable", app.name+"-canary", app.name+"-trial")
	}
	a.await("Healthy")
	b.await("Healthy")
	return a, b
}

func (a *app) expectShares(r router, want string) {
	a.t.Helper()
	a.expectJSON(r.ref, a.fill(`[`+r.shares+` | select(startswith("APP-")) | ltrimstr("APP-")] | join(",")`), want)
}

// runTrial reports the current step's Experiment as running behind the Service APP-trial.
func (a *app) runTrial() {
	a.t.Helper()
	testbed.Eventually(a.t, "the Experiment", func() error {
		experiment := &v1alpha1.Experiment{ObjectMeta: a.meta(a.get().Status.Canary.CurrentExperiment)}
		return bed.Client.Patch(a.t.Context(), experiment, testbed.MergePatch(a.t, a.fill(`{status: {phase: Running, templateStatuses: [{name: trial,
			serviceName: APP-trial, podTemplateHash: trial, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}]}}`)))
	})
}

func TestRolloutsOfTwoReplicasShareARoute(t *testing.T) {
	t.Parallel()
	for name, r := range routers() {
		t.Run(name, func(t *testing.T) {
			if !r.builtIn {
				routercrds.Need(t)
			}
			const whole = `[.spec, .metadata.labels, .metadata.annotations]`
			a, b := shareRoute(t, r)
			before := a.query(r.ref, whole)
			a.setImage("2")
			b.setImage("2")
			a.runTrial()
			b.runTrial()
			a.expectShares(r, r.want)
			b.expectShares(r, r.want)
			// What the schema prunes or defaults would be written again at each wake.
			a.expectQuiet()

			a.command("abort: true")
			a.await("Degraded")
			a.expectShares(r, "stable=100,canary=0")
			b.expectShares(r, r.want)
			b.command("promoteFull: true")
			b.await("Healthy")
			b.expectSelects(b.name+"-stable", "2")
			b.expectJSON(r.ref, whole, before)
		})
	}
}

func TestDeletingARolloutSparesItsNeighboursSubsets(t *testing.T) {
	routercrds.Need(t)
	t.Parallel()
	for name, deleted := range map[string]int{"the first": 0, "the second": 1} {
		t.Run(name, func(t *testing.T) {
			const rule = "networking.istio.io/v1beta1 DestinationRule route"
			a := newApp(t)
			apps := []*app{a, a.neighbour()}
			both := func(part string) string { return apps[0].fill(part) + ", " + apps[1].fill(part) }
			bed.Apply(t, a.ns, `{apiVersion: networking.istio.io/v1beta1, kind: VirtualService, metadata: {name: route}, spec: {hosts: [web], http: [`+
				both(`{name: APP, route: [{destination: {host: web, subset: APP-old}, weight: 100}, {destination: {host: web, subset: APP-new}}]}`)+`]}}`)
			bed.Apply(t, a.ns, `{apiVersion: networking.istio.io/v1beta1, kind: DestinationRule, metadata: {name: route}, spec: {host: web, subsets: [`+
				both(`{name: APP-old, labels: {app: APP}}, {name: APP-new, labels: {app: APP}}`)+`]}}`)
			expect := func(app *app, hash string) {
				t.Helper()
				app.expectJSON(rule, app.fill(`[.spec.subsets[] | select(.labels.app == "APP") | .labels["`+v1alpha1.LabelPodTemplateHash+`"]] | unique`), "["+hash+"]")
			}
			for _, app := range apps {
				app.deploy(app.fill(`strategy: {canary: {trafficRouting: {istio: {virtualService: {name: route, routes: [APP]},
					destinationRule: {name: route, stableSubsetName: APP-old, canarySubsetName: APP-new}}}}}`))
				expect(app, app.get().Status.StableRS)
			}
			gone, stays := apps[deleted], apps[1-deleted]
			generation, err := strconv.Atoi(a.query(rule, ".metadata.generation"))
			testbed.Must(t, err)

			testbed.Must(t, bed.Client.Delete(t.Context(), gone.get()))
			stays.expectJSON(rule, `.metadata.annotations | [.["`+v1alpha1.AnnotationManagedBy+`"], (.["flotilla.dev/added-by-rollouts"] | fromjson | keys[])]`,
				stays.fill("[APP,"+a.ns+"/APP]"))
			expect(stays, stays.get().Status.StableRS)
			stays.expectJSON(rule, gone.fill(`[.spec.subsets[].labels | select(.app == "APP")] | unique`), gone.fill("[{app:APP}]"))
			// Subsets that were stripped and then repaired would have taken a second change.
			stays.expectJSON(rule, ".metadata.generation", strconv.Itoa(generation+1))
		})
	}
}

const nginxWeight = `.metadata.annotations["nginx.ingress.kubernetes.io/canary-weight"]`

func TestRolloutsOfTwoReplicasShareAnNginxIngress(t *testing.T) {
	a, b := shareRoute(t, router{object: ingress, part: path, routing: `nginx: {stableIngress: route}`})
	expect := func(app *app, weight string) {
		t.Helper()
		app.expectJSON(app.fill("networking.k8s.io/v1 Ingress APP-route-canary"),
			`[(.spec.rules[].http.paths[] | .path, .backend.service.name), `+nginxWeight+`]`, app.fill("[/APP,APP-canary,"+weight+"]"))
	}
	a.setImage("2")
	b.setImage("2")
	a.await("Paused")
	b.await("Paused")
	expect(a, "20")
	a.expectQuiet()
	a.command("abort: true")
	expect(a, "0")
	expect(b, "20")
}

func TestARouteThatWasChangedIsRepaired(t *testing.T) {
	r := routers()["ALB"]
	r.steps = ""
	a, _ := shareRoute(t, r)
	a.setImage("2")
	a.await("Paused")
	bed.Kubectl(t, "annotate", "ingress", "route", "-n", a.ns, "alb.ingress.kubernetes.io/actions.web-stable-").OK(t)
	a.expectShares(r, "stable=80,canary=20")
}

func TestAnAbortGoesOnPastARouteThatRefusesIt(t *testing.T) {
	r, a := routers()["ALB"], newApp(t)
	object := strings.Replace(r.object, "PARTS", a.fill(r.part), 1)
	bed.Apply(t, a.ns, object)
	bed.Apply(t, a.ns, strings.Replace(object, "name: route", "name: locked", 1))
	a.deploy(a.fill(`replicas: 2, strategy: {canary: {stableService: APP-stable, canaryService: APP-canary,
		trafficRouting: {alb: {ingresses: [locked, route], servicePort: 80}}, steps: [{setWeight: 20}, {pause: {}}]}}`), a.name+"-stable", a.name+"-canary")
	a.setImage("2")
	a.await("Paused")
	bed.Apply(t, a.ns, `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: `+a.ns+`}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [ingresses]}]},
  validations: [{expression: "object.metadata.name != 'locked' || object.metadata.namespace != '`+a.ns+`'"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: `+a.ns+`},
  spec: {policyName: `+a.ns+`, validationActions: [Deny]}}`)
	label := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"a": "b"}}}`))
	testbed.Eventually(t, "the policy to take effect", func() error {
		err := bed.Client.Patch(t.Context(), &networkingv1.Ingress{ObjectMeta: a.meta("locked")}, label, client.DryRunAll)
		if !apierrors.IsInvalid(err) {
			return errors.Join(errors.New("the policy does not refuse a change yet"), err)
		}
		return nil
	})

	a.command("abort: true")
	a.await("Degraded")
	a.expectShares(r, "stable=100,canary=0")
	a.expectSelects(a.name+"-canary", "1")
	a.expect("a warning", "true", func() string { return fmt.Sprint(strings.Contains(a.reasons(), v1alpha1.ReasonTrafficRoutingError)) })

	bed.Kubectl(t, "delete", "validatingadmissionpolicybinding", a.ns).OK(t)
	r.ref = strings.Replace(r.ref, "route", "locked", 1)
	a.expectShares(r, "stable=100,canary=0")
}

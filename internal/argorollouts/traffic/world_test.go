package traffic_test

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/itchyny/gojq"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Context() context.Context
	Fatalf(string, ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// world is a fake cluster with route objects in the namespace "shop".
type world struct {
	rolloutclient.Client
	client  client.Client
	t       tester
	objects map[string]*unstructured.Unstructured // as they were at the start, by kind
}

// newWorld stores the YAML documents.
func newWorld(t tester, documents ...string) *world {
	w := &world{t: t, objects: map[string]*unstructured.Unstructured{}}
	scheme := runtime.NewScheme()
	must(t, corev1.AddToScheme(scheme))
	must(t, networkingv1.AddToScheme(scheme))
	must(t, v1alpha1.AddToScheme(scheme))
	var versions []schema.GroupVersion
	builder := fake.NewClientBuilder().WithScheme(scheme).WithTypeConverters(managedfields.NewDeducedTypeConverter())
	for _, document := range documents {
		obj := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(document), obj))
		obj.SetNamespace("shop")
		w.objects[obj.GetKind()] = obj
		versions = append(versions, obj.GroupVersionKind().GroupVersion())
		builder.WithObjects(obj)
	}
	mapper := meta.NewDefaultRESTMapper(versions)
	for _, obj := range w.objects {
		mapper.Add(obj.GroupVersionKind(), meta.RESTScopeNamespace)
	}
	c := builder.WithRESTMapper(mapper).Build()
	w.client = c
	w.Client.Client, w.Read = c, func(ctx context.Context, key client.ObjectKey, obj client.Object) error { return c.Get(ctx, key, obj) }
	return w
}

// edit observes, decides and writes as the runner does, and returns what it has written as Kind/name.
func (w *world) edit(ro *v1alpha1.Rollout, inputs traffic.Inputs, decide func(*traffic.Editor) (plan.Actions, error)) (written []string, _ error) {
plans:
	for {
		routes, _ := w.Routes(w.t.Context(), ro, inputs) // the Editor reports what it could not read
		actions, unmade := decide(routes.Editor())
		for _, action := range actions {
			edit := action.Change.(traffic.Edit)
			if err := w.WriteRoute(w.t.Context(), edit); err != nil {
				inputs.Tried = append(inputs.Tried, plan.Outcome{Change: edit, Err: err})
				continue plans
			}
			written = append(written, edit.Ref.Kind+"/"+edit.Ref.Key.Name)
		}
		return written, unmade
	}
}

func (w *world) tryApply(ro *v1alpha1.Rollout, split traffic.Split) ([]string, error) {
	running := &v1alpha1.Experiment{Status: v1alpha1.ExperimentStatus{Phase: v1alpha1.AnalysisPhaseRunning}}
	for _, side := range split.Experiments {
		running.Status.TemplateStatuses = append(running.Status.TemplateStatuses, v1alpha1.TemplateStatus{ServiceName: side.ServiceName, AvailableReplicas: 1})
	}
	return w.edit(ro, traffic.Inputs{Experiments: []*v1alpha1.Experiment{running}}, func(e *traffic.Editor) (plan.Actions, error) { return e.Apply(split) })
}

func (w *world) releaseRef(ref traffic.Ref, ro *v1alpha1.Rollout) error {
	_, err := w.edit(ro, traffic.Inputs{Also: []traffic.Ref{ref}}, func(e *traffic.Editor) (plan.Actions, error) { return e.Release(ref) })
	return err
}

func (w *world) releaseOrphan(ref traffic.Ref, holder client.ObjectKey) error {
	return w.releaseRef(ref, &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: holder.Namespace, Name: holder.Name}})
}

func (w *world) check(ro *v1alpha1.Rollout) (field.ErrorList, error) {
	return w.CheckRoutes(w.t.Context(), ro)
}

// apply carries out a split, and checks that doing so again writes nothing.
func (w *world) apply(ro *v1alpha1.Rollout, split traffic.Split) []string {
	w.t.Helper()
	must(w.t, traffic.Validate(ro).ToAggregate())
	written, err := w.tryApply(ro, split)
	must(w.t, err)
	if again, err := w.tryApply(ro, split); err != nil || len(again) > 0 {
		w.t.Fatalf("applying %+v again wrote %v: %v", split, again, err)
	}
	return written
}

// query runs a jq program on the stored object of a kind, by default the one given at the start.
func (w *world) query(kind, program string, name ...string) string {
	w.t.Helper()
	obj := w.objects[kind].DeepCopy()
	must(w.t, w.client.Get(w.t.Context(), client.ObjectKey{Namespace: "shop", Name: append(name, obj.GetName())[0]}, obj))
	var input any
	text, err := json.Marshal(obj)
	must(w.t, err)
	must(w.t, json.Unmarshal(text, &input))
	query, err := gojq.Parse(program)
	must(w.t, err)
	output, _ := query.Run(input).Next()
	if err, failed := output.(error); failed {
		w.t.Fatalf("%s: %v", program, err)
	}
	text, err = json.Marshal(output)
	must(w.t, err)
	return strings.ReplaceAll(string(text), `"`, "")
}

func (w *world) expect(kind, program, want string, name ...string) {
	w.t.Helper()
	if got := w.query(kind, program, name...); got != want {
		w.t.Fatalf("%s %s\n got %s\nwant %s", kind, program, got, want)
	}
}

// rollout makes a canary with the Services NAME-stable and NAME-canary. more is added to its strategy.
func rollout(t tester, name, routing string, more ...string) *v1alpha1.Rollout {
	t.Helper()
	ro := &v1alpha1.Rollout{}
	ro.Namespace, ro.Name, ro.UID = "shop", name, types.UID(name)
	ro.Spec.Strategy.Canary = &v1alpha1.CanaryStrategy{StableService: name + "-stable", CanaryService: name + "-canary"}
	for _, text := range append(more, "trafficRouting: "+routing) {
		must(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "NAME", name)), ro.Spec.Strategy.Canary))
	}
	return ro
}

// The objects below each serve two Rollouts, a and b.
const (
	httpRoute = `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, labels: {team: shop}}
spec:
  rules:
  - matches: [{path: {type: PathPrefix, value: /a}, method: GET}]
    timeouts: {request: 5s}
    backendRefs: [{name: a-stable, port: 80, weight: 100}, {name: a-canary, port: 80, weight: 0}]
  - matches: [{path: {type: PathPrefix, value: /b}}]
    backendRefs: [{name: b-stable, port: 80, weight: 100}, {name: b-canary, port: 80, weight: 0}]
  - matches: [{headers: [{name: x-debug, type: Exact, value: "on"}]}]
    backendRefs: [{name: a-canary, port: 80, weight: 1}]`
	hostRoutes = `
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web}
spec:
  http:
  - name: a
    retries: {attempts: 3}
    route:
    - {destination: {host: a-stable.shop.svc.cluster.local, port: {number: 80}}, weight: 100}
    - {destination: {host: a-canary.shop.svc.cluster.local, port: {number: 80}}, weight: 0}
  - name: b
    route: [{destination: {host: b-stable}, weight: 100}, {destination: {host: b-canary}, weight: 0}]`
	traefikService = `
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata: {name: web}
spec:
  weighted:
    services:
    - {name: a-stable, port: 80, weight: 100}
    - {name: a-canary, port: 80, weight: 0}
    - {name: b-stable, port: 80, weight: 100}
    - {name: b-canary, port: 80, weight: 0}`
	ingress = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: edge
  tls: [{hosts: [shop.test], secretName: tls}]
  rules:
  - host: empty.test
  - host: shop.test
    http:
      paths:
      - {path: /a, pathType: Prefix, backend: {service: {name: a-stable, port: {number: 80}}}}
      - {path: /b, pathType: Prefix, backend: {service: {name: b-stable, port: {number: 80}}}}
      - {path: /static, pathType: Prefix, backend: {resource: {kind: Bucket, name: files}}}`
	experimentA = `{apiVersion: v1, kind: Service, metadata: {name: a-trial}, spec: {ports: [{port: 8080}]}}`
	experimentB = `{apiVersion: v1, kind: Service, metadata: {name: b-trial}, spec: {ports: [{port: 8080}]}}`

	viaGateway = `{managedRoutes: [{name: testers}], plugins: {argoproj-labs/gatewayAPI: {httpRoute: web}}}`
	viaIstio   = `{managedRoutes: [{name: shadow}, {name: testers}], istio: {virtualService: {name: web, routes: [NAME]}}}`
	viaTraefik = `{traefik: {weightedTraefikServiceName: web}}`
	viaNginx   = `{nginx: {stableIngress: web}}`
	viaALB     = `{managedRoutes: [{name: NAME-testers}], alb: {ingress: web, servicePort: 80}}`
)

func headerStep(name string, value v1alpha1.StringMatch) v1alpha1.CanaryStep {
	return v1alpha1.CanaryStep{SetHeaderRoute: &v1alpha1.SetHeaderRoute{
		Name: name, Match: []v1alpha1.HeaderRoutingMatch{{HeaderName: "x-user", HeaderValue: &value}},
	}}
}

func experiment(rollout string, weight int32) []v1alpha1.WeightDestination {
	return []v1alpha1.WeightDestination{{ServiceName: rollout + "-trial", Weight: weight, PodTemplateHash: "trial"}}
}

package rolloutmodel

import (
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Each router has objects of its own, named after it.
const (
	nginx    = "nginx"
	alb      = "alb"
	pingPong = "pingpong"
	traefik  = "traefik"
	gateway  = "gateway"
	istio    = "istio"
	subsets  = "subsets"

	// experimentService is the Service of every Experiment.
	experimentService = "trial"
)

func routers() []string { return []string{nginx, alb, pingPong, traefik, gateway, istio, subsets} }

func serviceNames() []string {
	return []string{"stable", "canary", "ping", "pong", "active", "preview"}
}

// routeKeys has the object with the weights first.
func routeKeys(router string) []Key {
	switch router {
	case traefik:
		return []Key{{"TraefikService", router}}
	case gateway:
		return []Key{{"HTTPRoute", router}}
	case istio:
		return []Key{{"VirtualService", router}}
	case subsets:
		return []Key{{"VirtualService", router}, {"DestinationRule", router}}
	}
	return []Key{{"Ingress", router}}
}

type (
	object = map[string]any
	list   = []any
)

// written returns an object as the user writes it.
func (m *model) written(key Key) client.Object {
	meta := metav1.ObjectMeta{Name: key.Name}
	custom := func(apiVersion string, spec object) client.Object {
		return &unstructured.Unstructured{Object: object{"apiVersion": apiVersion, "kind": key.Kind, "metadata": object{"name": key.Name}, "spec": spec}}
	}
	sides := func(side func(name string, weight int64) object) list {
		return list{side("stable", 100), side("canary", 0)}
	}
	backend := func(name string, weight int64) object {
		return object{"name": name, "port": int64(80), "weight": weight}
	}
	switch key.Kind {
	case "Service":
		return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{ClusterIP: "None", Selector: appLabels(), Ports: []corev1.ServicePort{{Port: 80}}}}
	case "Deployment":
		return m.spec.deployment(0)
	case "AnalysisTemplate":
		metric := v1alpha1.Metric{Name: "up", Provider: v1alpha1.MetricProvider{Web: &v1alpha1.WebMetric{URL: "http://metrics.test"}}}
		if key.Name == "watch" {
			metric.Interval, metric.FailureLimit = v1alpha1.DurationString(interval.String()), amount(1000)
		}
		return &v1alpha1.AnalysisTemplate{ObjectMeta: meta, Spec: v1alpha1.AnalysisTemplateSpec{Metrics: []v1alpha1.Metric{metric}}}
	case "TraefikService":
		return custom("traefik.io/v1alpha1", object{"weighted": object{"services": sides(backend)}})
	case "HTTPRoute":
		return custom("gateway.networking.k8s.io/v1", object{"rules": list{object{"backendRefs": sides(backend)}}})
	case "VirtualService":
		return custom("networking.istio.io/v1beta1", object{"hosts": list{Name}, "http": list{object{"name": "main", "route": sides(func(name string, weight int64) object {
			if key.Name == subsets {
				return object{"destination": object{"host": Name, "subset": name}, "weight": weight}
			}
			return object{"destination": object{"host": name}, "weight": weight}
		})}}})
	case "DestinationRule":
		return custom("networking.istio.io/v1beta1", object{"host": Name, "subsets": sides(func(name string, _ int64) object {
			return object{"name": name, "labels": object{"app": Name}}
		})})
	}
	service := networkingv1.IngressServiceBackend{Name: "root", Port: networkingv1.ServiceBackendPort{Name: "use-annotation"}}
	if key.Name == nginx {
		service = networkingv1.IngressServiceBackend{Name: "stable", Port: networkingv1.ServiceBackendPort{Number: 80}}
	}
	path := networkingv1.HTTPIngressPath{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: networkingv1.IngressBackend{Service: &service}}
	return &networkingv1.Ingress{ObjectMeta: meta, Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
		IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{path}}},
	}}}}
}

// A share is some of the requests, and where they go.
type share struct {
	weight int64
	// to is a Service or, with subset set, an Istio subset.
	to     string
	subset bool
	// header is set for a rule that only some requests match.
	header bool
}

// shares reads a router's objects as its proxy would, and leaves out whatever gets no requests.
func (s *State) shares(router string) (shares []share) {
	add := func(sh share) {
		if sh.weight != 0 {
			shares = append(shares, sh)
		}
	}
	switch route := s.Objects[routeKeys(router)[0]].(type) {
	case *networkingv1.Ingress:
		if router == nginx {
			var weight int64
			if canary := s.Objects[Key{"Ingress", Name + "-nginx-canary"}]; canary != nil {
				weight, _ = strconv.ParseInt(canary.GetAnnotations()["nginx.ingress.kubernetes.io/canary-weight"], 10, 64)
			}
			add(share{weight: 100 - weight, to: "stable"})
			add(share{weight: weight, to: "canary"})
			break
		}
		for _, path := range route.Spec.Rules[0].HTTP.Paths {
			var action struct {
				ForwardConfig struct {
					TargetGroups []struct {
						ServiceName string
						Weight      int64
					}
				}
			}
			name := path.Backend.Service.Name
			_ = json.Unmarshal([]byte(route.Annotations["alb.ingress.kubernetes.io/actions."+name]), &action) // without one, the path leads nowhere
			for _, target := range action.ForwardConfig.TargetGroups {
				add(share{weight: target.Weight, to: target.ServiceName, header: name != "root"})
			}
		}
	case *unstructured.Unstructured:
		spec := at[object](route.Object, "spec")
		rules := append(append(list{at[object](spec, "weighted")}, at[list](spec, "rules")...), at[list](spec, "http")...)
		for _, rule := range rules {
			header := len(at[list](rule, "match")) > 0
			for _, match := range at[list](rule, "matches") {
				header = header || at[list](match, "headers") != nil
			}
			for _, field := range []string{"services", "backendRefs", "route"} {
				for _, backend := range at[list](rule, field) {
					sh, destination := share{weight: at[int64](backend, "weight"), to: at[string](backend, "name"), header: header}, at[object](backend, "destination")
					if header {
						sh.weight = 100
					}
					if destination != nil {
						sh.to, _, _ = strings.Cut(at[string](destination, "host"), ".")
					}
					if subset := at[string](destination, "subset"); subset != "" {
						sh.to, sh.subset = subset, true
					}
					add(sh)
				}
			}
		}
	}
	return shares
}

func at[T any](parent any, key string) T {
	fields, _ := parent.(object)
	value, _ := fields[key].(T)
	return value
}

// selector returns the revision that a Service selects, which is empty if it selects them all.
func (s *State) selector(name string) (hash string, exists bool) {
	service, exists := s.Objects[Key{"Service", name}].(*corev1.Service)
	if !exists {
		return "", false
	}
	return service.Spec.Selector[v1alpha1.LabelPodTemplateHash], true
}

func (s *State) destination(sh share) (hash string, exists bool) {
	switch {
	case sh.to == Name:
		return "", true
	case !sh.subset:
		return s.selector(sh.to)
	}
	if rule, ok := s.Objects[Key{"DestinationRule", subsets}].(*unstructured.Unstructured); ok {
		for _, subset := range at[list](at[object](rule.Object, "spec"), "subsets") {
			if at[string](subset, "name") == sh.to {
				return at[string](at[object](subset, "labels"), v1alpha1.LabelPodTemplateHash), true
			}
		}
	}
	return "", false
}

// traffic returns where the requests of the Rollout's users go. Without a router, they go to every pod.
func (s *State) traffic(in shape) []share {
	switch {
	case in.blueGreen:
		return []share{{weight: 100, to: "active"}}
	case in.router == "":
		return []share{{weight: 100, to: Name}}
	}
	return s.shares(in.router)
}

// reaches reports whether a share leads to a ready pod of an image, or of any image if that is empty.
func (s *State) reaches(sh share, image string) bool {
	hash, exists := s.destination(sh)
	for _, pod := range s.Pods {
		if exists && pod.Ready && (hash == "" || hash == pod.Hash) && (image == "" || image == pod.Image) {
			return true
		}
	}
	return false
}

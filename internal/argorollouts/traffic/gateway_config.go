package traffic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strict "sigs.k8s.io/json"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const (
	// gatewayPlugin is the plugin whose configuration the built-in Gateway API router takes.
	gatewayPlugin = "argoproj-labs/gatewayAPI"
	gatewayGroup  = "gateway.networking.k8s.io"
)

type gatewayConfig struct {
	Namespace string `json:"namespace"`
	// ConfigMap is where the plugin notes its header rules. They are noted on the route itself here.
	ConfigMap string `json:"configMap"`

	HTTPRoute string `json:"httpRoute"`
	GRPCRoute string `json:"grpcRoute"`
	TCPRoute  string `json:"tcpRoute"`
	TLSRoute  string `json:"tlsRoute"`

	HTTPRoutes []gatewayRoute `json:"httpRoutes"`
	GRPCRoutes []gatewayRoute `json:"grpcRoutes"`
	TCPRoutes  []gatewayRoute `json:"tcpRoutes"`
	TLSRoutes  []gatewayRoute `json:"tlsRoutes"`

	HTTPRouteSelector *metav1.LabelSelector `json:"httpRouteSelector"`
	GRPCRouteSelector *metav1.LabelSelector `json:"grpcRouteSelector"`
	TCPRouteSelector  *metav1.LabelSelector `json:"tcpRouteSelector"`
	TLSRouteSelector  *metav1.LabelSelector `json:"tlsRouteSelector"`

	InProgressLabelKey     string `json:"inProgressLabelKey"`
	InProgressLabelValue   string `json:"inProgressLabelValue"`
	DisableInProgressLabel bool   `json:"disableInProgressLabel"`
}

type gatewayRoute struct {
	Name            string `json:"name"`
	UseHeaderRoutes bool   `json:"useHeaderRoutes"`
}

// routeSet is the routes of one kind that a Rollout steers.
type routeSet struct {
	kind     string
	named    []gatewayRoute
	selector *metav1.LabelSelector
}

func newGateway(text json.RawMessage) gateway {
	var c gatewayConfig
	unknown, err := strict.UnmarshalStrict(text, &c)
	g := gateway{namespace: c.Namespace, invalid: errors.Join(append(unknown, err)...)}
	if !c.DisableInProgressLabel {
		g.labelKey = cmp.Or(c.InProgressLabelKey, "rollouts.argoproj.io/gatewayapi-canary")
		g.labelValue = cmp.Or(c.InProgressLabelValue, "in-progress")
	}
	add := func(kind, one string, more []gatewayRoute, selector *metav1.LabelSelector) {
		if one != "" {
			more = append(more, gatewayRoute{Name: one, UseHeaderRoutes: true})
		}
		for i := range more {
			more[i].UseHeaderRoutes = more[i].UseHeaderRoutes && (kind == "HTTPRoute" || kind == "GRPCRoute")
		}
		if len(more) > 0 || selector != nil {
			g.sets = append(g.sets, routeSet{kind, more, selector})
		}
	}
	add("HTTPRoute", c.HTTPRoute, c.HTTPRoutes, c.HTTPRouteSelector)
	add("GRPCRoute", c.GRPCRoute, c.GRPCRoutes, c.GRPCRouteSelector)
	add("TCPRoute", c.TCPRoute, c.TCPRoutes, c.TCPRouteSelector)
	add("TLSRoute", c.TLSRoute, c.TLSRoutes, c.TLSRouteSelector)
	return g
}

func (g gateway) validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList {
	errs := requireServices(canary)
	if g.invalid != nil {
		return append(errs, field.Invalid(path, field.OmitValueType{}, g.invalid.Error()))
	}
	if len(g.sets) == 0 {
		errs = append(errs, field.Required(path, "name a route, such as httpRoute, or give a selector"))
	}
	for _, set := range g.sets {
		var names []string
		for _, route := range set.named {
			names = append(names, route.Name)
		}
		errs = append(errs, validateNames(names, path)...)
		if _, err := metav1.LabelSelectorAsSelector(set.selector); err != nil {
			errs = append(errs, field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("selector of %ss: %v", set.kind, err)))
		}
	}
	return errs
}

func (s routeSet) list(namespace string) (Query, error) {
	selector, err := metav1.LabelSelectorAsSelector(s.selector)
	if err != nil {
		return Query{}, misfit{err}
	}
	return listOf(s.kind, namespace, selector.String()), nil
}

// routes adds those that the selector finds now to the named ones.
func (s routeSet) routes(o *Objects, namespace string) ([]gatewayRoute, error) {
	if s.selector == nil {
		return s.named, nil
	}
	list, err := s.list(namespace)
	if err != nil {
		return s.named, err
	}
	items, err := o.answer(list)
	routes := slices.Clone(s.named)
	for _, item := range items {
		if !slices.ContainsFunc(s.named, func(r gatewayRoute) bool { return r.Name == item.GetName() }) {
			routes = append(routes, gatewayRoute{Name: item.GetName()})
		}
	}
	return routes, err
}

package traffic

import (
	"fmt"
	"slices"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// These are the AWS Load Balancer Controller's formats. Field order and spelling are those that
// Argo Rollouts writes, so that a takeover changes no annotation.
type (
	albAction struct {
		Type          string
		ForwardConfig albForward
	}
	albForward struct {
		TargetGroups                []albTarget
		TargetGroupStickinessConfig *albStickiness `json:",omitempty"`
	}
	albTarget struct {
		ServiceName string
		ServicePort string
		Weight      int32
	}
	albStickiness struct {
		Enabled         bool
		DurationSeconds int64
	}
	albCondition struct {
		Field  string    `json:"field"`
		Header albHeader `json:"httpHeaderConfig"`
	}
	albHeader struct {
		Name   string   `json:"httpHeaderName"`
		Values []string `json:"values"`
	}
)

// annotations returns the values, still to be encoded, of all annotations that the split needs.
func (a alb) annotations(d desired) map[string]any {
	names := d.pingPongServices()
	targets := []albTarget{a.target(names.canary, d.Weight)}
	for _, experiment := range d.Experiments {
		targets = append(targets, a.target(experiment.ServiceName, experiment.Weight))
	}
	targets = append(targets, a.target(names.stable, d.stableWeight()))
	out := map[string]any{a.annotation("actions", a.root(d)): a.forward(targets...)}
	for _, route := range d.headerRoutes() {
		out[a.annotation("actions", route.Name)] = a.forward(a.target(names.canary, 100))
		out[a.annotation("conditions", route.Name)] = albConditions(route)
	}
	return out
}

func (a alb) target(service string, weight int32) albTarget {
	return albTarget{ServiceName: service, ServicePort: fmt.Sprint(a.ServicePort), Weight: weight}
}

func (a alb) forward(targets ...albTarget) albAction {
	action := albAction{Type: "forward", ForwardConfig: albForward{TargetGroups: targets}}
	if s := a.StickinessConfig; s != nil && s.Enabled {
		action.ForwardConfig.TargetGroupStickinessConfig = &albStickiness{Enabled: true, DurationSeconds: s.DurationSeconds}
	}
	return action
}

// albConditions asks for every header, with any of the values given for it.
func albConditions(route *v1alpha1.SetHeaderRoute) []albCondition {
	var conditions []albCondition
	for _, match := range route.Match {
		at := slices.IndexFunc(conditions, func(c albCondition) bool { return c.Header.Name == match.HeaderName })
		if at < 0 {
			at = len(conditions)
			conditions = append(conditions, albCondition{Field: "http-header", Header: albHeader{Name: match.HeaderName}})
		}
		conditions[at].Header.Values = append(conditions[at].Header.Values, match.HeaderValue.Exact)
	}
	return conditions
}

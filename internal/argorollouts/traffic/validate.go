package traffic

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Validate checks trafficRouting and the steps that depend on it, from the Rollout alone.
func Validate(ro *v1alpha1.Rollout) field.ErrorList {
	canary := ro.Spec.Strategy.Canary
	if canary == nil {
		return nil
	}
	v := validator{canary: canary, routers: routersOf(ro)}
	if routing := canary.TrafficRouting; routing != nil {
		if v.errs = refuseOthers(routing); len(v.errs) > 0 {
			return v.errs
		}
		v.routing(routing)
	}
	for i, step := range canary.Steps {
		v.step(step, canaryPath().Child("steps").Index(i))
	}
	return v.errs
}

func refuseOthers(routing *v1alpha1.RolloutTrafficRouting) field.ErrorList {
	var errs field.ErrorList
	refuse := func(set bool, path *field.Path) {
		if set {
			errs = append(errs, field.Forbidden(path, "this router is not supported; use istio, nginx, alb, traefik or the plugin "+gatewayPlugin))
		}
	}
	refuse(routing.Ambassador != nil, routingPath().Child("ambassador"))
	refuse(routing.Apisix != nil, routingPath().Child("apisix"))
	refuse(routing.AppMesh != nil, routingPath().Child("appMesh"))
	refuse(routing.SMI != nil, routingPath().Child("smi"))
	for _, name := range slices.Sorted(maps.Keys(routing.Plugins)) {
		refuse(name != gatewayPlugin, routingPath().Child("plugins").Key(name))
	}
	return errs
}

type validator struct {
	canary  *v1alpha1.CanaryStrategy
	routers []configured
	errs    field.ErrorList
	// weight is the canary's, as of the steps so far.
	weight int32
}

func (v *validator) routing(routing *v1alpha1.RolloutTrafficRouting) {
	for _, router := range v.routers {
		v.errs = append(v.errs, router.validate(v.canary, router.path)...)
		// A router that counts in hundredths would take the weights for something else.
		if ptr.Deref(routing.MaxTrafficWeight, 100) != 100 && !router.supports(maxWeight) {
			v.errs = append(v.errs, field.Forbidden(routingPath().Child("maxTrafficWeight"), fmt.Sprintf("%s does not support it", router.path)))
		}
	}
	if total := routing.MaxTrafficWeight; total != nil && *total < 1 {
		v.errs = append(v.errs, field.Invalid(routingPath().Child("maxTrafficWeight"), *total, "must be positive"))
	}
	if v.canary.PingPong != nil {
		v.need(pingPong, canaryPath().Child("pingPong"))
	}
	v.errs = append(v.errs, validateNames(v.managedNames(), routingPath().Child("managedRoutes"))...)
}

func (v *validator) managedNames() []string {
	var names []string
	if v.canary.TrafficRouting != nil {
		for _, route := range v.canary.TrafficRouting.ManagedRoutes {
			names = append(names, route.Name)
		}
	}
	return names
}

// need requires that at least one of the Rollout's routers has the feature.
func (v *validator) need(f feature, path *field.Path) {
	if !slices.ContainsFunc(v.routers, func(r configured) bool { return r.supports(f) }) {
		v.errs = append(v.errs, field.Forbidden(path, fmt.Sprintf("%s needs trafficRouting with a router that supports it", f)))
	}
}

func (v *validator) step(step v1alpha1.CanaryStep, path *field.Path) {
	v.weight = ptr.Deref(step.SetWeight, v.weight)
	if route := step.SetHeaderRoute; route != nil {
		v.managed(headerRoutes, route.Name, path)
		for i, match := range route.Match {
			v.match(ptr.Deref(match.HeaderValue, v1alpha1.StringMatch{}), path.Child("setHeaderRoute", "match").Index(i).Child("headerValue"))
		}
	}
	if route := step.SetMirrorRoute; route != nil {
		v.managed(mirrorRoutes, route.Name, path)
		v.mirror(route, path.Child("setMirrorRoute"))
	}
	if step.Experiment != nil {
		v.experiment(step.Experiment, path.Child("experiment", "templates"))
	}
}

func (v *validator) managed(f feature, name string, step *field.Path) {
	path := step.Child(string(f))
	v.need(f, path)
	if !slices.Contains(v.managedNames(), name) {
		v.errs = append(v.errs, field.Invalid(path.Child("name"), name, "must be listed in trafficRouting.managedRoutes"))
	}
}

func (v *validator) mirror(route *v1alpha1.SetMirrorRoute, path *field.Path) {
	if percent := ptr.Deref(route.Percentage, 100); percent < 0 || percent > 100 {
		v.errs = append(v.errs, field.Invalid(path.Child("percentage"), percent, "must be from 0 to 100"))
	}
	for i, match := range route.Match {
		path := path.Child("match").Index(i)
		if match.Method != nil {
			v.match(*match.Method, path.Child("method"))
		}
		if match.Path != nil {
			v.match(*match.Path, path.Child("path"))
		}
		for _, name := range slices.Sorted(maps.Keys(match.Headers)) {
			v.match(match.Headers[name], path.Child("headers").Key(name))
		}
	}
}

func (v *validator) match(match v1alpha1.StringMatch, path *field.Path) {
	if len(stringMatch(match)) != 1 {
		v.errs = append(v.errs, field.Required(path, "set exactly one of exact, prefix and regex"))
	}
}

func (v *validator) experiment(step *v1alpha1.RolloutExperimentStep, path *field.Path) {
	left := int64(100)
	if routing := v.canary.TrafficRouting; routing != nil {
		left = int64(ptr.Deref(routing.MaxTrafficWeight, 100))
	}
	left -= int64(v.weight)
	for i, template := range step.Templates {
		if template.Weight == nil {
			continue
		}
		path := path.Index(i).Child("weight")
		v.need(experimentWeights, path)
		if left -= int64(*template.Weight); *template.Weight < 0 || left < 0 {
			v.errs = append(v.errs, field.Invalid(path, *template.Weight, fmt.Sprintf(
				"weights must not be negative, nor add up to more than all traffic together with the canary's %d", v.weight)))
		}
	}
}

// requireServices asks for the two Services that a router splits between, which ping-pong provides too.
func requireServices(canary *v1alpha1.CanaryStrategy) field.ErrorList {
	var errs field.ErrorList
	if canary.PingPong != nil && canary.StableService == "" && canary.CanaryService == "" {
		return nil
	}
	if canary.StableService == "" {
		errs = append(errs, field.Required(canaryPath().Child("stableService"), "traffic routing needs it"))
	}
	if canary.CanaryService == "" {
		errs = append(errs, field.Required(canaryPath().Child("canaryService"), "traffic routing needs it"))
	}
	return errs
}

func oneOrMany(one string, many []string) []string {
	if one != "" {
		return []string{one}
	}
	return many
}

// validateOneOrMany checks a field such as ingress, which has a plural such as ingresses beside it.
func validateOneOrMany(one string, many []string, path *field.Path) field.ErrorList {
	if (one != "") == (len(many) > 0) {
		return field.ErrorList{field.Required(path, "set either this field or its plural")}
	}
	return validateNames(many, path)
}

// validateNames refuses a name given twice, as the second edit of an object would undo the first.
func validateNames(names []string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	seen := map[string]bool{}
	for _, name := range names {
		if name == "" {
			errs = append(errs, field.Required(path, "a name is empty"))
		} else if seen[name] {
			errs = append(errs, field.Duplicate(path, name))
		}
		seen[name] = true
	}
	return errs
}

package traffic

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Routes is the state of a Rollout's route objects.
type Routes struct {
	// Named are those that the spec names. Dropped are those that it has stopped naming, in the order to release them.
	Named, Dropped []Ref
	// BySelector says that a route can become one of Named without waking the Rollout.
	BySelector bool
	// Reporting says that a router has written its status on one of Named.
	Reporting bool
	// Unaccepted says which of those statuses does not accept its object as it is now, and why.
	Unaccepted string

	objects *Objects
}

// Routes leaves it to Check to report the objects that are missing. After an error it still serves a halted release, which
// needs no more than to edit them.
func (o *Objects) Routes() (Routes, error) {
	routes, err := o.routes()
	if err != nil {
		routes = Routes{Reporting: true, Unaccepted: err.Error()}
	}
	routes.objects = o
	return routes, err
}

func (o *Objects) routes() (routes Routes, err error) {
	if routes.Named, err = o.named(); err != nil {
		return routes, err
	}
	routes.Dropped = Recorded(o.rollout)
	if unrecorded(o.rollout) && !Obeyed(o.rollout) {
		if routes.Dropped, err = o.search(); err != nil {
			return routes, err
		}
	}
	routes.Dropped = slices.DeleteFunc(routes.Dropped, func(ref Ref) bool { return slices.Contains(routes.Named, ref) })
	for _, router := range o.routers {
		if g, ok := router.router.(gateway); ok {
			routes.BySelector = slices.ContainsFunc(g.sets, func(s routeSet) bool { return s.selector != nil })
		}
	}
	for _, ref := range routes.Named {
		reporting, refusal, err := o.acceptance(ref)
		if withoutMisfits(err) != nil {
			return routes, err
		}
		routes.Reporting = routes.Reporting || reporting
		if refusal != "" && routes.Unaccepted == "" {
			routes.Unaccepted = fmt.Sprintf("%s %q: %s", ref.Kind, ref.Key.Name, refusal)
		}
	}
	return routes, nil
}

func (o *Objects) named() (refs []Ref, _ error) {
	var errs []error
	for _, router := range o.routers {
		objects, err := router.objects(o, allStable(o.rollout))
		refs, errs = append(refs, objects...), append(errs, err)
	}
	refs = slices.DeleteFunc(refs, func(ref Ref) bool { return !ref.valid() || o.admit(ref.Key.Namespace) != nil })
	return refs, withoutMisfits(errors.Join(errs...))
}

// Check reports route objects that are missing or do not fit a Rollout that has passed Validate.
func (o *Objects) Check() (errs field.ErrorList, _ error) {
	for _, router := range o.routers {
		err := router.route(&Editor{objects: o, dryRun: true}, allStable(o.rollout))
		if m, ok := errors.AsType[misfit](err); ok {
			errs = append(errs, field.Invalid(router.path, field.OmitValueType{}, m.Error()))
		} else if err != nil {
			return nil, err
		}
	}
	return errs, nil
}

// Obeyed reports whether a Rollout's status is that of its present spec, and a controller has found that valid.
func Obeyed(ro *v1alpha1.Rollout) bool {
	return ro.Status.ObservedGeneration == strconv.FormatInt(ro.Generation, 10) && ro.Status.Condition(v1alpha1.RolloutInvalidSpec) == nil
}

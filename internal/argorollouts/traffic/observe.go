package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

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
}

// Observe reads a Rollout's route objects. It leaves it to Check to report those that are missing.
func (r *Routers) Observe(ctx context.Context, ro *v1alpha1.Rollout) (routes Routes, err error) {
	e := &editor{Routers: r}
	if routes.Named, err = e.named(ctx, ro); err != nil {
		return Routes{}, err
	}
	if routes.Dropped, err = e.dropped(ctx, ro, routes.Named); err != nil {
		return Routes{}, err
	}
	for _, router := range routersOf(ro) {
		if g, ok := router.router.(gateway); ok {
			routes.BySelector = slices.ContainsFunc(g.sets, func(s routeSet) bool { return s.selector != nil })
		}
	}
	for _, ref := range routes.Named {
		reporting, refusal, err := e.verdict(ctx, ref)
		if withoutMisfits(err) != nil {
			return Routes{}, err
		}
		routes.Reporting = routes.Reporting || reporting
		if refusal != "" && routes.Unaccepted == "" {
			routes.Unaccepted = fmt.Sprintf("%s %q: %s", ref.Kind, ref.Key.Name, refusal)
		}
	}
	return routes, nil
}

// Names reports whether a Rollout's routers write to an object.
func (r *Routers) Names(ctx context.Context, ro *v1alpha1.Rollout, ref Ref) (bool, error) {
	named, err := (&editor{Routers: r}).named(ctx, ro)
	return slices.Contains(named, ref), err
}

func (e *editor) named(ctx context.Context, ro *v1alpha1.Rollout) (refs []Ref, _ error) {
	var errs []error
	for _, router := range routersOf(ro) {
		objects, err := router.objects(ctx, e, plan{rollout: ro})
		refs, errs = append(refs, objects...), append(errs, err)
	}
	refs = slices.DeleteFunc(refs, func(ref Ref) bool { return !ref.valid() || e.admit(ro, ref.Key.Namespace) != nil })
	return refs, withoutMisfits(errors.Join(errs...))
}

func (e *editor) dropped(ctx context.Context, ro *v1alpha1.Rollout, named []Ref) ([]Ref, error) {
	refs := Recorded(ro)
	if unrecorded(ro) && !Obeyed(ro) {
		c, err := e.claimOf(ctx, ro)
		if err == nil {
			refs, err = e.search(ctx, c)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(refs, func(ref Ref) bool { return slices.Contains(named, ref) }), nil
}

// Obeyed reports whether a Rollout's status is that of its present spec, and a controller has found that valid.
func Obeyed(ro *v1alpha1.Rollout) bool {
	return ro.Status.ObservedGeneration == strconv.FormatInt(ro.Generation, 10) && ro.Status.Condition(v1alpha1.RolloutInvalidSpec) == nil
}

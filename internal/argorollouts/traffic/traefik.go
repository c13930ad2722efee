package traffic

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// traefik sets the weights of a weighted TraefikService.
type traefik struct {
	*v1alpha1.TraefikTrafficRouting
}

func (traefik) supports(f feature) bool { return f != headerRoutes && f != mirrorRoutes }

func (t traefik) validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList {
	errs := requireServices(canary)
	if t.WeightedTraefikServiceName == "" {
		errs = append(errs, field.Required(path.Child("weightedTraefikServiceName"), ""))
	}
	return errs
}

func (t traefik) ref(p plan) Ref { return Ref{traefikServiceKind, p.key(t.WeightedTraefikServiceName)} }

func (t traefik) objects(_ context.Context, _ *editor, p plan) ([]Ref, error) {
	return []Ref{t.ref(p)}, nil
}

func (t traefik) route(ctx context.Context, e *editor, p plan) error {
	return e.editCustom(ctx, p, t.ref(p), func(spec node, added *ledger) error {
		weighted := spec.child("weighted")
		list := backends(weighted.list("services")).restored(p, added)
		if !list.splits(p) {
			return misfitf("spec.weighted.services must have both %s and %s", p.services().stable, p.services().canary)
		}
		list, err := list.weigh(ctx, e, p, added)
		weighted.setList("services", list)
		return err
	})
}

package traffic

import (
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

func (t traefik) ref(d desired) Ref {
	return Ref{traefikServiceKind, d.key(t.WeightedTraefikServiceName)}
}

func (t traefik) objects(_ *Objects, d desired) ([]Ref, error) {
	return []Ref{t.ref(d)}, nil
}

func (traefik) reads(o *Objects, d desired) []Query { return o.experimentServices(d) }

func (t traefik) route(e *Editor, d desired) error {
	return e.editCustom(d, t.ref(d), func(spec node, added *additions) error {
		weighted := spec.child("weighted")
		list := backends(weighted.list("services")).restored(d, added)
		if !list.splits(d) {
			return misfitf("spec.weighted.services must have both %s and %s", d.services().stable, d.services().canary)
		}
		list, err := list.weigh(e, d, added)
		weighted.setList("services", list)
		return err
	})
}

package traffic

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const istioGroup = "networking.istio.io"

// istio splits the routes of VirtualServices between two hosts, or between two subsets of a DestinationRule.
type istio struct{ *v1alpha1.IstioTrafficRouting }

func (istio) supports(f feature) bool { return f != maxWeight }

func (i istio) virtualServices() []v1alpha1.IstioVirtualService {
	if i.VirtualService != nil {
		return []v1alpha1.IstioVirtualService{*i.VirtualService}
	}
	return i.VirtualServices
}

func (i istio) validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if (i.VirtualService != nil) == (len(i.VirtualServices) > 0) {
		errs = append(errs, field.Required(path, "set either virtualService or virtualServices"))
	}
	var names []string
	for _, vs := range i.virtualServices() {
		names = append(names, vs.Name)
	}
	errs = append(errs, validateNames(names, path.Child("virtualServices"))...)
	switch rule := i.DestinationRule; {
	case rule == nil:
		errs = append(errs, requireServices(canary)...)
	case rule.Name == "" || rule.CanarySubsetName == "" || rule.StableSubsetName == "" || rule.CanarySubsetName == rule.StableSubsetName:
		errs = append(errs, field.Required(path.Child("destinationRule"), "give its name and two different subsets"))
	}
	return errs
}

func (i istio) objects(_ context.Context, _ *editor, p plan) (refs []Ref, _ error) {
	for _, vs := range i.virtualServices() {
		refs = append(refs, Ref{virtualServiceKind, virtualServiceKey(p, vs.Name)})
	}
	if i.DestinationRule != nil {
		refs = append(refs, Ref{destinationRuleKind, p.key(i.DestinationRule.Name)})
	}
	return refs, nil
}

// route orders its writes so that no weight ever points at the wrong pods. The stable subset moves
// before it gets traffic back. The canary subset moves before it gets any, or after it has lost all.
func (i istio) route(ctx context.Context, e *editor, p plan) error {
	canaryServes := p.Weight > 0 || len(p.managedRoutes()) > 0
	host, err := i.editSubsets(ctx, e, p, canaryServes)
	// An abort only takes traffic back, which needs no subset to move.
	if err != nil && (p.diverts() && !p.rollout.Status.Abort || p.promoted()) {
		return err
	}
	errs := []error{err}
	for _, vs := range i.virtualServices() {
		ref := Ref{virtualServiceKind, virtualServiceKey(p, vs.Name)}
		errs = append(errs, e.editCustom(ctx, p, ref, func(spec node, added *ledger) error {
			return virtualService{config: vs, subsets: i.DestinationRule, subsetHost: host, plan: p, added: added}.edit(spec)
		}))
	}
	if err := errors.Join(errs...); err != nil || canaryServes {
		return err
	}
	_, err = i.editSubsets(ctx, e, p, true)
	return err
}

// virtualServiceKey reads NAME or NAME.NAMESPACE, with or without a domain after it.
func virtualServiceKey(p plan, name string) client.ObjectKey {
	parts := strings.Split(name, ".")
	if len(parts) == 1 {
		return p.key(name)
	}
	return client.ObjectKey{Namespace: parts[1], Name: parts[0]}
}

package traffic

import (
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

func (i istio) objects(_ *Objects, d desired) (refs []Ref, _ error) {
	for _, vs := range i.virtualServices() {
		refs = append(refs, Ref{virtualServiceKind, virtualServiceKey(d, vs.Name)})
	}
	if i.DestinationRule != nil {
		refs = append(refs, Ref{destinationRuleKind, d.key(i.DestinationRule.Name)})
	}
	return refs, nil
}

// reads asks for the other Rollouts that have noted one of the two subsets as theirs.
func (i istio) reads(o *Objects, d desired) (queries []Query) {
	config := i.DestinationRule
	if config == nil {
		return nil
	}
	if rule, err := get[client.Object](o, Ref{destinationRuleKind, d.key(config.Name)}); err == nil {
		added := readAdditions(rule, client.ObjectKeyFromObject(d.rollout))
		for _, holder := range append(subsetHolders(added, config.StableSubsetName), subsetHolders(added, config.CanarySubsetName)...) {
			queries = append(queries, Query{Ref: Ref{rolloutKind, holder}})
		}
	}
	return queries
}

// route orders its edits so that no weight ever points at the wrong pods. The stable subset moves
// before it gets traffic back. The canary subset moves before it gets any, or after it has lost all.
func (i istio) route(e *Editor, d desired) error {
	canaryServes := d.Weight > 0 || len(d.managedRoutes()) > 0
	host, err := i.editSubsets(e, d, canaryServes)
	// An abort only takes traffic back, which needs no subset to move.
	if err != nil && (d.diverts() && !d.rollout.Status.Abort || d.promoted()) {
		return err
	}
	errs := []error{err}
	for _, vs := range i.virtualServices() {
		ref := Ref{virtualServiceKind, virtualServiceKey(d, vs.Name)}
		errs = append(errs, e.editCustom(d, ref, func(spec node, added *additions) error {
			return virtualService{config: vs, subsets: i.DestinationRule, subsetHost: host, desired: d, added: added}.edit(spec)
		}))
	}
	if err := errors.Join(errs...); err != nil || canaryServes {
		return err
	}
	_, err = i.editSubsets(e, d, true)
	return err
}

// virtualServiceKey reads NAME or NAME.NAMESPACE, with or without a domain after it.
func virtualServiceKey(d desired, name string) client.ObjectKey {
	parts := strings.Split(name, ".")
	if len(parts) == 1 {
		return d.key(name)
	}
	return client.ObjectKey{Namespace: parts[1], Name: parts[0]}
}

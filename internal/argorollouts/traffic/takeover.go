package traffic

// Argo Rollouts and format 1 note neither a Rollout's routes nor the weights that they move. If a router is dropped
// before we have served the Rollout, only its status tells what to give back.

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// unrecorded reports a Rollout that has traffic off its stable side, on routes that it does not list.
func unrecorded(ro *v1alpha1.Rollout) bool {
	weights := ro.Status.Canary.Weights
	return ro.Annotations[AnnotationRoutes] == "" && weights != nil && (weights.Canary.Weight > 0 || len(weights.Additional) > 0)
}

// impliedEntries returns the additions that a Rollout's spec and status tell of.
func impliedEntries(ro *v1alpha1.Rollout) (entries []entry) {
	if weights := ro.Status.Canary.Weights; weights != nil {
		for _, experiment := range weights.Additional {
			entries = append(entries, serviceEntry(experiment.ServiceName))
		}
	}
	if canary := ro.Spec.Strategy.Canary; canary != nil && canary.TrafficRouting != nil {
		for _, route := range canary.TrafficRouting.ManagedRoutes {
			entries = append(entries, routeEntry(route.Name))
		}
	}
	return entries
}

// searches reports whether the Rollout's namespace is listed. A spec that was obeyed names all that is needed, unless
// something goes wrong, or the subsets of a VirtualService that it does not name have to be found.
func (o *Objects) searches() bool {
	ro := o.rollout
	return unrecorded(ro) && (!Obeyed(ro) || ro.Status.Abort || len(o.failures) > 0 ||
		slices.ContainsFunc(o.inputs.Also, func(ref Ref) bool { return ref.Kind == virtualServiceKind }))
}

// searchLists returns the lists of all kinds of route, in the order to release them.
func (o *Objects) searchLists() (lists []Query) {
	if !o.searches() {
		return nil
	}
	for _, kind := range Kinds() {
		lists = append(lists, listOf(kind.Kind, o.rollout.Namespace, ""))
	}
	return slices.Compact(lists)
}

func (o *Objects) claim() (claim, error) {
	ro := o.rollout
	if !unrecorded(ro) {
		return claim{}, nil
	}
	c := claim{entries: impliedEntries(ro)}
	weights := ro.Status.Canary.Weights
	add := func(sides services) {
		if sides.stable != "" && sides.canary != "" && sides.stable != sides.canary {
			c.pairs = append(c.pairs, pair{services: sides, weight: &weights.Canary.Weight})
		}
	}
	add(services{weights.Stable.ServiceName, weights.Canary.ServiceName})
	if sides, ok := roles(ro); ok {
		add(sides)
	}
	for query, answer := range o.answers {
		for _, obj := range answer.objects {
			if rule, ok := obj.(*unstructured.Unstructured); ok && query.PinsSubsets() && query.Key.Namespace == ro.Namespace && o.marked(rule) {
				spec := node(rule.Object).child("spec")
				add(services{subsetOf(spec, weights.Stable.PodTemplateHash), subsetOf(spec, weights.Canary.PodTemplateHash)})
			}
		}
	}
	if !o.searches() {
		return c, nil
	}
	_, err := o.answer(listOf(destinationRuleKind, ro.Namespace, ""))
	return c, withoutMisfits(err)
}

func (o *Objects) marked(obj client.Object) bool {
	return slices.Contains(Holders(obj), client.ObjectKeyFromObject(o.rollout))
}

// subsetOf returns HOST/SUBSET for the subset of a DestinationRule that selects a revision.
func subsetOf(spec node, hash string) string {
	for _, subset := range spec.list("subsets") {
		if hash != "" && subset.child("labels").text(v1alpha1.LabelPodTemplateHash) == hash {
			return serviceOf(spec.text("host")) + "/" + subset.text("name")
		}
	}
	return ""
}

// search returns the objects in a Rollout's namespace that have something of it to give back.
func (o *Objects) search() (refs []Ref, _ error) {
	if !o.searches() {
		return nil, nil
	}
	c, err := o.claim()
	errs := []error{err}
	for _, list := range o.searchLists() {
		objects, err := o.answer(list)
		errs = append(errs, withoutMisfits(err))
		for _, obj := range objects {
			if o.holds(obj.(*unstructured.Unstructured), c) {
				refs = append(refs, Ref{list.Kind, client.ObjectKeyFromObject(obj)})
			}
		}
	}
	return refs, errors.Join(errs...)
}

func (o *Objects) holds(obj *unstructured.Unstructured, c claim) bool {
	if obj.GetKind() == ingressKind {
		return o.marked(obj)
	}
	released := obj.DeepCopy()
	return releaseCustom(released, client.ObjectKeyFromObject(o.rollout), c) == nil && !equality.Semantic.DeepEqual(obj, released)
}

package traffic

// Argo Rollouts and format 1 note neither a Rollout's routes nor the weights that they move. If a router is dropped
// before we have served the Rollout, only its status tells what to give back.

import (
	"context"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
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

func (e *editor) claimOf(ctx context.Context, ro *v1alpha1.Rollout) (claim, error) {
	c := claim{holder: client.ObjectKeyFromObject(ro), rollout: ro}
	if !unrecorded(ro) {
		return c, nil
	}
	c.entries = impliedEntries(ro)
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
	rules, err := e.list(ctx, destinationRuleKind, client.InNamespace(ro.Namespace))
	for _, rule := range rules {
		if slices.Contains(Holders(&rule), c.holder) {
			spec := node(rule.Object).child("spec")
			add(services{subsetOf(spec, weights.Stable.PodTemplateHash), subsetOf(spec, weights.Canary.PodTemplateHash)})
		}
	}
	return c, withoutMisfits(err)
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
func (e *editor) search(ctx context.Context, c claim) (refs []Ref, _ error) {
	here := client.InNamespace(c.holder.Namespace)
	var ingresses networkingv1.IngressList
	if err := e.client.List(ctx, &ingresses, here); err != nil {
		return nil, err
	}
	for _, ingress := range ingresses.Items {
		if slices.Contains(Holders(&ingress), c.holder) {
			refs = append(refs, Ref{ingressKind, client.ObjectKeyFromObject(&ingress)})
		}
	}
	searched := ingressKind
	for _, kind := range Kinds() {
		if kind.Kind == searched {
			continue
		}
		searched = kind.Kind
		objects, err := e.list(ctx, kind.Kind, here)
		if withoutMisfits(err) != nil {
			return refs, err
		}
		for _, obj := range objects {
			if changes(&obj, c) {
				refs = append(refs, Ref{kind.Kind, client.ObjectKeyFromObject(&obj)})
			}
		}
	}
	return refs, nil
}

func changes(obj *unstructured.Unstructured, c claim) bool {
	released := obj.DeepCopy()
	return releaseCustom(released, c) == nil && !equality.Semantic.DeepEqual(obj, released)
}

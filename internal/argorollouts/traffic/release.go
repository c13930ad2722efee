package traffic

// An object is given back by what is noted on it, so that takes neither the Rollout nor a finalizer.

import (
	"context"
	"errors"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Holders returns the Rollouts that have left a mark on a Service or a route object.
func Holders(object metav1.Object) (keys []client.ObjectKey) {
	add := func(namespace, name string) {
		if key := (client.ObjectKey{Namespace: namespace, Name: name}); name != "" && validName(key) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	add(object.GetNamespace(), managedBy(object))
	add(object.GetNamespace(), canaryIngressOwner(object))
	// A garbled annotation is reported by the Rollouts that use the object.
	entries, actions := map[string][]entry{}, annotationOwners{}
	_ = readAnnotation(object, ledgerAnnotation, entries)
	_ = readAnnotation(object, v1alpha1.AnnotationManagedALB, actions)
	for owner := range entries {
		namespace, name, _ := strings.Cut(owner, "/")
		add(namespace, name)
	}
	for name := range actions {
		add(object.GetNamespace(), name)
	}
	return keys
}

// ReleaseOrphan gives back what a Rollout that is gone has done to an object. Other Rollouts' parts stay.
func (r *Routers) ReleaseOrphan(ctx context.Context, ref Ref, holder client.ObjectKey) error {
	return withoutMisfits((&editor{Routers: r}).giveBack(ctx, ref, claim{holder: holder}))
}

// Release gives back an object that a Rollout no longer names. A canary Ingress is deleted. With ping-pong, it has
// to be called again after each promotion.
func (r *Routers) Release(ctx context.Context, ref Ref, ro *v1alpha1.Rollout) error {
	e := &editor{Routers: r}
	if ref.Kind == ingressKind && ref.Key.Namespace == ro.Namespace {
		ingress := &networkingv1.Ingress{}
		if err := r.track(ctx, ref.Key, ingress); err != nil {
			return client.IgnoreNotFound(err)
		}
		if canaryIngressOwner(ingress) == ro.Name && metav1.IsControlledBy(ingress, ro) {
			return client.IgnoreNotFound(r.client.Delete(ctx, ingress, client.Preconditions{UID: &ingress.UID}))
		}
	}
	c, err := e.claimOf(ctx, ro)
	if err != nil {
		return err
	}
	return withoutMisfits(errors.Join(e.giveBack(ctx, ref, c), e.followStable(ctx, ref, ro)))
}

// withdraw takes the canary's traffic off the objects that a pass could not route, as far as their marks allow.
// Subsets keep their revisions, or the stable one would lead to the canary's pods.
func (e *editor) withdraw(ctx context.Context, ro *v1alpha1.Rollout) error {
	c, err := e.claimOf(ctx, ro)
	refs, errs := Recorded(ro), []error{err}
	if unrecorded(ro) {
		named, errNamed := e.named(ctx, ro)
		found, errFound := e.search(ctx, c)
		refs, errs = slices.Concat(named, found), append(errs, errNamed, errFound)
	}
	for _, ref := range refs {
		if !ref.PinsSubsets() && !slices.Contains(e.done, ref) && e.admit(ro, ref.Key.Namespace) == nil {
			errs = append(errs, e.giveBack(ctx, ref, c))
		}
	}
	return errors.Join(errs...)
}

// A claim is what is known of a Rollout's additions, beside the marks on an object.
type claim struct {
	holder client.ObjectKey
	// entries and pairs come from the Rollout, and count only in namespaces whose routes it may edit.
	rollout *v1alpha1.Rollout
	entries []entry
	pairs   []pair
}

func (e *editor) giveBack(ctx context.Context, ref Ref, c claim) error {
	if ref.Kind == ingressKind {
		return edit(ctx, e, &networkingv1.Ingress{}, ref.Key, func(ingress *networkingv1.Ingress) error { return releaseIngress(ingress, c.holder) })
	}
	blank, err := e.blank(ref.group(), ref.Kind)
	if err != nil {
		return err
	}
	if c.rollout != nil && e.admit(c.rollout, ref.Key.Namespace) != nil {
		c = claim{holder: c.holder}
	}
	return edit(ctx, e, blank, ref.Key, func(obj *unstructured.Unstructured) error { return releaseCustom(obj, c) })
}

func releaseIngress(ingress *networkingv1.Ingress, holder client.ObjectKey) error {
	if ingress.Namespace != holder.Namespace {
		return nil
	}
	return errors.Join(releaseCanaryIngress(ingress, holder), releaseALB(ingress, holder.Name))
}

func releaseCustom(obj *unstructured.Unstructured, c claim) error {
	added := readLedger(obj, c.holder)
	added.before, added.inferred = append(added.before, c.entries...), c.pairs
	spec := node(obj.Object).child("spec")
	switch obj.GetKind() {
	case destinationRuleKind:
		releaseSubsets(spec, added)
	case virtualServiceKind:
		releaseRoutes(spec, added)
	case traefikServiceKind:
		weighted := spec.child("weighted")
		weighted.setList("services", backends(weighted.list("services")).shares(c.holder.Namespace).released(added))
	default:
		releaseRules(spec, added)
	}
	return added.close()
}

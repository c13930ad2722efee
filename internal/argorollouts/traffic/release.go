package traffic

// An object is given back by what is noted on it, so that takes neither the Rollout nor a finalizer.

import (
	"errors"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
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
	_ = readAnnotation(object, annotationAdditions, entries)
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

// Release plans to give back an object that the Rollout no longer names. Other Rollouts' parts stay, and a canary Ingress is
// deleted. With ping-pong, it has to be called again after each promotion. For a Rollout that is gone, its name is enough.
func (e *Editor) Release(ref Ref) (plan.Actions, error) {
	if e.objects == nil {
		return nil, nil
	}
	ro := e.objects.rollout
	e.begin(func(Ref) string { return "Rollout " + ro.Name + " no longer uses it" })
	err := e.release(ref, ro)
	return e.actions, withoutMisfits(err)
}

func (e *Editor) release(ref Ref, ro *v1alpha1.Rollout) error {
	if ref.Kind == ingressKind && ref.Key.Namespace == ro.Namespace {
		ingress, err := e.current(ref)
		if err != nil {
			return err
		}
		if canaryIngressOwner(ingress) == ro.Name && metav1.IsControlledBy(ingress, ro) {
			return e.add(Edit{Ref: ref, From: ingress})
		}
	}
	c, err := e.objects.claim()
	if err != nil {
		return err
	}
	return errors.Join(e.giveBack(ref, c), e.followStable(ref))
}

// withdraw takes the canary's traffic off the objects that could not be routed, as far as their marks allow.
// Subsets keep their revisions, or the stable one would lead to the canary's pods.
func (e *Editor) withdraw() error {
	o := e.objects
	e.reason = func(Ref) string { return "the canary is to have no traffic, and the routers could not see to that" }
	c, err := o.claim()
	refs, errs := Recorded(o.rollout), []error{err}
	if unrecorded(o.rollout) {
		named, errNamed := o.named()
		found, errFound := o.search()
		refs, errs = slices.Concat(named, found), append(errs, errNamed, errFound)
	}
	for _, ref := range refs {
		if !ref.PinsSubsets() && !slices.Contains(e.done, ref) && o.admit(ref.Key.Namespace) == nil {
			errs = append(errs, e.giveBack(ref, c))
		}
	}
	return errors.Join(errs...)
}

// A claim is what a Rollout tells of its own additions, beside the marks on an object. It counts only in namespaces whose
// routes the Rollout may edit.
type claim struct {
	entries []entry
	pairs   []pair
}

func (e *Editor) giveBack(ref Ref, c claim) error {
	holder := client.ObjectKeyFromObject(e.objects.rollout)
	if ref.Kind == ingressKind {
		return edit(e, ref, func(ingress *networkingv1.Ingress) error { return releaseIngress(ingress, holder) })
	}
	if e.objects.admit(ref.Key.Namespace) != nil {
		c = claim{}
	}
	return edit(e, ref, func(obj *unstructured.Unstructured) error { return releaseCustom(obj, holder, c) })
}

func releaseIngress(ingress *networkingv1.Ingress, holder client.ObjectKey) error {
	if ingress.Namespace != holder.Namespace {
		return nil
	}
	return errors.Join(releaseCanaryIngress(ingress, holder), releaseALB(ingress, holder.Name))
}

func releaseCustom(obj *unstructured.Unstructured, holder client.ObjectKey, c claim) error {
	added := readAdditions(obj, holder)
	added.before, added.inferred = append(added.before, c.entries...), c.pairs
	spec := node(obj.Object).child("spec")
	switch obj.GetKind() {
	case destinationRuleKind:
		releaseSubsets(spec, added)
	case virtualServiceKind:
		releaseRoutes(spec, added)
	case traefikServiceKind:
		weighted := spec.child("weighted")
		weighted.setList("services", backends(weighted.list("services")).shares(holder.Namespace).released(added))
	default:
		releaseRules(spec, added)
	}
	return added.close()
}

package deletion

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

const (
	kindApplication = "Application.argoproj.io"
	kindClaim       = "PersistentVolumeClaim"
	kindNamespace   = "Namespace"
	kindStatefulSet = "StatefulSet.apps"
	kindVolume      = "PersistentVolume"

	helmPolicy = "helm.sh/resource-policy"
)

func is(key apply.Key, kinds ...string) bool { return slices.Contains(kinds, key.GroupKind().String()) }

func ownOptions(obj *unstructured.Unstructured) argocd.Options {
	return argocd.Options(nil).For(obj)
}

// protections are the sync options by which an object asks not to be deleted without thought.
func protections() []string {
	return []string{"Prune=false", "Delete=false", "Prune=confirm", "Delete=confirm"}
}

// signOn returns Helm's policy to keep obj, or one of options, as obj has it. A misspelt sign is still a sign.
func signOn(obj *unstructured.Unstructured, options ...string) string {
	if obj == nil {
		return ""
	}
	if slices.Contains(argocd.Split(strings.ToLower(apply.Annotation(obj, helmPolicy))), "keep") {
		return helmPolicy + ": keep"
	}
	for _, own := range ownOptions(obj) {
		plain := strings.Replace(strings.ReplaceAll(own, " ", ""), ":", "=", 1)
		if slices.ContainsFunc(options, func(option string) bool { return strings.EqualFold(option, plain) }) {
			return own
		}
	}
	return ""
}

// otherOwner returns the Application that tracks obj, in any installation, unless it is this one.
func (g *Guards) otherOwner(obj *unstructured.Unstructured) string {
	switch owner := g.Tracking.Owner(obj); {
	case owner == g.Instance:
		return ""
	case owner != "" && (g.Tracking.Method != argocd.TrackByLabel || argocd.WrittenBySync(obj)):
		return owner
	}
	return argocd.Tracking{Method: argocd.TrackByAnnotation}.Owner(obj)
}

// claimOf goes by the name TEMPLATE-SET-ORDINAL, as the StatefulSet controller does.
func claimOf(set, claim apply.Key) string {
	stem := strings.TrimRight(claim.Name, "0123456789")
	return when(set.Namespace == claim.Namespace && stem != claim.Name && strings.HasSuffix(stem, "-"+set.Name+"-"), "it is a claim of "+set.String())
}

// Neighbours are the objects that may need another one: those of a kind in a namespace, or with no kind all there.
type Neighbours struct {
	Namespace string
	Kind      schema.GroupKind
}

// NeighboursOf returns what to pass to [Guards.Need] for an object, if anything.
func NeighboursOf(key apply.Key) (Neighbours, bool) {
	switch {
	case is(key, kindNamespace):
		return Neighbours{Namespace: key.Name}, true
	case is(key, kindClaim) && strings.TrimRight(key.Name, "0123456789") != key.Name:
		return Neighbours{key.Namespace, schema.ParseGroupKind(kindStatefulSet)}, true
	}
	return Neighbours{}, false
}

// Need says why an object must stay for the sake of a neighbour, of which it reads only the metadata, or returns "".
func (g *Guards) Need(key apply.Key, neighbour *unstructured.Unstructured) string {
	held := apply.KeyOf(neighbour)
	if is(key, kindClaim) {
		return claimOf(held, key)
	}
	if neighbour.GetDeletionTimestamp() != nil {
		return ""
	}
	if other := g.otherOwner(neighbour); other != "" {
		return fmt.Sprintf("it holds %s of the Application %s", held, other)
	}
	// A claim that the Application may delete goes before its Namespace.
	if is(held, kindClaim) {
		return fmt.Sprintf("it holds %s", held)
	}
	// Controllers copy annotations to their children, whose owners speak for them.
	if len(neighbour.GetOwnerReferences()) > 0 {
		return ""
	}
	if sign := signOn(neighbour, protections()...); sign != "" {
		return fmt.Sprintf("it holds %s, which has %s", held, sign)
	}
	if others := WantedBy(neighbour, g.Instance); len(others) > 0 {
		return fmt.Sprintf("it holds %s, which the Application %s has declared", held, others[0])
	}
	marked := g.Tracking.Owner(neighbour) == g.Instance && (g.Tracking.Method != argocd.TrackByLabel || argocd.WrittenBySync(neighbour))
	return when(marked && !argocd.IsHook(neighbour) && !g.indexed().seen[held], fmt.Sprintf("it holds %s, which the Application no longer manages", held))
}

// WantedBy returns the Applications, apart from instance, that have said that they declare live too.
func WantedBy(live *unstructured.Unstructured, instance string) []string {
	return slices.DeleteFunc(argocd.Split(apply.Annotation(live, v1alpha1.AnnotationWantedBy)), func(name string) bool { return name == instance })
}

// Declares says that an object must stay because other still has it in its sources, or returns "".
func Declares(other *v1alpha1.Application, key apply.Key) string {
	listed := slices.ContainsFunc(other.Status.Resources, func(r v1alpha1.ResourceStatus) bool { return keyOf(r) == key && !r.RequiresPruning })
	return when(listed && other.DeletionTimestamp == nil, fmt.Sprintf("the Application %s declares it too", other.Name))
}

func keyOf(r v1alpha1.ResourceStatus) apply.Key {
	return apply.Key{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

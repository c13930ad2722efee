package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// prepare turns manifests into items: placed in their namespaces, marked, and each once.
func (s *Subject) prepare(c *Comparison, in Input) error {
	placer := newPlacer(in, s.App.Spec.Destination.Namespace, &c.Unreadable)
	position := make(map[apply.Key]int, len(in.Manifests))
	for _, obj := range in.Manifests {
		if kind := apply.KeyOf(obj).GroupKind(); s.Settings.Excluded(kind, s.Cluster.Server) {
			c.warn(v1alpha1.ConditionExcludedResourceWarning, "Resource %s/%s %s is excluded in the settings", kind.Group, kind.Kind, obj.GetName())
			continue
		}
		item, err := s.item(c, diff.FoldSecret(obj), placer)
		if err != nil {
			return fmt.Errorf("%s: %w", apply.KeyOf(obj), err)
		}
		c.warnOfUnknown(argocd.Options(nil).For(obj), item.String())
		if i, seen := position[item.Key]; seen && item.Name != "" {
			c.warn(v1alpha1.ConditionRepeatedResourceWarning, "Resource %s appears more than once among the Application's manifests", item.Key)
			c.Items[i] = item
			continue
		}
		position[item.Key] = len(c.Items)
		c.Items = append(c.Items, item)
	}
	return nil
}

func (s *Subject) item(c *Comparison, obj *unstructured.Unstructured, p *placer) (Item, error) {
	scope := p.place(obj)
	if scope.spelling != "" {
		// Under its true name it meets the project's rules, and its live object is not taken for surplus.
		obj.SetKind(scope.spelling)
	}
	// A manifest saved from a cluster carries the slots of whatever it was there.
	unstructured.RemoveNestedField(obj.Object, "metadata", "labels", v1alpha1.LabelAppSlot)
	unstructured.RemoveNestedField(obj.Object, "metadata", "labels", "flotilla.dev/slot")
	item := Item{Ref: RefOf(obj), Desired: obj, Hook: argocd.IsHook(obj), Unserved: scope.unserved}
	switch {
	case item.Hook && len(argocd.Hooks(obj)) == 0:
		return item, nil
	case scope.spelling != "":
		item.Refusal = fmt.Errorf("its kind is spelt %s", scope.spelling)
		c.warn(v1alpha1.ConditionComparisonError, "%s: %v", item.Key, item.Refusal)
	case item.Name == "" && (!item.Hook || obj.GetGenerateName() == ""):
		item.Refusal = errors.New("it has no name, and only hooks may use generateName")
	case scope.namespaced && item.Namespace == "":
		item.Refusal = errors.New("it has no namespace, and neither has spec.destination")
	case !s.Cluster.Manages(item.Namespace):
		item.Refusal = fmt.Errorf("the Secret of cluster %s limits it to the namespaces %v", s.Cluster, s.Cluster.Namespaces())
		item.Doubt = errors.New("it has not been read")
		c.warn(v1alpha1.ConditionComparisonError, "%s: %v", item.Key, item.Refusal)
	default:
		item.Refusal = errors.Join(s.Project.Permit(item.Key, s.Cluster), argocd.CheckDirectives(obj))
	}
	if err := s.Stamp(obj); err != nil {
		return item, Fault{err}
	}
	return item, nil
}

// Stamp puts the Application's tracking mark on obj.
func (s *Subject) Stamp(obj *unstructured.Unstructured) error {
	return s.Settings.Tracking.Stamp(obj, s.Instance, s.App.Spec.Destination.Namespace)
}

type scope struct {
	namespaced, unserved bool
	// spelling is the true name of a kind that was given in lower case.
	spelling string
}

// placer fits namespaces to kinds. It asks once for each kind, since asking for a missing one costs a request.
type placer struct {
	mapper    meta.RESTMapper
	namespace string
	scopes    map[schema.GroupVersionKind]scope
	// clusterWide holds the cluster-scoped kinds that the manifests themselves define.
	clusterWide map[schema.GroupKind]bool
	// unreadable gets the kinds whose API is down. Their objects are placed by guess.
	unreadable *Unreadable
}

func newPlacer(in Input, namespace string, unreadable *Unreadable) *placer {
	p := &placer{in.Live.Server().Mapper(), namespace, map[schema.GroupVersionKind]scope{}, map[schema.GroupKind]bool{}, unreadable}
	for _, obj := range in.Manifests {
		if kind, ok := apply.Defines(obj); ok {
			scope, _, _ := unstructured.NestedString(obj.Object, "spec", "scope")
			p.clusterWide[kind] = scope == "Cluster"
		}
	}
	return p
}

func (p *placer) scopeOf(gvk schema.GroupVersionKind) (s scope) {
	mapping, err := p.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if s.unserved = meta.IsNoMatchError(err); s.unserved {
		mapping, err = p.mapper.RESTMapping(gvk.GroupKind())
	}
	if meta.IsNoMatchError(err) {
		return scope{namespaced: !p.clusterWide[gvk.GroupKind()], unserved: true}
	}
	if err != nil {
		p.unreadable.Add(gvk.GroupKind(), err)
		return scope{namespaced: p.namespace != ""}
	}
	// Clients also know each kind in lower case, and under that name a project's blacklist would miss it.
	if gvk.Kind == strings.ToLower(gvk.Kind) {
		if kinds, _ := p.mapper.KindsFor(mapping.Resource); len(kinds) > 0 && !slices.Contains(kinds, mapping.GroupVersionKind) {
			s.spelling = kinds[0].Kind
		}
	}
	s.namespaced = mapping.Scope.Name() == meta.RESTScopeNameNamespace
	return s
}

func (p *placer) place(obj *unstructured.Unstructured) scope {
	gvk := obj.GroupVersionKind()
	s, known := p.scopes[gvk]
	if !known {
		s = p.scopeOf(gvk)
		p.scopes[gvk] = s
	}
	if !s.namespaced {
		obj.SetNamespace("")
	} else if obj.GetNamespace() == "" {
		obj.SetNamespace(p.namespace)
	}
	return s
}

package source

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A Lookup shows a chart its own Application's live objects, and no others, for one render.
// It keeps nothing of the Application itself, so it may outlast
// a reconcile.
type Lookup struct {
	subject   compare.Subject
	live      compare.Live
	namespace string
	inStatus  []compare.Ref
	// seen saves reading a whole kind again for each of its objects.
	seen map[schema.GroupVersionKind]compare.Objects
}

// NewLookup returns a Lookup for a subject's destination.
func NewLookup(subject *compare.Subject, live compare.Live) *Lookup {
	r := &Lookup{subject: *subject, live: live, namespace: subject.App.Spec.Destination.Namespace, seen: map[schema.GroupVersionKind]compare.Objects{}}
	r.subject.App = nil
	for _, o := range subject.App.Status.Resources {
		r.inStatus = append(r.inStatus, compare.Ref{Key: compare.KeyOf(o)})
	}
	return r
}

// Find returns the objects that fit, in order of namespace and name. It costs no request that a comparison would not make.
func (r *Lookup) Find(ctx context.Context, wanted render.Object) (objects []*unstructured.Unstructured, _ error) {
	kind := schema.FromAPIVersionAndKind(wanted.APIVersion, wanted.Kind)
	if !wanted.Rendered && !slices.ContainsFunc(r.inStatus, func(ref compare.Ref) bool { return ref.GroupKind() == kind.GroupKind() }) {
		return nil, nil
	}
	mapping, err := r.live.Server().Mapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	key := apply.Key{Group: kind.Group, Kind: kind.Kind, Name: wanted.Name}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		key.Namespace = cmp.Or(wanted.Namespace, r.namespace)
	}
	anyNamespace := wanted.Name == "" && wanted.Namespace == ""
	fits := func(other apply.Key) bool {
		return other.GroupKind() == key.GroupKind() && (key.Name == "" || other.Name == key.Name) &&
			(anyNamespace || other.Namespace == key.Namespace) && r.subject.Reaches(other)
	}
	var refs []compare.Ref
	if fits(key) && (wanted.Rendered || key.Name == "") {
		refs = append(refs, compare.Ref{Key: key, Version: kind.Version})
	}
	for _, ref := range r.inStatus {
		if ref.Version = kind.Version; fits(ref.Key) {
			refs = append(refs, ref)
		}
	}
	found, err := r.observe(ctx, refs)
	for key, object := range found {
		if fits(key) && r.visible(object, wanted) {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects, err
}

func (r *Lookup) observe(ctx context.Context, refs []compare.Ref) (compare.Objects, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	kind := refs[0].GVK()
	if seen := r.seen[kind]; !slices.ContainsFunc(refs, func(ref compare.Ref) bool { return seen[ref.Key] == nil }) {
		return seen, nil
	}
	found, err := r.live.Observe(ctx, refs)
	r.seen[kind] = found
	return found, err
}

// visible also admits an object that the next sync would take over, such as the Secret of a release that Helm itself
// installed. Under impersonation that sync might be refused.
func (r *Lookup) visible(object *unstructured.Unstructured, wanted render.Object) bool {
	owner := r.subject.Settings.Tracking.Owner(object)
	return owner == r.subject.Instance || owner == "" && wanted.Rendered && wanted.Name != "" && !r.subject.Settings.Impersonate
}

// LastSynced returns what an Application's live objects were made from, as far as its status tells.
func LastSynced(app *v1alpha1.Application) Target {
	if status := app.Status.Sync; status.Status == v1alpha1.Synced {
		return target(status.ComparedTo.Source, status.ComparedTo.Sources, status.Revision, status.Revisions)
	}
	if history := app.Status.History; len(history) > 0 {
		last := history[len(history)-1]
		return target(last.Source, last.Sources, last.Revision, last.Revisions)
	}
	return Target{}
}

func target(one v1alpha1.ApplicationSource, many []v1alpha1.ApplicationSource, revision string, revisions []string) Target {
	if len(many) == 0 {
		return Target{Sources: []v1alpha1.ApplicationSource{one}, Revisions: []string{revision}}
	}
	return Target{Sources: many, Revisions: revisions}
}

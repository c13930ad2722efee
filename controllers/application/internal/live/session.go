package live

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/gitops/compare"
	"github.com/flotilla-dev/flotilla/internal/pages"
)

// manyReads is the number of objects of one kind and namespace from which a list is cheaper than reading each.
const manyReads = 32

// A Session reads and writes a destination for one reconcile. It is safe for concurrent use.
type Session struct {
	view    *View
	cluster *cluster
	subject *compare.Subject
	lane    *lane
}

// Close lets the next Application have its turn on the cluster.
func (s *Session) Close() {
	if s.lane != nil {
		for _, key := range s.lane.leave() {
			s.view.clusters.wake(key)
		}
	}
}

// Applier acts with the cluster's own credentials.
func (s *Session) Applier() apply.Applier { return apply.New(s.cluster.client, compare.Manager) }

// As returns an Applier that impersonates user, unless that is "".
func (s *Session) As(user string) (apply.Applier, error) { return s.cluster.applierFor(user) }

// source is where the objects of one kind are found. Both fields are nil if the cluster lacks the kind.
type source struct {
	mapping *meta.RESTMapping
	mirror  *mirror
}

// Observe implements compare.Live. An object that its mirror lacks may only lack the label, so it is read live.
func (s *Session) Observe(ctx context.Context, refs []compare.Ref) (compare.Objects, error) {
	sources, found, err := s.mirrored(refs)
	if err != nil {
		return nil, err
	}
	unseen, asked := map[compare.Ref][]compare.Ref{}, map[apply.Key]bool{}
	for _, ref := range refs {
		src := sources[ref.GVK()]
		if ref.Name == "" || src.mapping == nil || asked[ref.Key] {
			continue
		}
		asked[ref.Key], ref.Version = true, src.mapping.GroupVersionKind.Version
		delete(found, ref.Key)
		if obj, known := s.cached(src.mirror, ref.Key); obj != nil {
			found[ref.Key] = obj
		} else if !known {
			group := compare.Ref{Key: apply.Key{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace}, Version: ref.Version}
			unseen[group] = append(unseen[group], ref)
		}
	}
	for group, refs := range unseen {
		if err := s.confirm(ctx, group, refs, found); err != nil {
			return nil, fmt.Errorf("reading %s: %w", group.GroupKind(), err)
		}
	}
	// A client reads a cluster-scoped object whatever namespace is asked for, but the project judged what was asked for.
	maps.DeleteFunc(found, func(key apply.Key, obj *unstructured.Unstructured) bool { return key != apply.KeyOf(obj) })
	return found, nil
}

// mirrored starts the mirrors of refs' kinds side by side, and returns what they hold for the Application's slot.
func (s *Session) mirrored(refs []compare.Ref) (map[schema.GroupVersionKind]source, compare.Objects, error) {
	sources, found := map[schema.GroupVersionKind]source{}, compare.Objects{}
	var pending error
	for _, ref := range refs {
		if _, done := sources[ref.GVK()]; done {
			continue
		}
		src, objects, err := s.source(ref.GVK())
		if errors.Is(err, ErrPending) {
			pending = err
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", ref.GroupKind(), err)
		}
		sources[ref.GVK()] = src
		for _, obj := range objects {
			if key := apply.KeyOf(obj); found[key] == nil && !s.view.knownAbsent(key, obj.GetUID()) {
				found[key] = obj
			}
		}
	}
	return sources, found, pending
}

func (s *Session) source(kind schema.GroupVersionKind) (src source, objects []*unstructured.Unstructured, err error) {
	src.mapping, err = s.cluster.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// The object outlives the version in which status remembers it.
		src.mapping, err = s.cluster.mapper.RESTMapping(kind.GroupKind())
	}
	if meta.IsNoMatchError(err) {
		return source{}, nil, nil
	}
	if err == nil {
		src.mirror, err = s.view.use(s.cluster, src.mapping)
	}
	if err == nil {
		err = s.view.listed(s.cluster, src.mirror, s.subject.App)
	}
	if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
		// The kind's CRD has been deleted, or it cannot be listed. Live reads will tell.
		return source{mapping: src.mapping}, nil, nil
	}
	if err == nil {
		objects, err = src.mirror.Lookup(s.subject.App, s.view.slot)
	}
	return src, objects, err
}

func (s *Session) cached(m *mirror, key apply.Key) (obj *unstructured.Unstructured, known bool) {
	var uid types.UID
	if m != nil {
		if obj = m.Get(client.ObjectKey{Namespace: key.Namespace, Name: key.Name}); obj != nil {
			uid = obj.GetUID()
		}
	}
	if s.view.knownAbsent(key, uid) {
		return nil, true
	}
	return obj, obj != nil
}

// confirm reads refs, which are all in group, into found.
func (s *Session) confirm(ctx context.Context, group compare.Ref, refs []compare.Ref, found compare.Objects) error {
	noteAbsent := s.view.beginRead()
	var exists map[string]bool
	if len(refs) >= manyReads {
		exists = map[string]bool{}
		if err := s.cluster.list(ctx, group, func(obj *metav1.PartialObjectMetadata) { exists[obj.Name] = true }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	for _, ref := range refs {
		if exists == nil || exists[ref.Name] {
			obj, err := s.Applier().Get(ctx, ref.Stub())
			if err != nil {
				return err
			}
			if obj != nil {
				found[ref.Key] = obj
				continue
			}
		}
		noteAbsent(ref.Key)
	}
	return nil
}

// list visits the metadata of a kind's objects in one namespace, page by page.
func (c *cluster) list(ctx context.Context, of compare.Ref, visit func(*metav1.PartialObjectMetadata)) error {
	empty := &metav1.PartialObjectMetadataList{}
	empty.SetGroupVersionKind(of.GVK().GroupVersion().WithKind(of.Kind + "List"))
	for page, err := range pages.Of(ctx, c.client, empty, client.InNamespace(of.Namespace), client.Limit(500)) {
		if err != nil {
			return err
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
	}
	return nil
}

// Wrote takes in the reply to a write, so that no later read sees an older state.
func (s *Session) Wrote(obj *unstructured.Unstructured) {
	if m := s.cluster.mirrors.find(obj.GroupVersionKind()); m != nil {
		m.Wrote(obj)
	}
	s.view.wrote(apply.KeyOf(obj))
	if _, crd := apply.Defines(obj); crd {
		s.cluster.catalog.expire()
	}
}

// Reread reads an object live, after a deletion or a conflict. It returns nil if the object is gone.
func (s *Session) Reread(ctx context.Context, was *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj, err := s.Applier().Get(ctx, was)
	switch {
	case err != nil:
		return nil, err
	case obj == nil:
		s.view.deleted(apply.KeyOf(was), was.GetUID())
	default:
		s.Wrote(obj)
	}
	return obj, nil
}

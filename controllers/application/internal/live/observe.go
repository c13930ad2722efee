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

	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// manyReads is the number of objects of one kind and namespace from which a list is cheaper than reading each.
const manyReads = 32

// source is where the objects of one kind are found. Both fields are nil if the cluster lacks the kind.
type source struct {
	mapping *meta.RESTMapping
	mirror  *mirror
}

// Observe implements compare.Live. An object that its mirror lacks may only lack the label, so it is read live.
func (s *Session) Observe(ctx context.Context, refs []compare.Ref) (compare.Objects, error) {
	failed := &compare.Unreadable{}
	sources, found, err := s.mirrored(ctx, refs, failed)
	if err != nil {
		return nil, err
	}
	var unseen []compare.Ref
	asked := map[apply.Key]bool{}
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
			unseen = append(unseen, ref)
		}
	}
	uncached, err := s.unpackAll(ctx, found)
	if err == nil {
		err = s.readLive(ctx, append(unseen, uncached...), found, failed)
	}
	if err != nil {
		return nil, err
	}
	// A client reads a cluster-scoped object whatever namespace is asked for, but the project judged what was asked for.
	maps.DeleteFunc(found, func(key apply.Key, obj *unstructured.Unstructured) bool { return key != apply.KeyOf(obj) })
	if len(failed.Kinds) > 0 {
		failed.Rest = found
		return nil, failed
	}
	return found, nil
}

// ofOneKind reports whether other kinds may be readable in spite of err.
func ofOneKind(ctx context.Context, err error) bool {
	return !errors.Is(err, ErrPending) && !errors.Is(err, limit.ErrMemory) && !shard.Interrupted(ctx, err) && !apierrors.IsUnauthorized(err)
}

// mirrored starts the mirrors of refs' kinds side by side, and returns what they hold that may be the Application's.
func (s *Session) mirrored(ctx context.Context, refs []compare.Ref, failed *compare.Unreadable) (map[schema.GroupVersionKind]source, compare.Objects, error) {
	var kinds []schema.GroupVersionKind
	namespaces := map[schema.GroupVersionKind]map[string]bool{}
	for _, ref := range refs {
		kind := ref.GVK()
		if namespaces[kind] == nil {
			kinds, namespaces[kind] = append(kinds, kind), map[string]bool{}
		}
		namespaces[kind][ref.Namespace] = true
	}
	sources, found := map[schema.GroupVersionKind]source{}, compare.Objects{}
	var pending error
	for _, kind := range kinds {
		src, objects, err := s.source(ctx, kind, namespaces[kind])
		switch {
		case errors.Is(err, ErrPending):
			pending = err
		case err != nil && ofOneKind(ctx, err):
			failed.Add(kind.GroupKind(), err)
			continue
		case err != nil:
			return nil, nil, fmt.Errorf("%s: %w", kind.GroupKind(), err)
		}
		sources[kind] = src
		for _, obj := range objects {
			if key := apply.KeyOf(obj); found[key] == nil && !s.view.knownAbsent(key, obj.GetUID()) {
				found[key] = obj
			}
		}
	}
	return sources, found, pending
}

func (s *Session) source(ctx context.Context, kind schema.GroupVersionKind, namespaces map[string]bool) (src source, objects []*unstructured.Unstructured, err error) {
	src.mapping, err = s.cluster.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// The object outlives the version in which status remembers it.
		src.mapping, err = s.cluster.mapper.RESTMapping(kind.GroupKind())
	}
	if meta.IsNoMatchError(err) {
		return source{}, nil, nil
	}
	if err == nil {
		src.mirror, err = s.view.use(s.cluster, served(src.mapping))
	}
	if err == nil {
		objects, err = s.current(ctx, src.mirror, namespaces)
	}
	if errors.Is(err, errUnwatchable) {
		return source{mapping: src.mapping}, nil, nil // Live reads will tell.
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

// unpackAll replaces cached objects with whole ones. It removes and returns those of which too little is cached.
func (s *Session) unpackAll(ctx context.Context, found compare.Objects) (uncached []compare.Ref, _ error) {
	var size int64
	for _, obj := range found {
		size += unpackedSize(obj)
	}
	if size == 0 {
		return nil, nil
	}
	if err := s.take(ctx, size); err != nil {
		return nil, err
	}
	for key, obj := range found {
		if found[key] = unpack(obj); found[key] == nil {
			delete(found, key)
			uncached = append(uncached, compare.RefOf(obj))
		}
	}
	return uncached, nil
}

// take says of a shortage that it will wake the Application, as Close sees to that.
func (s *Session) take(ctx context.Context, bytes int64) error {
	err := s.Memory.Take(ctx, bytes)
	if errors.Is(err, ErrShort) {
		return fmt.Errorf("%w: %w", ErrPending, err)
	}
	return err
}

// readLive reads refs into found.
func (s *Session) readLive(ctx context.Context, refs []compare.Ref, found compare.Objects, failed *compare.Unreadable) error {
	var order []compare.Ref
	groups := map[compare.Ref][]compare.Ref{}
	for _, ref := range refs {
		group := ref
		if group.Name = ""; groups[group] == nil {
			order = append(order, group)
		}
		groups[group] = append(groups[group], ref)
	}
	for _, group := range order {
		if failed.Kinds[group.GroupKind()] != nil {
			continue
		}
		if err := s.confirm(ctx, group, groups[group], found); err != nil && ofOneKind(ctx, err) {
			failed.Add(group.GroupKind(), stableCause(err))
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", group.GroupKind(), stableCause(err))
		}
	}
	return nil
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
				if err := s.take(ctx, SizeOf(obj.Object)); err != nil {
					return err
				}
				found[ref.Key] = obj
				continue
			}
		}
		noteAbsent(ref.Key)
	}
	return nil
}

// list visits the metadata of a kind's objects in one namespace, page by page.
func (c *cluster) list(ctx context.Context, of compare.Ref, visit func(*metav1.PartialObjectMetadata), opts ...client.ListOption) error {
	empty := &metav1.PartialObjectMetadataList{}
	empty.SetGroupVersionKind(of.GVK().GroupVersion().WithKind(of.Kind + "List"))
	for page, err := range reconcile.Pages(ctx, c.client(), empty, append(opts, client.InNamespace(of.Namespace), client.Limit(500))...) {
		if err != nil {
			return err
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
	}
	return nil
}

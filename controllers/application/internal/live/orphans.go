package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Orphans lists the objects of the destination namespace that nothing owns and no Application tracks. The
// result is shared by the Applications of that namespace, and is no older than since.
func (s *Session) Orphans(ctx context.Context, since time.Time) ([]apply.Key, error) {
	namespace := s.subject.App.Spec.Destination.Namespace
	known, _ := s.cluster.orphans.LoadOrStore(namespace, &orphanList{})
	c, _ := known.(*orphanList)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listedAt.IsZero() || c.listedAt.Before(since) {
		c.listedAt = time.Now()
		c.orphans, c.err = s.findOrphans(ctx, namespace, since)
	}
	return c.orphans, c.err
}

type orphanList struct {
	mu       sync.Mutex
	listedAt time.Time
	orphans  []apply.Key
	err      error
}

func (s *Session) findOrphans(ctx context.Context, namespace string, since time.Time) (orphans []apply.Key, err error) {
	kinds := map[schema.GroupKind]string{}
	err = s.cluster.readCatalog(ctx, since, func(cat *catalog) {
		for _, name := range slices.Sorted(maps.Keys(cat.resources)) {
			version, _ := schema.ParseGroupVersion(name)
			for _, r := range cat.resources[name] {
				if r.Namespaced && slices.Contains(r.Verbs, "list") {
					kinds[schema.GroupKind{Group: version.Group, Kind: r.Kind}] = version.Version
				}
			}
		}
	})
	// Endpoints belong to their Service without saying so.
	delete(kinds, schema.GroupKind{Kind: "Endpoints"})
	for kind, version := range kinds {
		if s.subject.Settings.Excluded(kind, s.cluster.Server) {
			continue
		}
		ref := compare.Ref{Key: apply.Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace}, Version: version}
		err = errors.Join(err, s.cluster.list(ctx, ref, func(item *metav1.PartialObjectMetadata) {
			obj := ref.Stub()
			obj.SetName(item.Name)
			obj.SetLabels(item.Labels)
			obj.SetAnnotations(item.Annotations)
			if len(item.OwnerReferences) == 0 && s.subject.Settings.Tracking.Owner(obj) == "" {
				orphans = append(orphans, apply.KeyOf(obj))
			}
		}))
	}
	return orphans, err
}

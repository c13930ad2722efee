package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// ErrDiscovery marks a failure to read what a cluster serves.
var ErrDiscovery = errors.New("reading the APIs")

// gapEcho is how long a render that began before a gap closed may take to be acted on.
const gapEcho = time.Minute

// A gap names the APIs whose kinds this replica has never been able to read.
type gap struct {
	apis   string
	closed time.Time
}

// catalog is what a cluster serves. It is read when a render or a search for orphans first needs it.
type catalog struct {
	stale atomic.Bool
	gap   atomic.Pointer[gap]

	mu        sync.Mutex
	readAt    time.Time
	version   string
	resources map[string][]metav1.APIResource
	// apis lists each group/version and group/version/Kind, as Helm's capabilities do.
	apis []string
}

func (c *catalog) expire() { c.stale.Store(true) }

// readCatalog reads it again if it is older than since, and calls use while it cannot change.
func (c *cluster) readCatalog(ctx context.Context, since time.Time, use func(*catalog)) error {
	cat := &c.catalog
	cat.mu.Lock()
	defer cat.mu.Unlock()
	if cat.stale.Swap(false) || cat.resources == nil || cat.readAt.Before(since) {
		if err := c.discover(ctx, cat); err != nil {
			cat.expire()
			return fmt.Errorf("%w of cluster %s: %w", ErrDiscovery, c.Server, plain(err))
		}
	}
	use(cat)
	return nil
}

func (c *cluster) discover(ctx context.Context, cat *catalog) error {
	began := time.Now()
	info, err := c.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	_, lists, err := c.discovery.ServerGroupsAndResourcesWithContext(ctx)
	resources := map[string][]metav1.APIResource{}
	var unknown []string
	var partial *discovery.ErrGroupDiscoveryFailed
	if errors.As(err, &partial) {
		// An API that is down has not gone: a chart must not drop its objects, and other charts must not fail.
		for version := range partial.Groups {
			name := version.String()
			if resources[name] = cat.resources[name]; resources[name] == nil {
				unknown = append(unknown, name)
			}
		}
	} else if err != nil {
		return err
	}
	for _, list := range lists {
		resources[list.GroupVersion] = slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
	}
	var apis []string
	for version, kinds := range resources {
		apis = append(apis, version)
		for _, kind := range kinds {
			apis = append(apis, version+"/"+kind.Kind)
		}
	}
	for _, version := range unknown {
		apis = append(apis, version+render.UnknownKinds)
	}
	slices.Sort(apis)
	slices.Sort(unknown)
	if old := cat.gap.Load(); len(unknown) > 0 {
		cat.gap.Store(&gap{apis: strings.Join(unknown, ", ")})
	} else if old != nil && old.closed.IsZero() {
		cat.gap.Store(&gap{apis: old.apis, closed: time.Now()})
	}
	cat.readAt, cat.version, cat.resources, cat.apis = began, plainVersion(info.GitVersion), resources, apis
	return nil
}

// Capabilities returns a function that gives the cluster's version and APIs, as read at since or later.
// It may be called after the session has been closed.
func (s *Session) Capabilities(since time.Time) func(context.Context) (string, []string, error) {
	return func(ctx context.Context) (version string, apis []string, err error) {
		err = s.cluster.readCatalog(ctx, since, func(cat *catalog) { version, apis = cat.version, cat.apis })
		return version, apis, err
	}
}

// Undiscovered names the APIs whose kinds a recent render may have missed in Capabilities, or is "".
func (s *Session) Undiscovered() string {
	if g := s.cluster.catalog.gap.Load(); g != nil && (g.closed.IsZero() || time.Since(g.closed) < gapEcho) {
		return g.apis
	}
	return ""
}

// Orphans lists the objects of the destination namespace that nothing owns and no Application tracks. The
// result is shared by the Applications of that namespace, and is no older than since.
func (s *Session) Orphans(ctx context.Context, since time.Time) ([]apply.Key, error) {
	namespace := s.subject.App.Spec.Destination.Namespace
	known, _ := s.cluster.censuses.LoadOrStore(namespace, &census{})
	c, _ := known.(*census)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.takenAt.IsZero() || c.takenAt.Before(since) {
		c.takenAt = time.Now()
		c.orphans, c.err = s.findOrphans(ctx, namespace, since)
	}
	return c.orphans, c.err
}

type census struct {
	mu      sync.Mutex
	takenAt time.Time
	orphans []apply.Key
	err     error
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
			named := ref
			named.Name = item.Name
			if len(item.OwnerReferences) == 0 && s.subject.Settings.Tracking.Owner(withMarks(named, item)) == "" {
				orphans = append(orphans, named.Key)
			}
		}))
	}
	return orphans, err
}

func withMarks(ref compare.Ref, item *metav1.PartialObjectMetadata) *unstructured.Unstructured {
	obj := ref.Stub()
	obj.SetLabels(item.Labels)
	obj.SetAnnotations(item.Annotations)
	return obj
}

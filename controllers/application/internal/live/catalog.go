package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// ErrDiscovery marks a failure to read what a cluster serves.
var ErrDiscovery = errors.New("reading the APIs")

// undiscoveredGrace is how long a render that began before an API was discovered may take to be acted on.
const undiscoveredGrace = time.Minute

// undiscovered names the APIs whose kinds this replica has never been able to read.
type undiscovered struct {
	apis     string
	resolved time.Time
}

// catalog is what a cluster serves. It is read when a render or a search for orphans first needs it.
type catalog struct {
	stale        atomic.Bool
	undiscovered atomic.Pointer[undiscovered]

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
			return fmt.Errorf("%w of cluster %s: %w", ErrDiscovery, c.Server, stableCause(err))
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
	if old := cat.undiscovered.Load(); len(unknown) > 0 {
		cat.undiscovered.Store(&undiscovered{apis: strings.Join(unknown, ", ")})
	} else if old != nil && old.resolved.IsZero() {
		cat.undiscovered.Store(&undiscovered{apis: old.apis, resolved: time.Now()})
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
	if g := s.cluster.catalog.undiscovered.Load(); g != nil && (g.resolved.IsZero() || time.Since(g.resolved) < undiscoveredGrace) {
		return g.apis
	}
	return ""
}

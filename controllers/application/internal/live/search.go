package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

const (
	// searchDelay is how long a search that nothing waits for gathers others, to share their requests.
	searchDelay = 2 * time.Minute
	// kindTimeout keeps one broken API from holding up a search for long.
	kindTimeout = time.Minute
)

// SearchOptions say how to look for an Application's objects among all kinds.
type SearchOptions struct {
	// Urgent begins the search as soon as the cluster has no other running.
	Urgent bool
	// Unlabelled also finds objects that lack the app-slot label, by reading the metadata of the whole cluster.
	Unlabelled bool

	// only, if set, are the kinds to look among.
	only []schema.GroupKind
}

// A Search looks for the objects that carry one Application's mark. It wakes the Application when it is done.
type Search struct {
	SearchOptions
	cluster        *cluster
	instance, slot string
	settings       *settings.Settings
	wake           func()

	done  chan struct{}
	found []compare.Ref
	err   error
	// failed are the kinds that could not be listed.
	failed []schema.GroupKind
}

// Result returns ErrPending while the search goes on. With another error, it has found what it could.
func (s *Search) Result() ([]compare.Ref, error) {
	select {
	case <-s.done:
		return slices.Clone(s.found), s.err
	default:
		return nil, ErrPending
	}
}

// Rest returns the options for a later search among the kinds that this one, which has ended, could not list.
func (s *Search) Rest() SearchOptions { return SearchOptions{Unlabelled: s.Unlabelled, only: s.failed} }

// searches runs a cluster's searches in batches, so that their cost does not grow with their number.
type searches struct {
	mu      sync.Mutex
	queue   []*Search
	running bool
	timer   *time.Timer
}

// Began reports whether a search, which may be nil, is about the session's cluster.
func (s *Session) Began(search *Search) bool { return search != nil && search.cluster == s.cluster }

// Search begins a search in the background.
func (s *Session) Search(opts SearchOptions) *Search {
	c := s.cluster
	search := &Search{
		SearchOptions: opts, cluster: c, instance: s.subject.Instance, slot: s.view.slot, settings: s.subject.Settings,
		wake: s.view.wake, done: make(chan struct{}),
	}
	c.searches.mu.Lock()
	defer c.searches.mu.Unlock()
	c.searches.queue = append(c.searches.queue, search)
	c.scheduleSearches()
	return search
}

// scheduleSearches is called under the lock of c.searches.
func (c *cluster) scheduleSearches() {
	run := func() { c.tasks.Go(c.ctx, c.runSearches) }
	switch ss := &c.searches; {
	case ss.running || len(ss.queue) == 0:
	case slices.ContainsFunc(ss.queue, func(s *Search) bool { return s.Urgent }):
		if ss.timer != nil {
			ss.timer.Stop()
		}
		ss.timer = time.AfterFunc(0, run)
	case ss.timer == nil:
		ss.timer = time.AfterFunc(searchDelay, run)
	}
}

func (c *cluster) runSearches(ctx context.Context) {
	ss := &c.searches
	ss.mu.Lock()
	batch := ss.queue
	if ss.running || len(batch) == 0 {
		ss.mu.Unlock()
		return
	}
	ss.queue, ss.timer, ss.running = nil, nil, true
	ss.mu.Unlock()

	c.findMarked(ctx, batch)
	for _, search := range batch {
		close(search.done)
		search.wake()
	}
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.running = false
	c.scheduleSearches()
}

// findMarked lists each kind once for the whole batch.
func (c *cluster) findMarked(ctx context.Context, batch []*Search) {
	kinds, err := c.listables(ctx, batch[len(batch)-1].settings, time.Now().Add(-time.Minute))
	for _, search := range batch {
		search.err = err
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(4)
	for _, kind := range kinds {
		searches := slices.DeleteFunc(slices.Clone(batch), func(s *Search) bool { return s.only != nil && !slices.Contains(s.only, kind.GroupKind()) })
		if len(searches) == 0 {
			continue
		}
		group.Go(func() error {
			found, err := c.findInKind(ctx, kind, searches)
			mu.Lock()
			defer mu.Unlock()
			for _, search := range searches {
				if search.found = append(search.found, found[search.instance]...); err != nil {
					search.err, search.failed = cmp.Or(search.err, err), append(search.failed, kind.GroupKind())
				}
			}
			return nil
		})
	}
	_ = group.Wait() // Its functions return no error.
	if g := c.catalog.undiscovered.Load(); g != nil && g.resolved.IsZero() {
		for _, search := range batch {
			// Its kinds cannot be named, so the next search is of all kinds.
			search.err, search.failed = cmp.Or(search.err, fmt.Errorf("%w: %s cannot be read", ErrDiscovery, g.apis)), nil
		}
	}
}

// findInKind returns the searches' objects by instance.
func (c *cluster) findInKind(ctx context.Context, kind listable, searches []*Search) (map[string][]compare.Ref, error) {
	ctx, cancel := context.WithTimeout(ctx, kindTimeout)
	defer cancel()
	found, marks := map[string][]compare.Ref{}, searches[len(searches)-1].settings.Tracking
	for _, search := range searches {
		found[search.instance] = nil
	}
	note := func(obj *unstructured.Unstructured) {
		copied := len(obj.GetOwnerReferences()) > 0 || (marks.Method == argocd.TrackByLabel && !argocd.WrittenBySync(obj))
		if refs, sought := found[marks.Owner(obj)]; sought && !copied {
			found[marks.Owner(obj)] = append(refs, compare.RefOf(obj))
		}
	}
	selector, err := selectorFor(searches)
	if err != nil {
		return nil, err
	}
	for _, namespace := range c.scopesOf(kind) {
		failure := c.each(ctx, kind.GroupVersionKind, note, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector})
		// No Application can deploy a kind that the credentials may not list, and what a search misses is not deleted.
		if !apierrors.IsForbidden(failure) {
			err = errors.Join(err, failure)
		}
	}
	return found, err
}

func selectorFor(batch []*Search) (labels.Selector, error) {
	var slots []string
	for _, search := range batch {
		if search.Unlabelled {
			return labels.Everything(), nil
		}
		slots = append(slots, search.slot)
	}
	slices.Sort(slots)
	return labels.Parse(v1alpha1.LabelAppSlot + " in (" + strings.Join(slices.Compact(slots), ",") + ")")
}

// scopesOf returns the namespaces in which a kind may be listed; "" is the whole cluster.
func (c *cluster) scopesOf(kind listable) []string {
	switch only := c.watchedNamespaces(); {
	case kind.namespaced && len(only) > 0:
		return only
	case kind.namespaced || c.Manages(""):
		return []string{""}
	}
	return nil
}

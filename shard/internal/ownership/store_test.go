package ownership

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

type lease = coordinationv1.Lease

// A store keeps Leases as an API server does: with compare-and-swap, and one history that watches replay.
type store struct {
	mu      sync.Mutex
	leases  map[string]*lease
	history []watch.Event
	// times holds the time of each event.
	times   []time.Time
	changed chan struct{}
}

func newStore() *store { return &store{leases: map[string]*lease{}, changed: make(chan struct{})} }

func (s *store) get(name string) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leases[name] == nil {
		return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), name)
	}
	return s.leases[name], nil
}

func (s *store) list() (leases []*lease, version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.leases)) {
		leases = append(leases, s.leases[name])
	}
	return leases, strconv.Itoa(len(s.history))
}

func (s *store) writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.history)
}

// write stores or deletes a Lease, if the stored one has its version. No version means none is stored.
func (s *store) write(kind watch.EventType, next *lease) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current, resource := s.leases[next.Name], coordinationv1.Resource("leases")
	switch {
	case kind == watch.Added && current != nil:
		return nil, apierrors.NewAlreadyExists(resource, next.Name)
	case kind != watch.Added && (current == nil || current.ResourceVersion != next.ResourceVersion):
		return nil, apierrors.NewConflict(resource, next.Name, errors.New("it has changed"))
	}
	next = next.DeepCopy()
	next.ResourceVersion = strconv.Itoa(len(s.history) + 1)
	s.leases[next.Name] = next
	switch kind {
	case watch.Added:
		next.UID = types.UID(next.ResourceVersion)
	case watch.Deleted:
		delete(s.leases, next.Name)
	}
	s.history, s.times = append(s.history, watch.Event{Type: kind, Object: next}), append(s.times, time.Now())
	close(s.changed)
	s.changed = make(chan struct{})
	return next, nil
}

// after waits for the event that follows a version.
func (s *store) after(ctx context.Context, version int) (watch.Event, bool) {
	for {
		s.mu.Lock()
		history, changed := s.history, s.changed
		s.mu.Unlock()
		if version < len(history) {
			return history[version], true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return watch.Event{}, false
		}
	}
}

// story tells every write, to explain a failure.
func (s *store) story() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var story strings.Builder
	for i, event := range s.history {
		l := event.Object.(*lease)
		fmt.Fprintln(&story, clock(s.times[i]), event.Type, l.Name, ptr.Deref(l.Spec.HolderIdentity, "-"), l.Annotations)
	}
	return regexp.MustCompile(`((\d+,){3})[\d,]+`).ReplaceAllString(story.String(), "$1…")
}

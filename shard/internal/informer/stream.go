package informer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

const (
	pageSize        = 1000
	listTimeout     = 2 * time.Minute
	concurrentLists = 8
)

// A stream feeds a cache from one namespace, or from all. Its lister fetches the slots that are
// wanted but not synced, while its watcher goes on following those that are. The cache's lock guards it.
type stream struct {
	cache     *Cache
	namespace string

	synced slots.Set
	// cursor is the version from which the watch resumes.
	cursor uint64
	floors floors
	// listErr is why the last list failed.
	listErr             error
	stopList, stopWatch context.CancelFunc
}

// An attempt is begun under the cache's lock. It returns what to run, or nil if there is nothing to do yet.
type attempt func(ctx context.Context, stop context.CancelFunc) func() error

func (s *stream) repeat(ctx context.Context, begin attempt) {
	retry := retrier{log: s.cache.cfg.Logger.WithValues("namespace", s.namespace)}
	for ctx.Err() == nil {
		running, stop := context.WithCancel(ctx)
		s.cache.mu.Lock()
		run, progress := begin(running, stop), s.cache.progress
		s.cache.mu.Unlock()
		if run == nil {
			select {
			case <-progress:
			case <-ctx.Done():
			}
		} else if err := run(); err == nil {
			retry.succeeded()
		} else if running.Err() == nil {
			retry.failed(running, err)
		}
		stop()
	}
}

// unsync has every slot listed again.
func (s *stream) unsync() {
	s.synced = slots.Set{}
	s.stopList()
	s.stopWatch()
}

func (s *stream) selector(of slots.Set) string {
	cfg := s.cache.cfg
	if cfg.SlotLabel != "" {
		return s.narrowed(fmt.Sprintf("%s in (%s)", cfg.SlotLabel, of))
	}
	if others := slots.Full().Minus(of); cfg.HintLabel != "" && !others.Empty() {
		return s.narrowed(fmt.Sprintf("%s notin (%s)", cfg.HintLabel, others))
	}
	return cfg.Selector.String()
}

func (s *stream) narrowed(requirement string) string {
	return strings.TrimPrefix(s.cache.cfg.Selector.String()+","+requirement, ",")
}

func (s *stream) list(ctx context.Context, stop context.CancelFunc) func() error {
	gained := s.cache.want.Minus(s.synced)
	if gained.Empty() {
		return nil
	}
	s.stopList = stop
	serial := s.cache.serial
	return func() error {
		entries, version, err := s.fetch(ctx, gained)
		s.cache.mu.Lock()
		defer s.cache.mu.Unlock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if s.listErr = err; err == nil {
			s.merge(floor{gained, version}, entries, serial)
		}
		s.cache.advance()
		return err
	}
}

// listSelectors splits a hinted list in two. The server compares each object with every value in
// a selector, and naming the thousand slots that are not wanted would cost it many times as much.
func (s *stream) listSelectors(gained slots.Set) []string {
	cfg := s.cache.cfg
	if cfg.HintLabel == "" || gained == slots.Full() {
		return []string{s.selector(gained)}
	}
	return []string{s.narrowed("!" + cfg.HintLabel), s.narrowed(fmt.Sprintf("%s in (%s)", cfg.HintLabel, gained))}
}

// fetch names no resourceVersion, so the result holds every write that was acknowledged before it began.
// It returns its first list's version, from which the watch brings whatever has changed between the lists.
func (s *stream) fetch(ctx context.Context, gained slots.Set) (entries map[key]*Entry, version uint64, _ error) {
	select {
	case s.cache.listing <- struct{}{}:
		defer func() { <-s.cache.listing }()
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	entries, version = map[key]*Entry{}, math.MaxUint64
	keep := func(item Item) {
		if slot, ok := s.cache.place(item.Object); ok && gained.Has(slot) {
			entry := s.cache.newEntry(item, slot)
			entries[entry.Key()] = entry
		}
	}
	for _, selector := range s.listSelectors(gained) {
		opts := metav1.ListOptions{LabelSelector: selector, Limit: pageSize}
		for more := true; more; more = opts.Continue != "" {
			page, err := s.cache.cfg.Source.List(ctx, s.namespace, opts, keep)
			if err != nil {
				return nil, 0, err
			}
			opts.Continue, version = page.Continue, min(version, parseVersion(page.ResourceVersion))
		}
	}
	return entries, version, nil
}

// merge takes in a list, and has the watch resume over all slots from the older of the two versions. The floors
// then drop what either side has seen already. The list overrides every entry up to the serial at which it began,
// whatever its version: a server that has been restored or rebuilt has gone back.
func (s *stream) merge(list floor, listed map[key]*Entry, serial uint64) {
	c := s.cache
	for k, entry := range c.entries {
		mine := s.namespace == "" || s.namespace == k.Namespace
		if mine && list.slots.Has(entry.Slot) && listed[k] == nil && (entry.Version <= list.version || entry.serial <= serial) {
			c.depart(entry, entry.Version)
		}
	}
	var current []*Entry
	for k, entry := range listed {
		switch cached := c.entries[k]; {
		case cached == nil && c.cfg.OnList != nil:
			c.store(k, entry)
		case cached == nil || cached.Version < entry.Version:
			c.change(k, entry)
		case cached.serial <= serial && (cached.Version > entry.Version || cached.Object.GetUID() != entry.Object.GetUID()):
			c.change(k, entry)
		}
		current = append(current, c.entries[k])
	}

	s.floors = s.floors.after(floor{s.synced, s.cursor}, list)
	if s.synced.Empty() || list.version < s.cursor {
		s.cursor = list.version
	}
	s.synced = s.synced.Union(list.slots)
	s.stopWatch()
	if c.cfg.OnList != nil {
		c.cfg.OnList(s.namespace, list.slots, current)
	}
}

func (s *stream) watch(ctx context.Context, stop context.CancelFunc) func() error {
	if s.synced.Empty() {
		return nil
	}
	s.stopWatch = stop
	synced, cursor := s.synced, s.cursor
	return func() error {
		// Each step checks ctx under the lock: a watch that has been stopped must change nothing.
		locked := func(step func()) {
			s.cache.mu.Lock()
			defer s.cache.mu.Unlock()
			if ctx.Err() == nil {
				step()
			}
		}
		err := follow(ctx, s.cache.cfg.Source, position{s.namespace, s.selector(synced), cursor}, func(kind watch.EventType, item Item) {
			locked(func() {
				s.cursor = max(s.cursor, Version(item.Object))
				if kind != watch.Bookmark {
					s.cache.cfg.OnEvent()
					s.apply(item, kind == watch.Deleted)
				}
			})
		})
		if expired(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			// A list either closes the gap, or gives readers the reason why it cannot.
			locked(func() {
				s.unsync()
				s.cache.advance()
			})
		}
		return err
	}
}

// apply takes in one version of an object, unless the cache knows better.
func (s *stream) apply(item Item, deleted bool) {
	c, version := s.cache, Version(item.Object)
	k := key{Namespace: item.Object.GetNamespace(), Name: item.Object.GetName()}
	slot, ok := c.place(item.Object)
	ok = ok && !deleted && c.want.Has(slot)
	switch cached := c.entries[k]; {
	case cached == nil:
		if ok && version > s.floors.of(slot) {
			c.change(k, c.newEntry(item, slot))
		}
	case ok && version > cached.Version:
		c.change(k, c.newEntry(item, slot))
	case !ok && version > cached.Version, deleted && version == cached.Version:
		c.depart(cached, version)
	}
}

// A position is where a watch begins.
type position struct {
	namespace, selector string
	version             uint64
}

// follow runs one watch, for five to ten minutes so that replicas do not all reconnect together.
func follow(ctx context.Context, source Source, from position, each func(watch.EventType, Item)) error {
	limit := wait.Jitter(5*time.Minute, 1)
	ctx, cancel := context.WithTimeout(ctx, limit+time.Minute)
	defer cancel()
	began := time.Now()
	err := source.Watch(ctx, from.namespace, metav1.ListOptions{
		LabelSelector: from.selector, ResourceVersion: strconv.FormatUint(from.version, 10),
		AllowWatchBookmarks: true, TimeoutSeconds: new(int64(limit.Seconds())),
	}, each)
	if err == nil && time.Since(began) < time.Second {
		return errors.New("the watch ended at once")
	}
	return err
}

// expired reports that the server cannot continue from a version.
func expired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

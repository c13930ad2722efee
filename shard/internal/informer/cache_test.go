package informer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

type object = metav1.PartialObjectMetadata

// A server filters lists and watches by label as an API server does, with delays that the test sets.
type server struct {
	mu        sync.Mutex
	objects   map[string]*object
	history   [][2]*object
	compacted int
	// A list's reply takes listDelay, and each event takes watchDelay.
	listDelay, watchDelay time.Duration
}

// set puts an object into a slot, or with a negative one deletes it.
func (s *server) set(name string, slot int) *object {
	if slot < 0 {
		return s.put(name, nil)
	}
	return s.put(name, &object{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"slot": strconv.Itoa(slot)}}})
}

func (s *server) put(name string, o *object) *object {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.objects[name]
	delete(s.objects, name)
	if o != nil {
		o.Name, o.ResourceVersion = name, strconv.Itoa(len(s.history)+1)
		s.objects[name] = o
	}
	s.history = append(s.history, [2]*object{before, s.objects[name]})
	return s.objects[name]
}

func matches(opts metav1.ListOptions, o *object) bool {
	selector, err := labels.Parse(opts.LabelSelector)
	return err == nil && o != nil && selector.Matches(labels.Set(o.Labels))
}

func (s *server) List(ctx context.Context, _ string, opts metav1.ListOptions, each func(Item)) (page metav1.ListMeta, _ error) {
	s.mu.Lock()
	for _, o := range s.objects {
		if matches(opts, o) {
			each(Item{Object: o.DeepCopy()})
		}
	}
	page.ResourceVersion = strconv.Itoa(len(s.history))
	delay := s.listDelay
	s.mu.Unlock()
	Sleep(ctx, delay)
	return page, nil
}

func (s *server) Watch(ctx context.Context, _ string, opts metav1.ListOptions, each func(watch.EventType, Item)) error {
	for version := int(parseVersion(opts.ResourceVersion)); ctx.Err() == nil; {
		s.mu.Lock()
		history, compacted, delay := s.history, s.compacted, s.watchDelay
		s.mu.Unlock()
		if version < compacted {
			return apierrors.NewResourceExpired("too old")
		}
		if version == len(history) {
			Sleep(ctx, 50*time.Millisecond)
			continue
		}
		Sleep(ctx, delay)
		before, after := history[version][0], history[version][1]
		version++
		if matches(opts, after) {
			each(watch.Modified, Item{Object: after.DeepCopy()})
		} else if matches(opts, before) {
			last := before.DeepCopy()
			last.ResourceVersion = strconv.Itoa(version)
			each(watch.Deleted, Item{Object: last})
		}
	}
	return ctx.Err()
}

func (s *server) versions(of slots.Set) map[string]uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := map[string]uint64{}
	for name, o := range s.objects {
		if slot, _ := slots.Parse(o.Labels["slot"]); of.Has(slot) {
			versions[name] = Version(o)
		}
	}
	return versions
}

func start(source Source) (_ *Cache, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	c := New(Config{Source: source, SlotLabel: "slot", OnEvent: func() {}})
	go c.Run(ctx)
	return c, cancel
}

func TestCacheFollowsItsSlots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			s := &server{objects: map[string]*object{}}
			c, stop := start(s)
			defer stop()
			var held slots.Set
			// known holds the versions below which the cache may not be, once their slot is synced.
			known := map[string]uint64{}
			slot, delay := rapid.IntRange(0, 2), rapid.SampledFrom([]time.Duration{0, 20 * time.Millisecond, 300 * time.Millisecond})
			name := func(slot int) string { return fmt.Sprint(slot, "-", rapid.IntRange(0, 1).Draw(t, "name")) }
			for range 60 {
				switch at := slot.Draw(t, "slot"); rapid.IntRange(0, 9).Draw(t, "action") {
				case 0, 1:
					if held.Has(at) {
						held = held.Minus(slots.NewSet(at))
					} else {
						held.Add(at)
						maps.Copy(known, s.versions(slots.NewSet(at)))
					}
					c.SetSlots(held)
				case 2, 3:
					s.set(name(at), at)
				case 4:
					if written := s.set(name(at), at); c.Synced().Has(at) {
						c.Wrote(written)
						known[written.Name] = Version(written)
					}
				case 5:
					s.set(name(at), -1)
				case 6:
					s.set("wanderer", rapid.IntRange(-1, 2).Draw(t, "to"))
				case 7:
					s.mu.Lock()
					s.listDelay, s.watchDelay = delay.Draw(t, "list"), delay.Draw(t, "watch")
					if at == 0 {
						s.compacted = len(s.history)
					}
					s.mu.Unlock()
				default:
					Sleep(context.Background(), delay.Draw(t, "pause"))
				}
				synctest.Wait()
				for _, entry := range c.All() {
					k := entry.Key().Name
					if !held.Has(entry.Slot) || k != "wanderer" && c.Synced().Has(entry.Slot) && entry.Version < known[k] {
						t.Fatalf("holding %s, it has %s at version %d, though %d was known", held, k, entry.Version, known[k])
					}
				}
			}
			Sleep(context.Background(), time.Minute)
			got := map[string]uint64{}
			for _, entry := range c.All() {
				got[entry.Key().Name] = entry.Version
			}
			if want := s.versions(held); !maps.Equal(got, want) || c.Synced() != held {
				t.Fatalf("in the end it has %v of slots %s, want %v of %s", got, c.Synced(), want, held)
			}
		})
	})
}

func TestAHintedCacheLosesNothingBetweenItsTwoLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			s := &server{objects: map[string]*object{}, listDelay: 100 * time.Millisecond}
			place := func(o client.Object) (int, bool) { return slots.Parse(o.GetName()) }
			c := New(Config{Source: s, HintLabel: "slot", Place: place, OnEvent: func() {}})
			ctx, stop := context.WithCancel(context.Background())
			defer stop()
			go c.Run(ctx)
			var held slots.Set
			for range 12 {
				at := rapid.IntRange(0, 2).Draw(t, "slot")
				switch name := strconv.Itoa(at); rapid.IntRange(0, 3).Draw(t, "action") {
				case 0:
					held.Add(at)
					c.SetSlots(held)
				case 1:
					s.set(name, at)
				case 2:
					s.put(name, &object{})
				default:
					s.set(name, -1)
				}
				Sleep(ctx, 37*time.Millisecond)
			}
			Sleep(ctx, 10*time.Second)
			for at := range 3 {
				want, got := s.objects[strconv.Itoa(at)], c.Get(key{Name: strconv.Itoa(at)})
				if (got != nil) != (want != nil && held.Has(at)) || got != nil && got.Version != Version(want) {
					t.Fatalf("holding %s, it has %+v for %+v", held, got, want)
				}
			}
		})
	})
}

func TestAListOverridesVersionsFromAHistoryThatIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, held := &server{objects: map[string]*object{}}, slots.NewSet(0)
		s.set("kept", 0)
		backup, history := maps.Clone(s.objects), s.history
		s.set("kept", 0)
		s.set("lost", 0)
		source := &replaceable{}
		source.server.Store(s)
		c, stop := start(source)
		defer stop()
		c.SetSlots(held)
		Sleep(t.Context(), time.Second)

		restored := &server{objects: backup, history: history[:1:1]}
		source.server.Store(restored)
		c.Relist()
		Sleep(t.Context(), time.Second)
		restored.set("new", 0)
		Sleep(t.Context(), time.Second)
		got := map[string]uint64{}
		for _, entry := range c.All() {
			got[entry.Key().Name] = entry.Version
		}
		if want := restored.versions(held); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

type replaceable struct{ server atomic.Pointer[server] }

func (r *replaceable) List(ctx context.Context, namespace string, opts metav1.ListOptions, each func(Item)) (metav1.ListMeta, error) {
	return r.server.Load().List(ctx, namespace, opts, each)
}

func (r *replaceable) Watch(ctx context.Context, namespace string, opts metav1.ListOptions, each func(watch.EventType, Item)) error {
	return r.server.Load().Watch(ctx, namespace, opts, each)
}

type forbidden struct{ Source }

func (forbidden) List(context.Context, string, metav1.ListOptions, func(Item)) (metav1.ListMeta, error) {
	return metav1.ListMeta{}, errors.ErrUnsupported
}

func TestAFailedReadIsNotAnEmptyResult(t *testing.T) {
	c, stop := start(forbidden{})
	defer stop()
	c.SetSlots(slots.NewSet(1))
	if err := c.Wait(t.Context(), 1); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("waiting for a slot that cannot be listed: %v", err)
	}
	if _, err := c.Indexed(2, "parent"); !errors.Is(err, ErrNotHeld) {
		t.Errorf("reading a slot that is not held: %v", err)
	}
}

package limit

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// fakeHeap holds garbage until it is collected.
type fakeHeap struct{ caches, garbage, limit atomic.Int64 }

func (h *fakeHeap) live() int64           { return h.caches.Load() + h.garbage.Load() }
func (h *fakeHeap) keepUnder(bytes int64) { h.limit.Store(bytes) }
func (h *fakeHeap) collect() bool {
	h.garbage.Store(0)
	return true
}

func reserve(t *testing.T, m *Memory, namespace string, bytes int64) (release func()) {
	t.Helper()
	release, err := m.Reserve(t.Context(), namespace, bytes)
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func TestWorkNeverHoldsMoreThanTheBudgetAndAllOfItEnds(t *testing.T) {
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			random, m := rand.New(rand.NewPCG(seed, 0)), NewMemory(100)
			var inUse atomic.Int64
			var group sync.WaitGroup
			seconds := func(most int) time.Duration { return time.Duration(random.IntN(most)) * time.Second }
			for range 40 {
				namespace, bytes := string(rune('a'+random.IntN(4))), 1+random.Int64N(100)
				delay, patience, work := seconds(10), seconds(100), seconds(3)
				group.Go(func() {
					time.Sleep(delay)
					ctx, cancel := context.WithTimeout(t.Context(), patience)
					defer cancel()
					release, err := m.Reserve(ctx, namespace, bytes)
					if err != nil {
						return
					}
					defer release()
					defer inUse.Add(-bytes)
					if total := inUse.Add(bytes); total > 100 {
						t.Errorf("seed %d: %d are in use", seed, total)
					}
					time.Sleep(work)
				})
			}
			group.Wait()
			if m.Reserved() != 0 || len(m.held)+len(m.waiting) > 0 {
				t.Errorf("seed %d: left over: %v, %v", seed, m.held, m.waiting)
			}
		})
	}
}

func TestAFloodInOneNamespaceHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory(100)
		for range 50 {
			go m.Reserve(t.Context(), "flood", 5) //nolint:errcheck // They hold or wait until the test ends.
		}
		synctest.Wait()
		go m.Reserve(t.Context(), "large", 60) //nolint:errcheck // It waits for the flood.
		synctest.Wait()
		start := time.Now()
		reserve(t, m, "other", 20)
		if waited := time.Since(start); waited > 0 {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestLargeWorkIsNotStarvedBySmall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory(100)
		var mu sync.Mutex
		var order []string
		var group sync.WaitGroup
		for _, work := range []struct {
			namespace string
			bytes     int64
		}{{"small", 30}, {"large", 90}, {"small", 30}, {"small", 30}} {
			group.Go(func() {
				defer reserve(t, m, work.namespace, work.bytes)()
				mu.Lock()
				order = append(order, work.namespace)
				mu.Unlock()
				time.Sleep(time.Second)
			})
			synctest.Wait()
		}
		group.Wait()
		if want := []string{"small", "large", "small", "small"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}

func TestCachesCountAndGarbageDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, heap := NewMemory(100), &fakeHeap{}
		m.heap = heap
		heap.caches.Store(50)
		heap.garbage.Store(40)
		release, err := m.ReserveOutside(t.Context(), "a", 45)
		if err != nil || heap.limit.Load() != 55 {
			t.Fatalf("beside garbage: %v, with the heap kept under %d", err, heap.limit.Load())
		}
		if _, ok := m.TryReserve("b", 10); ok {
			t.Error("the caches' memory was given out")
		}
		release()
		for _, bytes := range []int64{51, 101} {
			if _, err := m.Reserve(t.Context(), "a", bytes); !errors.Is(err, ErrMemory) {
				t.Errorf("%d bytes: %v", bytes, err)
			}
		}
	})
}

func TestLargeWorkIsAnsweredAmongManyBusyNamespaces(t *testing.T) {
	for bytes, want := range map[int64]error{75: nil, 90: ErrMemory} {
		synctest.Test(t, func(t *testing.T) {
			m, heap := NewMemory(100), &fakeHeap{}
			m.heap = heap
			heap.caches.Store(20)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			var group sync.WaitGroup
			defer group.Wait()
			defer cancel()
			for _, namespace := range []string{"a", "b", "c"} {
				group.Go(func() {
					for ctx.Err() == nil {
						if release, err := m.Reserve(ctx, namespace, 10); err == nil {
							time.Sleep(time.Second)
							release()
						}
					}
				})
				time.Sleep(300 * time.Millisecond)
			}
			release, err := m.Reserve(ctx, "large", bytes)
			if err == nil {
				release()
			}
			if !errors.Is(err, want) || ctx.Err() != nil {
				t.Errorf("%d bytes: got %v, want %v within a minute", bytes, err, want)
			}
		})
	}
}

func TestWorkThatWaitsForSlowWorkHoldsOthersUpOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory(100)
		reserve(t, m, "slow", 50)
		go m.Reserve(t.Context(), "large", 60) //nolint:errcheck // It waits until the test ends.
		for range 100 {
			time.Sleep(time.Second)
			start := time.Now()
			reserve(t, m, "other", 20)()
			if waited := time.Since(start); waited > 6*time.Second {
				t.Fatalf("waited %v", waited)
			}
		}
	})
}

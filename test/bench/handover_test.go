package bench

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/canaries"
)

// BenchmarkHandover releases 150 canaries on three replicas with default settings, and then
// measures what a change of members costs. Each step leaves three replicas for the next.
func BenchmarkHandover(b *testing.B) {
	bed := testbed.New(b, testbed.Options{Level: testbed.StandIn, Audit: true, Replicas: 3, Schemes: []func(*runtime.Scheme) error{v1alpha1.AddToScheme}})
	h := handover{bed.Fleet, canaries.New(b, bed, "default")}
	h.settled(b)
	h.load.Create(150)
	h.load.WaitHealthy("web:1")

	b.Run("release", h.release)
	b.Run("join", h.join)
	for _, victim := range []string{"member", "leader"} {
		b.Run("SIGTERM/"+victim, func(b *testing.B) { h.end(b, victim, (*testbed.Replica).Terminate) })
		b.Run("SIGKILL/"+victim, func(b *testing.B) { h.end(b, victim, (*testbed.Replica).Kill) })
	}
	b.Run("SIGSTOP", h.freeze)
}

type handover struct {
	fleet *testbed.Fleet
	load  *canaries.Load
}

func (h handover) settled(b *testing.B) shard.Status {
	status, err := h.fleet.WaitSettled(b.Context())
	testbed.Must(b, err)
	return status
}

func (h handover) add(b *testing.B) (*testbed.Replica, shard.Status) {
	replica, err := h.fleet.Add()
	testbed.Must(b, err)
	return replica, h.settled(b)
}

func (h handover) writes(b *testing.B, since time.Time) []testbed.Request {
	writes, err := h.fleet.Writes(since)
	testbed.Must(b, err)
	return writes
}

func (h handover) release(b *testing.B) {
	start := time.Now()
	h.load.Release("web:2")
	h.load.WaitHealthy("web:2")
	b.StopTimer()
	released, writers := map[string]int{}, map[string][]string{}
	for _, write := range h.writes(b, start) {
		if root := canaries.RootOf(write); !slices.Contains(writers[root], write.User) {
			writers[root] = append(writers[root], write.User)
			released[write.User]++
		}
	}
	shares, most := slices.Collect(maps.Values(released)), 0
	for _, users := range writers {
		most = max(most, len(users))
	}
	b.ReportMetric(float64(slices.Min(shares)), "smallest-share")
	b.ReportMetric(float64(slices.Max(shares)), "largest-share")
	b.ReportMetric(float64(most), "most-writers/Rollout")
}

// join first rehearses, to learn which Rollouts move. Probing many would swamp a small API server.
func (h handover) join(b *testing.B) {
	before := h.settled(b)
	joined, after := h.add(b)
	joined.Terminate()
	h.settled(b)
	moves := func(name string) bool {
		return testbed.OwnerOf(before, "default", name) != testbed.OwnerOf(after, "default", name)
	}
	staying := slices.DeleteFunc(slices.Clone(h.load.Names), moves)
	moving := slices.DeleteFunc(slices.Clone(h.load.Names), func(name string) bool { return !moves(name) })
	probes := slices.Concat(moving[:5], staying[:3])

	start := time.Now()
	delays := h.probe(b, probes, func() {
		var err error
		joined, err = h.fleet.Start(joined.Name)
		testbed.Must(b, err)
		after = h.settled(b)
	})
	var moved, stayed time.Duration
	for name, delay := range delays {
		if moves(name) {
			moved = max(moved, delay)
		} else {
			stayed = max(stayed, delay)
		}
	}
	unprovoked := slices.DeleteFunc(h.writes(b, start), func(r testbed.Request) bool { return slices.Contains(probes, canaries.RootOf(r)) })
	b.ReportMetric(moved.Seconds(), "s-delay-moved")
	b.ReportMetric(stayed.Seconds(), "s-delay-others")
	b.ReportMetric(float64(len(unprovoked)), "objects-written")
	joined.Terminate()
}

func (h handover) end(b *testing.B, which string, end func(*testbed.Replica)) {
	status := h.settled(b)
	victim := h.fleet.Live()[slices.IndexFunc(h.fleet.Live(), func(r *testbed.Replica) bool { return (r.Name == status.Leader) == (which == "leader") })]
	probes := slices.DeleteFunc(slices.Clone(h.load.Names), func(name string) bool { return testbed.OwnerOf(status, "default", name) != victim.Name })
	delays := h.probe(b, probes[:10], func() {
		end(victim)
		h.settled(b)
	})
	b.ReportMetric(slices.Max(slices.Collect(maps.Values(delays))).Seconds(), "s-delay")
	h.add(b)
}

func (h handover) freeze(b *testing.B) {
	frozen := h.fleet.Replica(h.settled(b).Leader)
	h.load.Release("web:3")
	frozen.Freeze()
	h.settled(b)
	thawed := time.Now()
	frozen.Thaw()
	h.settled(b)
	b.ReportMetric(time.Since(thawed).Seconds(), "s-to-rejoin")
	h.load.WaitHealthy("web:3")
	stale, err := h.fleet.StaleWrites(frozen, thawed, "rollouts")
	testbed.Must(b, err)
	b.ReportMetric(float64(len(stale)), "stale-writes")
}

// probePause is the most by which a delay can be longer than the probes saw.
const probePause = 200 * time.Millisecond

// probe keeps changing the Rollouts while event runs, and returns the longest that each waited for its controller.
func (h handover) probe(b *testing.B, names []string, event func()) map[string]time.Duration {
	during, stop := context.WithCancel(b.Context())
	longest := make([]time.Duration, len(names))
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() {
			// Spread over the pause, the probes leave almost no moment unobserved.
			time.Sleep(probePause * time.Duration(i) / time.Duration(len(names)))
			for ; during.Err() == nil; time.Sleep(probePause) {
				delay, err := h.load.Poke(b.Context(), name)
				if longest[i] = max(longest[i], delay); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	time.Sleep(2 * probePause)
	event()
	time.Sleep(2 * probePause)
	stop()
	probes.Wait()
	delays := map[string]time.Duration{}
	for i, name := range names {
		delays[name] = longest[i]
	}
	return delays
}

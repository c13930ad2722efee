package election

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// longestRequest is the time-out of a slow write. The API server gives a write 34 s, of which a webhook may take 30.
const longestRequest = 35 * time.Second

// A horizon is what one version of a Lease says of its holder. Each duration counts from when that version is seen.
type horizon struct {
	// Term is there because format 1 keeps annotations that it does not know when it takes a Lease over.
	Term TermID `json:"term"`
	// Lease is how long the holder may be silent.
	Lease metav1.Duration `json:"lease"`
	// Writes is when every write will have ended, but for the slow ones.
	Writes metav1.Duration `json:"writes"`
	Slow   slowWrites      `json:"slow,omitzero"`
	// Address is where the holder answers probes.
	Address string `json:"address,omitempty"`
}

// slowWrites names the shares of a term's work whose writes may go on past its horizon, and says for how long.
type slowWrites struct {
	Shares []int           `json:"shares"`
	For    metav1.Duration `json:"for"`
}

func (s *slowWrites) add(share int, duration time.Duration) {
	if i, found := slices.BinarySearch(s.Shares, share); !found {
		s.Shares = slices.Insert(s.Shares, i, share)
	}
	s.For.Duration = max(s.For.Duration, duration)
}

// horizonOf returns nil unless the Lease has a horizon of its present holder.
func horizonOf(lease *coordinationv1.Lease) *horizon {
	var h horizon
	if json.Unmarshal([]byte(lease.Annotations[horizonAnnotation]), &h) != nil || h.Term != holder(lease) || h.Writes.Duration <= 0 {
		return nil
	}
	return &h
}

// usable is the part of a published duration in which a write may run.
// The last tenth absorbs differences in clock rate, and commits that are a little late.
func usable(published time.Duration) time.Duration { return published * 9 / 10 }

// covering is the duration to publish so that the given time is usable. It is rounded up, to change less often.
func covering(needed time.Duration) time.Duration {
	const step = 50 * time.Millisecond
	return (needed*10/9 + step - 1).Truncate(step)
}

// latency sizes a member's horizon by how long its requests have been taking.
type latency struct {
	timings Timings

	mu       sync.Mutex
	renewals [3]time.Duration
	// slowest holds the slowest quick write of the present period and of the one before.
	slowest [2]time.Duration
	period  time.Time
}

func (l *latency) renewalTook(took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewals = [3]time.Duration{took, l.renewals[0], l.renewals[1]}
}

// renewal is a median, so that one renewal that sat out an outage does not delay the next failover.
func (l *latency) renewal() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	sorted := l.renewals
	slices.Sort(sorted[:])
	return sorted[1]
}

func (l *latency) writeTook(took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.age()
	l.slowest[0] = max(l.slowest[0], took)
}

func (l *latency) age() {
	switch passed := time.Since(l.period); {
	case passed >= 2*l.timings.LeaseDuration:
		l.slowest, l.period = [2]time.Duration{}, time.Now()
	case passed >= l.timings.LeaseDuration:
		l.slowest, l.period = [2]time.Duration{0, l.slowest[0]}, time.Now()
	}
}

// write is the least time with which a quick write is worth sending.
func (l *latency) write() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.age()
	shortest := l.timings.shortestHorizon()
	return min(max(2*l.slowest[0], 2*l.slowest[1], shortest/2), shortest*5/4)
}

// horizon leaves time for a write after the renewal that publishes it has returned, and the next one too.
func (l *latency) horizon() time.Duration {
	return min(max(covering(l.write()*3/2+2*l.renewal()), l.timings.shortestHorizon()), l.timings.longestHorizon())
}

// slowHorizon does the same for a slow write.
func (l *latency) slowHorizon() time.Duration {
	return min(covering(longestRequest+time.Second+2*l.renewal()), l.timings.longestHorizon())
}

// lease is more than twice the time from one renewal to the next.
func (l *latency) lease() time.Duration {
	return min(max((2*l.timings.RenewPeriod+3*l.renewal()).Round(time.Second), l.timings.LeaseDuration), l.timings.longestHorizon())
}

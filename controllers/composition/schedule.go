package composition

import (
	"math/rand/v2"
	"time"

	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A resource that is not ready is looked at again after 0.25 s, 0.5 s and so on, up to every 5 s. After
// errors the doubling goes on to 2 minutes.
const (
	firstDelay    = 250 * time.Millisecond
	maxPoll       = 5 * time.Second
	maxErrorDelay = 2 * time.Minute
)

// A schedule holds when each resource of one Composition is next looked at. Losing it only moves those times.
type schedule struct {
	// epoch stands for everything whose change makes the times obsolete.
	epoch  string
	checks map[apply.Key]check
}

type check struct {
	at       time.Time
	interval time.Duration
	// misses counts the steps in a row that left work to do.
	misses int
}

// due returns when a step is to be taken. Rechecks that come with a newly gained slot are spread over their interval.
func (s *schedule) due(key apply.Key, step resource.Step, interval time.Duration, now time.Time) time.Time {
	if step == resource.Recheck && s.checks[key].interval != interval {
		s.checks[key] = check{at: now.Add(rand.N(interval)), interval: interval}
	}
	return s.checks[key].at
}

// add sets the time of the step that follows the one just taken.
func (s *schedule) add(key apply.Key, next resource.Step, interval time.Duration, failed bool) time.Time {
	now := time.Now()
	switch next {
	case resource.Settled:
		delete(s.checks, key)
	case resource.Recheck:
		s.checks[key] = check{at: now.Add(interval + rand.N(interval/10)), interval: interval}
	default:
		misses, limit := s.checks[key].misses, maxPoll
		if failed {
			limit = maxErrorDelay
		}
		s.checks[key] = check{at: now.Add(min(firstDelay<<min(misses, 10), limit)), misses: misses + 1}
	}
	return s.checks[key].at
}

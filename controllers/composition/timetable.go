package composition

import (
	"math/rand/v2"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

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

// timetables hold when each resource is next visited. Losing one only moves those times.
type timetables struct {
	mu  sync.Mutex
	all map[client.ObjectKey]*timetable
}

// A timetable is used by one reconcile at a time.
type timetable struct {
	// epoch stands for everything whose change makes the times obsolete.
	epoch string
	slots map[apply.Key]appointment
}

type appointment struct {
	at       time.Time
	interval time.Duration
	// misses counts the visits in a row that left work to do.
	misses int
}

func (t *timetables) of(key client.ObjectKey, epoch string) *timetable {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.all == nil {
		t.all = map[client.ObjectKey]*timetable{}
	}
	if t.all[key] == nil || t.all[key].epoch != epoch {
		t.all[key] = &timetable{epoch: epoch, slots: map[apply.Key]appointment{}}
	}
	return t.all[key]
}

func (t *timetables) forget(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.all, key)
}

// due returns when a step is to be taken. Rechecks that come with a slot are spread over their interval.
func (t *timetable) due(key apply.Key, step resource.Step, interval time.Duration, now time.Time) time.Time {
	if step == resource.Recheck && t.slots[key].interval != interval {
		t.slots[key] = appointment{at: now.Add(rand.N(interval)), interval: interval}
	}
	return t.slots[key].at
}

// book sets the time of the step that follows the one just taken.
func (t *timetable) book(key apply.Key, next resource.Step, interval time.Duration, failed bool) time.Time {
	now := time.Now()
	switch next {
	case resource.Settled:
		delete(t.slots, key)
	case resource.Recheck:
		t.slots[key] = appointment{at: now.Add(interval + rand.N(interval/10)), interval: interval}
	default:
		misses, limit := t.slots[key].misses, maxPoll
		if failed {
			limit = maxErrorDelay
		}
		t.slots[key] = appointment{at: now.Add(min(firstDelay<<min(misses, 10), limit)), misses: misses + 1}
	}
	return t.slots[key].at
}

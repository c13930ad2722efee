package application

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
)

// memory is what a replica keeps about an Application between reconciles. Losing it costs only requests.
type memory struct {
	uid  types.UID
	view *live.View
	memo compare.Memo
	// counts feeds the Application's metrics.
	counts counts
	step   step
	// inspections holds what is known of who needs its surplus objects.
	inspections inspections
	search      searchMemory

	mu        sync.Mutex
	freshness freshness
	// comparedAt is when the Application was last compared at its newest revisions, or else came to this replica.
	comparedAt time.Time

	// These belong to one queue each.
	refresh   refreshMemory
	operation operationMemory
}

type refreshMemory struct {
	pace   pace
	events *rate.Limiter
	// failingSince is when comparisons began to fail for a reason that may pass.
	failingSince time.Time
	// sameRevisions names the last two sets of revisions that were found alike for the Application.
	sameRevisions string
	// baseline is nil unless the last refresh ended with a full comparison in status.
	baseline *baseline
}

type operationMemory struct {
	pace pace
	// askedAt is when a request that has not begun was first seen.
	askedAt time.Time
	// attempt is the one that the times below are about.
	attempt                                       string
	seenAt, appliedAt, redefinedAt, unservedSince time.Time
}

type memories struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]*memory
}

func (ms *memories) of(app *v1alpha1.Application, clusters *live.Clusters) *memory {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	key := client.ObjectKeyFromObject(app)
	m := ms.byKey[key]
	if m != nil && m.uid == app.UID {
		return m
	}
	if m != nil {
		m.view.Close()
	}
	m = &memory{uid: app.UID, view: clusters.View(app), freshness: freshness{seenAt: time.Now()}, comparedAt: time.Now()}
	m.refresh.events = rate.NewLimiter(rate.Every(time.Minute), 10)
	if ms.byKey == nil {
		ms.byKey = map[client.ObjectKey]*memory{}
	}
	ms.byKey[key] = m
	return m
}

func (ms *memories) find(key client.ObjectKey) *memory {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return ms.byKey[key]
}

func (ms *memories) forget(key client.ObjectKey) {
	ms.mu.Lock()
	m := ms.byKey[key]
	delete(ms.byKey, key)
	ms.mu.Unlock()
	if m != nil {
		m.view.Close()
	}
}

// step tells the refresh queue that an operation is writing. A status of that half-done work would be out of date
// at once, and would conflict with the operation's own.
type step struct {
	// until is when the next refresh may cut in, in Unix nanoseconds. It is zero between steps.
	until atomic.Int64
}

func (s *step) begin() { s.until.CompareAndSwap(0, time.Now().Add(stepBudget).UnixNano()) }
func (s *step) end()   { s.until.Store(0) }

// standBack returns how long a refresh should wait. A long sync lets one through now and then.
func (s *step) standBack() time.Duration {
	until := s.until.Load()
	wait := time.Until(time.Unix(0, until))
	if until != 0 && wait <= 0 {
		s.until.CompareAndSwap(until, time.Now().Add(stepBudget).UnixNano())
	}
	return wait
}

// pace gathers a noisy object's changes into few reconciles, and the fewer the larger the Application is.
type pace struct{ next time.Time }

func (p *pace) wait() time.Duration { return time.Until(p.next) }

func (p *pace) worked(since time.Time) {
	const least, most = 200 * time.Millisecond, 700 * time.Millisecond
	p.next = time.Now().Add(min(max(2*time.Since(since), least), most))
}

package application

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// stepBudget is how long one reconcile writes before it stores its progress and lets others have the worker.
const stepBudget = 5 * time.Second

// appState is what a replica caches about an Application between reconciles. Losing it costs only requests.
type appState struct {
	uid types.UID
	// seenAt is when the Application came to this replica.
	seenAt time.Time
	view   *live.View
	memo   compare.Memo
	// counts feeds the Application's metrics.
	counts  counts
	writing writing
	// inspections holds what is known of who needs its surplus objects.
	inspections inspections
	search      objectSearch

	mu        sync.Mutex
	freshness decide.Freshness
	// comparedAt is when the Application was last compared at its newest revisions, or else seenAt.
	comparedAt time.Time

	// These belong to one queue each.
	refresh struct {
		throttle throttle
		events   *rate.Limiter
		// failingSince is when comparisons began to fail for a reason that may pass.
		failingSince time.Time
		// sameRevisions names the last two sets of revisions that were found alike for the Application.
		sameRevisions string
		// baseline is nil unless the last refresh ended with a full comparison in status.
		baseline *baseline
	}
	operation struct {
		throttle throttle
		timers   decide.Timers
	}
}

func (s *appState) demand(app *v1alpha1.Application, rules *settings.Settings, now time.Time) decide.Demand {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.freshness.Demand(app, rules, now)
}

// notBefore makes later comparisons use lookups begun at t or later, and returns how recent they must now be.
func (s *appState) notBefore(t time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.freshness.NotBefore(t)
	return s.freshness.Since
}

func (s *appState) compared(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.freshness.Served()
	s.comparedAt = at
}

func (s *appState) lastCompared() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.comparedAt
}

type appStates struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]*appState
}

func (all *appStates) of(app *v1alpha1.Application, clusters *live.Clusters, now time.Time) *appState {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := client.ObjectKeyFromObject(app)
	s := all.byKey[key]
	if s != nil && s.uid == app.UID {
		return s
	}
	if s != nil {
		s.view.Close()
	}
	s = &appState{uid: app.UID, view: clusters.View(app), seenAt: now, comparedAt: now}
	s.refresh.events = rate.NewLimiter(rate.Every(time.Minute), 10)
	if all.byKey == nil {
		all.byKey = map[client.ObjectKey]*appState{}
	}
	all.byKey[key] = s
	return s
}

func (all *appStates) find(key client.ObjectKey) *appState {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byKey[key]
}

func (all *appStates) forget(key client.ObjectKey) {
	all.mu.Lock()
	s := all.byKey[key]
	delete(all.byKey, key)
	all.mu.Unlock()
	if s != nil {
		s.view.Close()
	}
}

// writing tells the refresh queue that an operation is writing. A status of that half-done work would be out of date
// at once, and would conflict with the operation's own.
type writing struct {
	// until is when the next refresh may cut in, in Unix nanoseconds. It is zero between steps.
	until atomic.Int64
}

func (w *writing) begin(now time.Time) { w.until.CompareAndSwap(0, now.Add(stepBudget).UnixNano()) }
func (w *writing) end()                { w.until.Store(0) }

// wait returns how long a refresh should wait. A long sync lets one through now and then.
func (w *writing) wait(now time.Time) time.Duration {
	until := w.until.Load()
	wait := time.Unix(0, until).Sub(now)
	if until != 0 && wait <= 0 {
		w.until.CompareAndSwap(until, now.Add(stepBudget).UnixNano())
	}
	return wait
}

// throttle gathers a noisy object's changes into few reconciles, and the fewer the larger the Application is.
type throttle struct{ next time.Time }

func (t *throttle) wait(now time.Time) time.Duration { return t.next.Sub(now) }

// worked returns how long the work has taken.
func (t *throttle) worked(since time.Time) time.Duration {
	const least, most = 200 * time.Millisecond, 700 * time.Millisecond
	took := time.Since(since)
	t.next = since.Add(took + min(max(2*took, least), most))
	return took
}

package application

import (
	"hash/fnv"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// freshness says how recent a lookup of an Application's revisions must be. Lookups are shared by repository,
// so the older the one that will do, the fewer are made.
type freshness struct {
	// seenAt is when the Application came to this replica, and polledAt when its last poll began.
	seenAt, polledAt time.Time
	since            time.Time
	// request is the refresh annotation that since accounts for.
	request string
	// edited says that since accounts for a change of the spec.
	edited bool
	// hardAt is when the last periodic hard refresh began, and hard says that it has not been made yet.
	hardAt time.Time
	hard   bool
}

// demand is what one comparison must do.
type demand struct {
	since time.Time
	hard  bool
	// requested says that a client waits for it, and due that it must advance reconciledAt.
	requested, due bool
	// fresh says that this is the first that has been heard of it.
	fresh bool
	// nextPoll is zero when polling is off.
	nextPoll time.Time
}

// demand keeps the time of polls to itself: one that finds nothing new must not cost a write.
func (f *freshness) demand(app *v1alpha1.Application, s *settings.Settings, now time.Time) demand {
	kind, requested := app.Annotations[v1alpha1.AnnotationRefresh]
	d := demand{requested: requested, hard: kind == v1alpha1.RefreshHard}
	before, last, request := f.since, app.Status.ReconciledAt, ""
	if requested {
		request = kind + "/" + app.Annotations[v1alpha1.AnnotationRefreshTimestamp]
	}
	edited := last != nil && !report.Current(app)
	if (requested && request != f.request) || (edited && !f.edited) {
		f.notBefore(now)
	}
	f.request, f.edited = request, edited
	if period := pollPeriod(app, s); f.polledAt.IsZero() || (period > 0 && now.Sub(f.polledAt) >= period) {
		f.polledAt, d.fresh = now, true
		f.notBefore(app.CreationTimestamp.Add(time.Second)) // It is rounded down to a second.
		f.notBefore(now.Add(-s.Interval / 4))
	}
	if period := pollPeriod(app, s); period > 0 {
		d.nextPoll = f.polledAt.Add(period)
	}
	f.demandHard(&d, s.HardInterval, now)
	state := app.Status.OperationState
	operated := last != nil && state != nil && state.Phase.Completed() && state.FinishedAt != nil && last.Before(state.FinishedAt)
	d.since, d.fresh, d.due = f.since, d.fresh || !f.since.Equal(before), last == nil || requested || edited || operated
	return d
}

// demandHard adds a hard refresh at each interval, by which a remote base or a values URL gets through.
func (f *freshness) demandHard(d *demand, interval time.Duration, now time.Time) {
	if interval == 0 {
		return
	}
	if f.hardAt.IsZero() {
		f.hardAt = now
	}
	if now.Sub(f.hardAt) >= interval {
		f.hardAt, f.hard = now, true
		f.notBefore(now.Add(-interval / 4))
	}
	d.hard = d.hard || f.hard
	if next := f.hardAt.Add(interval); d.nextPoll.IsZero() || next.Before(d.nextPoll) {
		d.nextPoll = next
	}
}

func (f *freshness) notBefore(t time.Time) {
	// A creation time comes from another clock, and may lie ahead.
	if now := time.Now(); t.After(now) {
		t = now
	}
	if t.After(f.since) {
		f.since = t
	}
}

// pollPeriod gives each Application its own share of the jitter. It is zero when polling is off.
func pollPeriod(app *v1alpha1.Application, s *settings.Settings) time.Duration {
	if s.Interval == 0 {
		return 0
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(app.UID))
	return s.Interval + s.Jitter/1024*time.Duration(hash.Sum32()%1024)
}

func (m *memory) demand(app *v1alpha1.Application, s *settings.Settings, now time.Time) demand {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.freshness.demand(app, s, now)
}

// notBefore makes later comparisons use lookups begun at t or later.
func (m *memory) notBefore(t time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.freshness.notBefore(t)
}

// served notes that the refresh request has been answered, so that an equal one is a new one.
func (m *memory) served(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.freshness.request, m.freshness.edited, m.freshness.hard, m.comparedAt = "", false, false, now
}

func (m *memory) lastCompared() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.comparedAt
}

package decide

import (
	"hash/fnv"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// Freshness says how recent a lookup of an Application's revisions must be. Lookups are shared by repository,
// so the older the one that will do, the fewer are made.
type Freshness struct {
	// Since is the earliest time at which a lookup may have begun.
	Since time.Time
	// polledAt is when the last poll began.
	polledAt time.Time
	// request is the refresh annotation that Since accounts for.
	request string
	// edited says that Since accounts for a change of the spec.
	edited bool
	// hardAt is when the last periodic hard refresh began, and hard says that it has not been made yet.
	hardAt time.Time
	hard   bool
}

// A Demand is what one comparison must do.
type Demand struct {
	Since time.Time
	Hard  bool
	// Requested says that a client waits for it, and Due that it must advance reconciledAt.
	Requested, Due bool
	// Fresh says that this is the first that has been heard of it.
	Fresh bool
	// NextPoll is zero when polling is off.
	NextPoll time.Time
}

// Demand keeps the time of polls to itself: one that finds nothing new must not cost a write.
func (f *Freshness) Demand(app *v1alpha1.Application, s *settings.Settings, now time.Time) Demand {
	kind, requested := app.Annotations[v1alpha1.AnnotationRefresh]
	d := Demand{Requested: requested, Hard: kind == v1alpha1.RefreshHard}
	before, last, request := f.Since, app.Status.ReconciledAt, ""
	if requested {
		request = kind + "/" + app.Annotations[v1alpha1.AnnotationRefreshTimestamp]
	}
	edited := last != nil && !Current(app)
	if (requested && request != f.request) || (edited && !f.edited) {
		f.NotBefore(now)
	}
	f.request, f.edited = request, edited
	if period := pollPeriod(app, s); f.polledAt.IsZero() || (period > 0 && now.Sub(f.polledAt) >= period) {
		f.polledAt, d.Fresh = now, true
		// A creation time is rounded down to a second. It comes from another clock, and may lie ahead.
		f.NotBefore(now.Add(min(app.CreationTimestamp.Add(time.Second).Sub(now), 0)))
		f.NotBefore(now.Add(-s.Interval / 4))
	}
	if period := pollPeriod(app, s); period > 0 {
		d.NextPoll = f.polledAt.Add(period)
	}
	f.demandHard(&d, s.HardInterval, now)
	state := app.Status.OperationState
	operated := last != nil && state != nil && state.Phase.Completed() && state.FinishedAt != nil && last.Before(state.FinishedAt)
	d.Since, d.Fresh, d.Due = f.Since, d.Fresh || !f.Since.Equal(before), last == nil || requested || edited || operated
	return d
}

// demandHard adds a hard refresh at each interval, by which a remote base or a values URL gets through.
func (f *Freshness) demandHard(d *Demand, interval time.Duration, now time.Time) {
	if interval == 0 {
		return
	}
	if f.hardAt.IsZero() {
		f.hardAt = now
	}
	if now.Sub(f.hardAt) >= interval {
		f.hardAt, f.hard = now, true
		f.NotBefore(now.Add(-interval / 4))
	}
	d.Hard = d.Hard || f.hard
	if next := f.hardAt.Add(interval); d.NextPoll.IsZero() || next.Before(d.NextPoll) {
		d.NextPoll = next
	}
}

// Served notes that the refresh request has been answered, so that an equal one is a new one.
func (f *Freshness) Served() { f.request, f.edited, f.hard = "", false, false }

// NotBefore makes later comparisons use lookups begun at t or later.
func (f *Freshness) NotBefore(t time.Time) {
	if t.After(f.Since) {
		f.Since = t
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

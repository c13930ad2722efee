package decide

import (
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

const (
	// settleTime is what a controller gets to notice a write, where its object's status cannot show that it has.
	settleTime = 2 * time.Second
	// kindTimeout is how long a kind may take to be served after its CRD was applied.
	kindTimeout = 10 * time.Second

	tasksRunning = "one or more tasks are running"
)

// Timers are the times of an operation that only the replica which serves it knows.
type Timers struct {
	// SeenAt is when the attempt was first seen.
	SeenAt time.Time
	// askedAt is when a request that has not begun was first seen.
	askedAt time.Time
	// attempt is the one that the other times are about.
	attempt                               string
	appliedAt, redefinedAt, unservedSince time.Time
}

// Asked notes that an operation has been requested.
func (t *Timers) Asked(op *v1alpha1.Operation, now time.Time) {
	if t.askedAt.IsZero() && byApplicationSet(op) {
		t.askedAt = now
	}
}

// See starts over for a new attempt. What an earlier owner has written is taken for just written, since its timers are lost.
func (t *Timers) See(app *v1alpha1.Application, now time.Time) {
	if t.attempt == Attempt(app) {
		return
	}
	*t = Timers{attempt: Attempt(app), SeenAt: now}
	if result := app.Status.OperationState.SyncResult; result != nil && len(result.Resources) > 0 {
		t.appliedAt, t.redefinedAt = now, now
	}
}

// Wrote notes a write of a sync that has been tried.
func (t *Timers) Wrote(w Write, fault *Fault, now time.Time) {
	if w.Verb != Apply {
		return
	}
	if t.appliedAt = now; w.Task.redefines() {
		t.redefinedAt = now
	}
	if fault != nil && fault.Cause == Unserved && t.unservedSince.IsZero() {
		t.unservedSince = now
	}
}

// WindowShut reports whether a sync window keeps the running operation from going on.
func (o *ObservedOperation) WindowShut(now time.Time) bool {
	state := o.App.Status.OperationState
	return !o.Windows.Allow(now, !state.Operation.InitiatedBy.Automated, state.StartedAt.Time)
}

// sync plans the next step of the running attempt.
func (d *operation) sync() {
	s, running := d.Sync, d.App.Status.OperationState.Phase == v1alpha1.OperationRunning
	switch {
	case s == nil && d.WindowShut(d.now):
		d.setMessage("Sync operation blocked by sync window")
		d.Within(d.Windows.NextChange(d.now))
		d.WaitFor("SyncWindow", "a sync window to open")
	case s == nil:
		pin(d.edit(), *d.Target)
		d.Repeat = true
	case s.fault != nil:
		d.stall(s.fault)
	case s.last != nil && running:
		d.end(s.last.Phase, s.last.Message, s.results())
	case !running || d.reasonToStop(d.now) != "" || !d.now.Before(d.Deadline):
		d.storeResults(tasksRunning)
		d.goOn()
	case !s.unsaved && !slices.Contains(d.App.Finalizers, finalizerHooks) && s.hasHooks() && !slices.ContainsFunc(s.results(), isHookResult):
		d.addFinalizer(finalizerHooks, "the sync will hold hooks, which nobody else would release")
		d.Repeat = true
	default:
		s.settling, s.redefining = d.now.Sub(d.Timers.appliedAt) < settleTime, d.now.Sub(d.Timers.redefinedAt) < settleTime
		d.take(s.next(d.Assess))
	}
}

func (d *operation) take(step syncStep) {
	switch s := d.Sync; {
	case step.Save:
		d.storeResults(tasksRunning)
		d.Repeat = true
	case len(step.Inspect) > 0:
		d.inspect(step.Inspect)
	case len(step.Writes) > 0 && s.unreadable[step.Writes[0].Task.GroupKind()] != nil:
		d.awaitReadable(s.unreadable[step.Writes[0].Task.GroupKind()])
	case len(step.Writes) > 0:
		d.write(step.Writes, true)
	case step.Phase.Completed():
		s.last = &step
		d.end(step.Phase, step.Message, s.results())
	case step.Unhealthy && !s.settling && d.Superseded && s.outdated(d.App.Status.Resources):
		d.giveWay()
	default:
		d.storeResults(step.Message)
		d.Status.Throttle, d.Again = true, Recheck
		if s.settling || s.redefining {
			d.Again = max(d.Timers.appliedAt.Add(settleTime).Sub(d.now), shortPause)
		}
		d.WaitFor("TasksRunning", step.Awaited)
	}
}

// awaitReadable stops a sync at the first object that it would have to write blind. What it has applied so far
// may bring the object's API back. If not, a newer commit may, and the sync gives way to that.
func (d *operation) awaitReadable(fault *Fault) {
	if d.Superseded && !slices.ContainsFunc(d.Sync.results(), func(r v1alpha1.ResourceResult) bool {
		return isHookResult(r) && r.HookPhase == v1alpha1.OperationRunning
	}) {
		d.giveWay()
		return
	}
	d.Sync.fault, d.Sync.unsaved = fault, true
	d.stall(fault)
}

// stall stores what has been achieved before a fault. If that ends the attempt, the next plan does so.
func (d *operation) stall(fault *Fault) {
	message := fault.Error()
	if fault.Cause != Later && fault.Cause != Unserved {
		message = "waiting: " + message
	}
	d.storeResults(message)
	if d.Again, d.Repeat = Recheck, fault.Final; fault.brief() {
		d.Again = shortPause
	}
	d.WaitFor("Stalled", fault.Error())
}

func (d *operation) storeResults(message string) {
	if d.setMessage(message); d.Sync != nil {
		d.edit().Status.OperationState.SyncResult.Resources = d.Sync.results()
	}
}

func (d *operation) setMessage(message string) {
	if state := d.edit().Status.OperationState; state.Phase == v1alpha1.OperationRunning {
		state.Message = message
	}
}

// supersedeAfter is how long an automated sync may wait, for health or for a retry, before it gives way to a newer commit.
const supersedeAfter = time.Minute

// Superseded reports whether the running sync is automated, has had its time, and is of something older than
// what the Application has been found OutOfSync with since. The policy will then start another.
func Superseded(app *v1alpha1.Application, now time.Time) bool {
	state := app.Status.OperationState
	if !byPolicy(state) || app.Spec.AutoSync() == nil || state.SyncResult == nil {
		return false
	}
	return untilSupersedable(state, now) <= 0 && app.Status.Sync.Status == v1alpha1.OutOfSync && Current(app) && !TargetOf(app).same(LastCompared(app))
}

// untilSupersedable returns how much longer a sync keeps a newer commit waiting.
func untilSupersedable(state *v1alpha1.OperationState, now time.Time) time.Duration {
	return state.StartedAt.Add(supersedeAfter).Sub(now)
}

// giveWay terminates a sync that only waits, and keeps out a newer commit that may be the one to mend it. So it is not retried.
func (d *operation) giveWay() {
	if d.Sync != nil {
		d.edit().Status.OperationState.SyncResult.Resources = d.Sync.results()
	}
	d.terminate("a newer revision is waiting, and this sync was stuck: " + d.App.Status.OperationState.Message)
}

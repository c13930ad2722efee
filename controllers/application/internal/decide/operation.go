package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// terminating begins the message of an operation that the controller is terminating.
const terminating = "terminating: "

// ObservedOperation is what one reconcile of the operation queue has read so far. It is carried from plan to plan.
type ObservedOperation struct {
	App     *v1alpha1.Application
	Secrets []*corev1.Secret
	Assess  Assess
	// PausedBy names the Secret that has paused the destination. A running operation goes on when the pause ends.
	PausedBy string
	// Timeout terminates an operation that has run for so long. Zero means never.
	Timeout time.Duration
	Timers  Timers
	// Fault is a read of this reconcile, or a write of the Application, that has failed.
	Fault *Fault

	// These are read for a sync, in this order. Target has its revisions resolved. Sync is laid out once those are pinned,
	// and at Deadline it stores its progress and lets others have the worker.
	Windows  settings.Windows
	Target   *Target
	Sync     *Sync
	Deadline time.Time
	// Superseded says that a newer commit about the Application is waiting for the sync to end.
	Superseded bool
	// ComparedAfter says that [CompareAfter] has been tried, and Comparison is its result, if that could be had at once.
	ComparedAfter bool
	Comparison    *Comparison

	// Hooks is read for an attempt that ends early, if it [HasHooksToStop].
	Hooks *Hooks

	// These are read for a deletion. NoDestination says why its cluster cannot be found.
	NoDestination error
	Removal       *Removal
}

// An Activity is what the operation queue has to do for an Application, and so says what must be read.
type Activity int

// The activities.
const (
	Idle Activity = iota
	Paused
	// Beginning has an operation that is requested, and Ended one that someone else has ended while it held hooks.
	Beginning
	Ended
	Syncing
	// Stalled sits out a fault, and Retrying the backoff after an attempt that has failed.
	Stalled
	Retrying
	// Terminating notes that the operation must stop, and Abandoning then stops it.
	Terminating
	Abandoning
	Deleting
)

// HasWork reports whether the operation queue has anything to do for app.
func HasWork(app *v1alpha1.Application) bool {
	return argocd.Busy(app) || slices.Contains(app.Finalizers, finalizerHooks)
}

// Activity returns what is to be done next.
func (o *ObservedOperation) Activity(now time.Time) Activity {
	switch app := o.App; {
	case o.PausedBy != "":
		return Paused
	case argocd.Running(app):
	case app.Operation != nil && app.DeletionTimestamp == nil:
		return Beginning
	case slices.Contains(app.Finalizers, finalizerHooks):
		return Ended
	case app.DeletionTimestamp != nil && slices.ContainsFunc(app.Finalizers, isDeletionFinalizer):
		return Deleting
	default:
		return Idle
	}
	switch state, fault := o.App.Status.OperationState, o.fault(); {
	case fault != nil && fault.ends(state):
		return Abandoning
	case fault != nil:
		return Stalled
	case o.Sync != nil:
		// Whatever has happened to the Application meanwhile, the results come first.
		return Syncing
	case state.Phase == v1alpha1.OperationTerminating:
		return Abandoning
	case o.reasonToStop(now) != "":
		return Terminating
	case state.FinishedAt != nil:
		return Retrying
	}
	return Syncing
}

// Wrote takes in how a write has gone.
func (o *ObservedOperation) Wrote(w Write, fault *Fault) {
	switch {
	case o.Hooks != nil:
		if o.Hooks.tried = true; fault != nil {
			o.Hooks.Err = errors.Join(o.Hooks.Err, fault.of(w))
		}
	case o.Removal != nil:
		if o.Removal.tried = true; fault != nil && o.Fault == nil {
			o.Fault = fault.of(w)
		}
	default:
		o.Sync.wrote(w, fault)
	}
}

// fault returns what keeps the attempt from going on. That of a write counts once the other writes' results are stored.
func (o *ObservedOperation) fault() *Fault {
	if o.Fault == nil && o.Sync != nil && !o.Sync.unsaved {
		return o.Sync.fault
	}
	return o.Fault
}

func (o *ObservedOperation) reasonToStop(now time.Time) string {
	app := o.App
	switch from, moved := MovedFrom(app, o.Secrets); {
	case app.DeletionTimestamp != nil:
		return "the Application is being deleted"
	case app.Operation == nil:
		return "the request was removed"
	case withdrawn(app):
		return "automated sync was turned off"
	case moved:
		to, _ := resolve(app.Spec.Destination, o.Secrets)
		return fmt.Sprintf("%s from %s (namespace %q) to %s (namespace %q)", reasonMoved, from.Server, from.Namespace, to.Server, to.Namespace)
	case o.Timeout > 0 && !now.Before(app.Status.OperationState.StartedAt.Add(o.Timeout)):
		return fmt.Sprintf("it has reached the sync timeout of %s", o.Timeout)
	}
	return ""
}

type operation struct {
	decision
	*ObservedOperation
}

// Operation takes a sync or a deletion one step further.
func Operation(o *ObservedOperation, now time.Time) Plan {
	d := &operation{decision{stored: o.App, now: now}, o}
	switch o.Activity(now) {
	case Idle:
	case Paused:
		d.WaitFor("Paused", "the cluster's Secret "+o.PausedBy+" to end the pause")
	case Beginning:
		d.begin()
	case Ended:
		d.removeHooksFinalizer()
	case Syncing:
		d.sync()
	case Stalled:
		d.stall(o.fault())
	case Retrying:
		d.retry()
	case Terminating:
		d.terminate(o.reasonToStop(now))
	case Abandoning:
		d.abandon()
	case Deleting:
		d.delete()
	}
	if o.Timeout > 0 && o.PausedBy == "" && argocd.Running(o.App) && (d.Status == nil || argocd.Running(d.Status.App)) {
		d.Within(max(o.App.Status.OperationState.StartedAt.Add(o.Timeout).Sub(now), Soon))
	}
	return d.Plan
}

// goOn has the next reconcile take the next step, behind the other Applications.
func (d *operation) goOn() {
	d.Within(Soon)
	d.WaitFor("InProgress", "its turn to take the next step")
}

func (d *operation) write(writes []Write, concurrent bool) {
	for _, w := range writes {
		d.try(w, w.reason, concurrent)
	}
}

func (d *operation) inspect(tasks []*Task) {
	for _, task := range tasks {
		d.try(Inspect{task}, "it is to be deleted, and others may need it", false)
	}
}

func (d *operation) begin() {
	if awaitsComparison(d.App) {
		d.Within(Recheck)
		d.WaitFor("DestinationChanged", "a comparison at the new destination")
		return
	}
	if wait := untilNextSecond(d.App.Operation, d.Timers.askedAt, d.now); wait > 0 {
		d.Within(wait)
		d.WaitFor("ApplicationSet", "the next second, so that the ApplicationSet sees the sync start after its request")
		return
	}
	app := d.edit()
	noteDestination(app, d.Secrets)
	limitRepeat(app)
	beginOperation(app, d.now)
	message, user := "Initiated sync", app.Operation.InitiatedBy.Username
	if user != "" {
		message = user + " initiated sync"
	}
	d.Add(plan.Action{Change: StartAttempt{}, Reason: cmp.Or(user, "someone") + " has requested it", Event: plan.Event{Reason: "OperationStarted", Message: message}})
	d.goOn()
}

func (d *operation) retry() {
	state := d.App.Status.OperationState
	switch at, err := retryAt(state); {
	case err != nil || !at.After(d.now):
		next := d.edit().Status.OperationState
		next.FinishedAt, next.SyncResult = nil, nil
		d.After(StartAttempt{state.RetryCount}, "the backoff after the failed attempt is over")
		d.goOn()
	case d.Superseded:
		d.giveWay()
	default:
		d.Within(at.Sub(d.now))
		d.Within(untilSupersedable(state, d.now))
		d.WaitFor(waitForRetry())
	}
}

func waitForRetry() (reason, message string) { return "RetryBackoff", "the time of the next attempt" }

func (d *operation) terminate(reason string) {
	state := d.edit().Status.OperationState
	state.Phase, state.Message = v1alpha1.OperationTerminating, terminating+reason
	d.After(Stored("terminate the operation"), reason)
	d.goOn()
}

// Package decide decides what is to happen to an Application: [Decide] for the refresh queue, [Operation] for syncs and
// deletions, and [Project] for its AppProject. It makes no request, so any replica can go on from any point.
package decide

import (
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	// Soon has a reconcile go on behind whatever else is in the queue.
	Soon       = time.Millisecond
	shortPause = 250 * time.Millisecond
	// Recheck is the safety net under a wait that a wake-up should end.
	Recheck = 5 * time.Second
	// RetryPause spaces the reconciles of an Application whose repository or cluster is failing.
	RetryPause = 10 * time.Second
)

// A Plan is what is to happen to an Application.
type Plan = plan.Plan[Update]

// An Update is the Application as a plan wants it. Its status, operation and finalizers are stored in one write.
type Update struct {
	App *v1alpha1.Application
	// Throttle says that the operation only waits for objects, whose changes are to be gathered into few reconciles.
	Throttle bool
}

// A decision is a plan in the making.
type decision struct {
	Plan
	stored *v1alpha1.Application
	now    time.Time
}

// edit returns the Application that the plan will store.
func (d *decision) edit() *v1alpha1.Application {
	if d.Status == nil {
		d.Status = &Update{App: d.stored.DeepCopy()}
	}
	return d.Status.App
}

// try plans a change whose outcome the next decision is to judge.
func (d *decision) try(change plan.Change, reason string, concurrent bool) {
	d.Add(plan.Action{Change: change, Reason: reason, Concurrent: concurrent, OnFailure: plan.Redecide})
	d.Repeat = true
}

package reconcile

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

// maxConcurrent bounds the actions of one root that run at once.
const maxConcurrent = 8

// An actor performs the actions of one reconcile.
type actor struct {
	runner  *Runner
	root    client.Object
	perform func(context.Context, plan.Change) error
	tell    func(context.Context, []plan.Event)
	tried   plan.Outcomes

	// confirmed is the strictest precondition that a live read has shown to hold during this plan.
	mu        sync.Mutex
	confirmed plan.Precondition
}

// An attempt is an action, and how it went if it was performed.
type attempt struct {
	*plan.Action
	performed bool
	err       error
}

// act carries out one plan. Failures that are for the next decision to judge are not in its error.
func (a *actor) act(ctx context.Context, actions plan.Actions, store func() error) (redecide bool, _ error) {
	attempts := make([]*attempt, len(actions))
	for i := range actions {
		attempts[i] = &attempt{Action: &actions[i]}
	}
	a.confirmed = 0
	var errs []error
	switch blocker := a.performAll(ctx, attempts, func(t *attempt) bool { return t.BeforeStatus }); {
	case blocker == nil:
		if errs = append(errs, store()); errs[0] == nil {
			a.performAll(ctx, attempts, func(t *attempt) bool { return !t.BeforeStatus })
		}
	case blocker.OnFailure == plan.Stop && !overtaken(ctx, blocker.err):
		a.performAll(ctx, attempts, func(t *attempt) bool { return t.Always && !t.performed })
	}
	a.recordEvents(ctx, attempts)
	for _, t := range attempts {
		if t.err != nil && t.OnFailure == plan.Redecide && !overtaken(ctx, t.err) {
			redecide = true
		} else {
			errs = append(errs, t.err)
		}
	}
	return redecide, errors.Join(errs...)
}

// performAll performs the chosen actions in order, up to a failure that blocks the rest.
func (a *actor) performAll(ctx context.Context, attempts []*attempt, chosen func(*attempt) bool) (blocker *attempt) {
	left := slices.DeleteFunc(slices.Clone(attempts), func(t *attempt) bool { return !chosen(t) })
	for len(left) > 0 && blocker == nil {
		n := 1
		for left[0].Concurrent && n < len(left) && left[n].Concurrent {
			n++
		}
		a.performTogether(ctx, left[:n])
		for _, t := range left[:n] {
			if t.Change != nil {
				a.tried = append(a.tried, plan.Outcome{Change: t.Change, Err: t.err})
			}
			if t.err != nil && t.BeforeStatus && t.OnFailure != plan.Proceed {
				blocker = t
			}
		}
		left = left[n:]
	}
	return blocker
}

func (a *actor) performTogether(ctx context.Context, attempts []*attempt) {
	if len(attempts) == 1 {
		a.performOne(ctx, attempts[0])
		return
	}
	var group errgroup.Group
	group.SetLimit(maxConcurrent)
	for _, t := range attempts {
		group.Go(func() (panicked error) {
			defer func() {
				if cause := recover(); cause != nil {
					panicked = fmt.Errorf("%v\n%s", cause, debug.Stack())
				}
			}()
			a.performOne(ctx, t)
			return nil
		})
	}
	// The fleet recovers only the reconcile's own goroutine. A panic is no outcome for a decision to judge.
	if panicked := group.Wait(); panicked != nil {
		panic(panicked)
	}
}

func (a *actor) performOne(ctx context.Context, t *attempt) {
	if t.performed = true; t.Change == nil {
		return
	}
	t.err = a.change(ctx, t.Change)
	line := []any{"object", client.ObjectKeyFromObject(a.root).String(), "action", t.Change.String(), "reason", t.Reason, "outcome"}
	switch {
	case t.err == nil:
		line = append(line, "done")
	case overtaken(ctx, t.err):
		line = append(line, "overtaken")
	default:
		line = append(line, "failed", "error", plan.Shorten(t.err.Error(), maxMessage))
	}
	a.runner.log.Info("action", line...)
}

// overtaken reports a failure that says nothing about the action: the root, its slot or the object has moved on.
func overtaken(ctx context.Context, err error) bool {
	return apierrors.IsConflict(err) || errors.Is(err, errRootGone) || ctx.Err() != nil || shard.Interrupted(ctx, err)
}

func (a *actor) recordEvents(ctx context.Context, attempts []*attempt) {
	var events []plan.Event
	for _, t := range attempts {
		_, taken := errors.AsType[plan.NameTaken](t.err)
		switch {
		case t.performed && t.err == nil && t.Event.Reason != "":
			events = append(events, t.Event)
		case t.err != nil && t.WarnAs != "" && !taken && !overtaken(ctx, t.err):
			events = append(events, plan.Event{Warning: true, Reason: t.WarnAs, Message: t.err.Error()})
		}
	}
	if a.tell == nil {
		a.runner.Record(ctx, a.root, events...)
	} else if len(events) > 0 {
		a.tell(ctx, events)
	}
}

// Package reconcile carries out the plans of every controller, and holds the I/O that they share.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

// usualMaxPlans is more than a reconcile needs, unless something undoes what it writes.
const usualMaxPlans = 64

// ErrRedecide, from a Store, has the root observed and decided anew. It is for outcomes that must not be lost to a conflict.
var ErrRedecide = errors.New("the root is to be decided anew")

// errRootGone ends the reconcile of a root that the cache still shows, although it is being deleted.
var errRootGone = errors.New("the root is being deleted")

// A Runner carries out the plans of one controller, and logs them.
type Runner struct {
	// InlineStatus is for a kind that has no status subresource.
	InlineStatus bool

	client    client.Client
	log       logr.Logger
	component string
	waits     *waits
}

// waits are what each unsettled root was last logged to wait for.
type waits struct {
	sync.Mutex
	of map[client.ObjectKey]plan.Wait
}

// NewRunner returns the runner of a controller, whose Forget must call [Runner.Forget].
func NewRunner(fleet *shard.Fleet, controller string) *Runner {
	return newRunner(fleet.Client(), fleet.Logger(), controller)
}

func newRunner(c client.Client, log logr.Logger, controller string) *Runner {
	whole, _, _ := strings.Cut(controller, "-")
	return &Runner{client: c, log: log.WithValues("controller", controller), component: "flotilla-" + whole, waits: &waits{of: map[client.ObjectKey]plan.Wait{}}}
}

// WithClient returns the same runner with another client.
func (r *Runner) WithClient(c client.Client) *Runner {
	other := *r
	other.client = c
	return &other
}

// Steps are the parts of one reconcile, which observes a value of type O and stores a status of type S.
type Steps[O, S any] struct {
	// Observe reads all that Decide needs, and writes nothing.
	Observe func(ctx context.Context, now time.Time, tried plan.Outcomes) (O, error)
	Decide  func(observed O, now time.Time) plan.Plan[S]
	// Perform makes the changes that are the controller's own. Their errors are logged, so they hold no Secret.
	Perform func(context.Context, plan.Change) error
	// Store is usually a [StatusOf].
	Store func(context.Context, *S) error
	// Tell, if set, gets a plan's Events in place of [Runner.Record].
	Tell func(context.Context, []plan.Event)
	// MaxPlans bounds the plans of one reconcile. Zero means 64.
	MaxPlans int
}

// Run observes, decides and acts. It keeps root as the API server has it, and returns what shard expects of a reconcile.
func Run[O, S any](ctx context.Context, r *Runner, root client.Object, steps Steps[O, S]) (again time.Duration, _ error) {
	a := &actor{runner: r, root: root, perform: steps.Perform, tell: steps.Tell}
	maxPlans := cmp.Or(steps.MaxPlans, usualMaxPlans)
	var failure error // of an earlier plan
	for range maxPlans {
		now := time.Now()
		observed, err := steps.Observe(ctx, now, a.tried)
		if err != nil {
			return 0, err
		}
		p := steps.Decide(observed, now)
		redecide, err := a.act(ctx, p.Actions, func() error {
			if p.Status != nil {
				if err := steps.Store(ctx, p.Status); err != nil {
					return err
				}
			}
			// A decision that has failed cannot tell that a wait is over.
			if !p.Repeat && (p.Err == nil || p.Waiting != plan.Wait{}) {
				r.logWait(root, p.Waiting)
			}
			return nil
		})
		switch {
		case errors.Is(err, errRootGone):
			return 0, nil
		case errors.Is(err, ErrRedecide):
		case redecide && (err == nil || !overtaken(ctx, err)):
			failure = cmp.Or(err, failure)
		case err != nil || !p.Repeat:
			return p.Again, errors.Join(p.Err, cmp.Or(err, failure))
		}
	}
	endless := fmt.Sprintf("%d plans in a row have each asked for another", maxPlans)
	if n := len(a.tried); n > 0 && a.tried[n-1].Err != nil {
		// Only as text, so that no caller takes the endless plans for a NotFound or a conflict.
		endless += ": " + a.tried[n-1].Err.Error()
	}
	return 0, errors.New(endless)
}

// Forget drops what is remembered of a root.
func (r *Runner) Forget(key client.ObjectKey) {
	r.waits.Lock()
	defer r.waits.Unlock()
	delete(r.waits.of, key)
}

func (r *Runner) logWait(root client.Object, wait plan.Wait) {
	key := client.ObjectKeyFromObject(root)
	r.waits.Lock()
	defer r.waits.Unlock()
	switch wait {
	case r.waits.of[key]:
	case plan.Wait{}:
		delete(r.waits.of, key)
		r.log.Info("no longer waiting", "object", key.String())
	default:
		r.waits.of[key] = wait
		r.log.Info("waiting", "object", key.String(), "reason", wait.Reason, "for", plan.Shorten(wait.Message, maxMessage))
	}
}

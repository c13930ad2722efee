package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
	"github.com/flotilla-dev/flotilla/shard/internal/queue"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// A runner is the part of a controller that does not depend on its type.
type runner struct {
	fleet    *Fleet
	name     string
	workers  int
	root     *kind
	children []*kind
	queue    *queue.Queue
	brake    brake
	// claims replaces the watched namespaces, as what another fleet must not serve too.
	claims []string

	reconcile    func(context.Context, *informer.Entry) (time.Duration, error)
	urgent       func(*informer.Entry) bool
	quarantined  func(context.Context, *informer.Entry) error
	forget       func(client.ObjectKey)
	precondition func(context.Context) error

	// inlineStatus says that the roots have no status subresource.
	active, clusterScoped, inlineStatus atomic.Bool
	// youngerRival is the namespace of the fleet that was last warned of.
	youngerRival string
	// listed is signalled when fresh has grown.
	listed chan struct{}

	mu sync.Mutex
	// fresh holds the slots that have been listed and whose roots are yet to be queued, by namespace or under "" for all.
	fresh    map[string]slots.Set
	gainedAt time.Time
	// served holds the roots that have been reconciled here, and what they read.
	served map[client.ObjectKey]*reader
}

func newRunner(root *kind, name string, workers int) *runner {
	f := root.fleet
	r := &runner{
		fleet: f, name: name, workers: workers, root: root, queue: queue.New(name, workers, f.metrics.queues),
		listed: make(chan struct{}, 1), fresh: map[string]slots.Set{}, served: map[client.ObjectKey]*reader{},
	}
	root.asRoot, f.runners = append(root.asRoot, r), append(f.runners, r)
	return r
}

func (r *runner) kinds() []*kind { return append([]*kind{r.root}, r.children...) }

// run does not wait for the workers. By the time that ctx ends their permits are
// closed, and a reconcile that hangs must not keep the process alive.
func (r *runner) run(ctx context.Context) {
	defer r.queue.Stop()
	for range r.workers {
		go r.queue.Work(r.process)
	}
	r.noteList("", slots.Full())
	for {
		select {
		case <-r.listed:
			r.queueFresh()
		case <-ctx.Done():
			return
		}
	}
}

func (r *runner) wake(key client.ObjectKey) {
	if r.active.Load() {
		r.queue.Add(key)
	}
}

func (r *runner) noteGain() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.gainedAt.IsZero() && r.active.Load() {
		r.gainedAt = time.Now()
	}
}

func (r *runner) noteList(namespace string, listed slots.Set) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fresh[namespace] = r.fresh[namespace].Union(listed)
	select {
	case r.listed <- struct{}{}:
	default:
	}
}

// synced returns the slots in which both the roots of a namespace and their children are known.
func (r *runner) synced(namespace string) slots.Set {
	synced := r.root.synced(namespace)
	for _, k := range r.children {
		synced = synced.Intersect(k.synced(k.sharedWithRoots(namespace)))
	}
	return synced
}

// queueFresh queues the roots of slots whose last list has just arrived. The others are noted again by that list.
func (r *runner) queueFresh() {
	complete := r.fleet.holder.Held().Minus(r.synced("")).Empty()
	r.mu.Lock()
	fresh := r.fresh
	r.fresh = map[string]slots.Set{}
	if !r.gainedAt.IsZero() && complete {
		r.fleet.metrics.handover.WithLabelValues("acquire").Observe(time.Since(r.gainedAt).Seconds())
		r.gainedAt = time.Time{}
	}
	r.mu.Unlock()
	due := perNamespace(func(namespace string) slots.Set {
		listed := fresh[namespace].Union(fresh[""])
		if namespace == "" {
			// A cluster-scoped root has children anywhere.
			for _, more := range fresh {
				listed = listed.Union(more)
			}
		}
		return listed.Intersect(r.synced(namespace))
	})
	for _, entry := range r.root.sliced.All() {
		if due(entry.Object.GetNamespace()).Has(entry.Slot) {
			r.queue.AddBulk(entry.Key())
		}
	}
	for _, stray := range r.root.strays.All() {
		if due(stray.Object.GetNamespace()).Has(Slot(stray.Object)) {
			r.queue.AddBulk(stray.Key())
		}
	}
}

// slotOf returns the slot under which a root is to be served, or false if there is no such root.
func (r *runner) slotOf(key client.ObjectKey) (int, bool) {
	if entry := r.root.sliced.Get(key); entry != nil {
		return entry.Slot, true
	}
	if stray := r.root.strays.Get(key); stray != nil && !r.root.awaitsParent(stray.Object) {
		return Slot(stray.Object), true
	}
	return 0, false
}

func (r *runner) process(key client.ObjectKey) {
	slot, exists := r.slotOf(key)
	ctx, leave, held := r.fleet.holder.Enter(slot)
	if held {
		defer leave()
	}
	switch {
	case !exists || !held:
		r.drop(key)
	case !r.synced(key.Namespace).Has(slot):
		// queueFresh brings it back.
	case !r.fleet.holder.Fresh():
		r.queue.After(key, r.fleet.opts.Timings.RenewPeriod/2)
	case r.brake.reason() != "" && r.excepted(key):
		r.serve(urgentOnly(ctx), key, slot)
	default:
		// Releasing the brake brings every root back.
		r.brake.unlessHeld(ctx, func(ctx context.Context) { r.serve(ctx, key, slot) })
	}
}

func (r *runner) serve(ctx context.Context, key client.ObjectKey, slot int) {
	start := time.Now()
	again, err := r.attempt(ctx, key, slot)
	result := "success"
	switch {
	case err == nil:
		r.queue.After(key, again)
	case Interrupted(ctx, err):
		result = "interrupted"
		r.queue.After(key, r.fleet.opts.Timings.RenewPeriod/2)
	case errors.Is(err, ownership.ErrQuarantined):
		result = "error"
		r.queue.After(key, time.Minute)
		r.fleet.log.Error(err, "not reconciled", "controller", r.name, "object", key.String())
	case apierrors.IsConflict(err):
		// Someone else wrote first, and the watch is about to say what.
		result = "conflict"
		r.queue.Retry(key, again)
	default:
		result = "error"
		r.queue.Retry(key, again)
		r.fleet.log.Error(withRemedy(err), "reconcile failed", "controller", r.name, "object", key.String())
	}
	r.fleet.metrics.reconciles.WithLabelValues(r.name, result).Inc()
	r.fleet.metrics.reconcileTime.WithLabelValues(r.name).Observe(time.Since(start).Seconds())
}

func (r *runner) attempt(ctx context.Context, key client.ObjectKey, slot int) (again time.Duration, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := r.root.confirm(ctx, key, nil); err != nil {
		return 0, err
	}
	entry := r.root.sliced.Get(key)
	if entry == nil || entry.Doubted || entry.Slot != slot || r.root.mislabelled(entry) {
		// Whatever has made it so has woken it too.
		return 0, nil
	}
	if err := r.confirmChildren(ctx, entry.Object); err != nil {
		return 0, err
	}
	ctx, done, err := r.announce(ctx, entry)
	if errors.Is(err, ownership.ErrQuarantined) {
		return 0, cmp.Or(r.quarantined(ctx, entry), err)
	} else if err != nil {
		return 0, err
	}
	defer done()
	ctx, finish := r.readerFor(key).begin(ctx)
	complete := false
	defer func() { finish(complete) }()
	again, err = r.reconcile(ctx, entry)
	complete = err == nil
	return again, err
}

func (r *runner) readerFor(key client.ObjectKey) *reader {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.served[key] == nil {
		r.served[key] = newReader(func() { r.wake(key) })
	}
	return r.served[key]
}

// drop clears what is kept for a root that is gone, or is not this replica's.
func (r *runner) drop(key client.ObjectKey) {
	r.queue.After(key, 0)
	r.dropChildren(key)
	r.unverify(key)
	r.mu.Lock()
	served := r.served[key]
	delete(r.served, key)
	r.mu.Unlock()
	if served == nil {
		return
	}
	served.close()
	if r.forget != nil {
		r.forget(key)
	}
}

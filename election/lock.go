package election

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

var errLeaseLost = errors.New("the Lease was changed or deleted by someone else")

// A lock holds one Lease under one identity, once. client-go's elector drives it, but
// the stock lock would take a revoked Lease back; this one only ever writes over the
// version that it was given or has written itself, and is lost for good otherwise.
type lock struct {
	opts Options
	id   TermID

	acquired chan struct{}
	// alive ends when the lock is lost or released.
	alive context.Context
	end   context.CancelFunc
	// renewed is when the last successful write was sent.
	renewed atomic.Pointer[time.Time]
	note    atomic.Pointer[string]

	// turn is a mutex for what follows. It is held over requests, so it is one that a virtual clock can see through.
	turn  chan struct{}
	lease *coordinationv1.Lease
	// unanswered identifies the failed writes over lease. One of them may yet land.
	unanswered []metav1.MicroTime
}

// newLock prepares to take a Lease that the caller has judged to be free.
func newLock(ctx context.Context, opts Options, id TermID, free *coordinationv1.Lease) *lock {
	l := &lock{opts: opts, id: id, lease: free, acquired: make(chan struct{}), turn: make(chan struct{}, 1)}
	l.alive, l.end = context.WithCancel(context.WithoutCancel(ctx))
	return l
}

func (l *lock) takeTurn() (done func()) {
	l.turn <- struct{}{}
	return func() { <-l.turn }
}

// hold takes the Lease and renews it until the lock ends.
func (l *lock) hold() {
	// Failures are logged by write. The elector's own lines call every Lease a leadership.
	ctx := klog.NewContext(l.alive, logr.Discard())
	// An elector gives up during an outage. The term outlives it, unless it is revoked.
	for ctx.Err() == nil {
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock:          l,
			LeaseDuration: l.opts.Timings.LeaseDuration,
			RenewDeadline: l.opts.Timings.writable(),
			RetryPeriod:   l.opts.Timings.RenewPeriod,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) {},
				OnStoppedLeading: func() {},
			},
		})
	}
}

// Get reports the Lease as free or as ours, or ends the lock.
func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	defer l.takeTurn()()
	if holder(l.lease) == l.id || len(l.unanswered) > 0 {
		if err := l.reread(ctx); err != nil {
			return nil, nil, err
		}
	}
	return &resourcelock.LeaderElectionRecord{}, nil, nil
}

func (l *lock) Create(ctx context.Context, _ resourcelock.LeaderElectionRecord) error {
	return l.renew(ctx)
}

func (l *lock) Update(ctx context.Context, _ resourcelock.LeaderElectionRecord) error {
	return l.renew(ctx)
}

func (l *lock) RecordEvent(string) {}
func (l *lock) Identity() string   { return string(l.id) }
func (l *lock) Describe() string   { return string(l.id) }

func (l *lock) renew(ctx context.Context) error {
	defer l.takeTurn()()
	if l.alive.Err() != nil {
		return errLeaseLost
	}
	sent := time.Now()
	stamp := metav1.NewMicroTime(sent.Truncate(time.Microsecond))
	stored, err := save(ctx, l.opts, l.renewal(stamp))
	if err != nil {
		l.unanswered = append(l.unanswered, stamp)
		if outdated(err) {
			return errors.Join(err, l.reread(ctx))
		}
		if l.alive.Err() == nil {
			l.opts.Logger.Warn("cannot renew the Lease", zap.String("lease", l.lease.Name), zap.Error(err))
		}
		return err
	}
	l.lease, l.unanswered = stored, nil
	if l.renewed.Swap(&sent) == nil {
		close(l.acquired)
	}
	return nil
}

func (l *lock) renewal(now metav1.MicroTime) *coordinationv1.Lease {
	next := l.lease.DeepCopy()
	if holder(next) != l.id {
		next.Spec.AcquireTime = &now
		next.Spec.LeaseTransitions = new(ptr.Deref(next.Spec.LeaseTransitions, -1) + 1)
	}
	next.Spec.HolderIdentity = new(string(l.id))
	next.Spec.LeaseDurationSeconds = new(int32(l.opts.Timings.LeaseDuration / time.Second))
	next.Spec.RenewTime = &now
	if note := l.note.Load(); note != nil {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, noteAnnotation, *note)
	}
	return next
}

// reread tells a write of ours whose reply was lost from a foreign change, which ends the lock.
func (l *lock) reread(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, l.opts.Timings.requestTimeout())
	defer cancel()
	live, err := l.opts.Leases.Get(ctx, l.lease.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		// Even a create that seemed to fail may have landed, and its term been granted slots and revoked since.
	case err != nil:
		return fmt.Errorf("reading Lease %s: %w", l.lease.Name, err)
	case live.ResourceVersion == l.lease.ResourceVersion:
		return nil
	case holder(live) == l.id && slices.ContainsFunc(l.unanswered, func(t metav1.MicroTime) bool { return t.Equal(live.Spec.RenewTime) }):
		l.lease, l.unanswered = live, nil
		return nil
	}
	l.end()
	return errLeaseLost
}

// release ends the lock and gives the Lease up, if it is still ours. If that fails, the Lease runs out.
func (l *lock) release() {
	l.end()
	defer l.takeTurn()()
	ctx := context.WithoutCancel(l.alive)
	for holder(l.lease) == l.id || len(l.unanswered) > 0 {
		// A renewal that was cut short may land at any moment, so a conflict is worth another look.
		if l.reread(ctx) != nil || holder(l.lease) != l.id {
			return
		}
		if _, err := save(ctx, l.opts, vacated(l.lease)); !outdated(err) || len(l.unanswered) == 0 {
			return
		}
	}
}

// save writes a Lease by compare-and-swap.
func save(ctx context.Context, opts Options, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, opts.Timings.requestTimeout())
	defer cancel()
	if lease.ResourceVersion == "" {
		return opts.Leases.Create(ctx, lease, metav1.CreateOptions{})
	}
	// An update can create a Lease, but not one that names the UID of a deleted one.
	return opts.Leases.Update(ctx, lease, metav1.UpdateOptions{})
}

// outdated reports a failed compare-and-swap.
func outdated(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

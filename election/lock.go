package election

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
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
	acquire  sync.Once
	// alive ends when the lock is lost or released.
	alive context.Context
	end   context.CancelFunc
	// writes is what its horizon covers.
	writes *writes
	note   atomic.Pointer[string]

	// turn is a mutex for what follows. It is held over requests, so it is one that a virtual clock can see through.
	turn  chan struct{}
	lease *coordinationv1.Lease
	// unanswered identifies the failed writes over lease. One of them may yet land.
	unanswered []metav1.MicroTime
}

// newLock prepares to take a Lease that the caller has judged to be free.
func (m *Member) newLock(ctx context.Context, id TermID, free *coordinationv1.Lease) *lock {
	l := &lock{opts: m.opts, id: id, lease: free, acquired: make(chan struct{}), turn: make(chan struct{}, 1)}
	l.writes = newWrites(m.latency)
	l.alive, l.end = context.WithCancel(context.WithoutCancel(ctx))
	return l
}

func (l *lock) takeTurn(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lock) endTurn() { <-l.turn }

// resendAfter spares a server that is known to be slow.
func (l *lock) resendAfter() time.Duration {
	return max(l.opts.Timings.resendAfter(), 2*l.writes.latency.renewal())
}

// hold takes the Lease and renews it until the lock ends.
func (l *lock) hold() {
	// Failures are logged by write. The elector's own lines call every Lease a leadership.
	ctx := klog.NewContext(l.alive, logr.Discard())
	// An elector gives up during an outage. The term outlives it, unless it is revoked.
	for ctx.Err() == nil {
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock:          l,
			LeaseDuration: 2 * l.id.duration(),
			RenewDeadline: l.id.duration(),
			RetryPeriod:   l.opts.Timings.RenewPeriod,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) {},
				OnStoppedLeading: func() {},
			},
		})
	}
}

// renewOnDemand renews whenever writes ask for it, until the lock ends.
func (l *lock) renewOnDemand() {
	for l.alive.Err() == nil {
		select {
		case <-l.alive.Done():
		case <-l.writes.wanted:
			if l.renewIf(l.alive, l.writes.inDemand) != nil {
				select {
				case <-l.alive.Done():
				case <-time.After(l.opts.Timings.tick()):
				}
			}
		}
	}
}

// Get reports the Lease as free or as ours, or ends the lock.
func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	if err := l.takeTurn(ctx); err != nil {
		return nil, nil, err
	}
	defer l.endTurn()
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

func (l *lock) renew(ctx context.Context) error { return l.renewIf(ctx, func() bool { return true }) }

// renewIf asks whether a renewal is still needed once those before it are done.
func (l *lock) renewIf(ctx context.Context, needed func() bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.alive, cancel)()
	if err := l.takeTurn(ctx); err != nil {
		return err
	}
	defer l.endTurn()
	if l.alive.Err() != nil {
		return errLeaseLost
	}
	if !needed() {
		return nil
	}
	stamp := metav1.NewMicroTime(time.Now().Truncate(time.Microsecond))
	proposed, confirm := l.writes.propose()
	saved := saveEvery(ctx, l.opts.Leases, l.resendAfter(), l.renewal(stamp, proposed))
	if err := saved.err; err != nil {
		l.writes.renewalFailed()
		l.unanswered = append(l.unanswered, stamp)
		if outdated(err) {
			return errors.Join(err, l.reread(ctx))
		}
		if ctx.Err() == nil {
			l.opts.Logger.Error(err, "cannot renew the Lease", "lease", l.lease.Name)
		}
		return err
	}
	l.lease, l.unanswered = saved.lease, nil
	l.writes.latency.renewalTook(time.Since(saved.sent))
	confirm(saved.sent)
	l.acquire.Do(func() { close(l.acquired) })
	return nil
}

func (l *lock) renewal(now metav1.MicroTime, h horizon) *coordinationv1.Lease {
	next := l.lease.DeepCopy()
	if holder(next) != l.id {
		next.Spec.AcquireTime = &now
		next.Spec.LeaseTransitions = new(ptr.Deref(next.Spec.LeaseTransitions, -1) + 1)
	}
	next.Spec.HolderIdentity = new(string(l.id))
	next.Spec.LeaseDurationSeconds = new(int32(h.Lease.Duration / time.Second))
	next.Spec.RenewTime = &now
	h.Term, h.Address = l.id, l.opts.Address
	annotate(next, horizonAnnotation, h)
	if note := l.note.Load(); note != nil {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, noteAnnotation, *note)
	}
	return next
}

// reread tells a write of ours whose reply was lost from a foreign change, which ends the lock.
func (l *lock) reread(ctx context.Context) error {
	name := l.lease.Name
	read := firstAnswer(ctx, l.resendAfter(), func(ctx context.Context) (*coordinationv1.Lease, error) {
		return l.opts.Leases.Get(ctx, name, metav1.GetOptions{})
	})
	switch live, err := read.lease, read.err; {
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.alive), l.writes.latency.lease()/2)
	defer cancel()
	if l.takeTurn(ctx) != nil {
		return
	}
	defer l.endTurn()
	for holder(l.lease) == l.id || len(l.unanswered) > 0 {
		// A renewal that was cut short may land at any moment, so a conflict is worth another look.
		if l.reread(ctx) != nil || holder(l.lease) != l.id {
			return
		}
		if _, err := save(ctx, l.opts, vacated(l.lease, l.writes.remaining())); !outdated(err) || len(l.unanswered) == 0 {
			return
		}
	}
}

package election

import (
	"context"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type leaseRequest func(context.Context) (*coordinationv1.Lease, error)

// An answer is that of one try of a request.
type answer struct {
	lease *coordinationv1.Lease
	err   error
	sent  time.Time
}

// firstAnswer sends a request, and again after each interval while those before it go on. A request
// that is lost cannot be told from one that is slow, and giving each up in turn would let no slow one through.
func firstAnswer(ctx context.Context, interval time.Duration, request leaseRequest) answer {
	var tries sync.WaitGroup
	defer tries.Wait()
	ctx, cancel := context.WithTimeout(ctx, longestRequest)
	defer cancel()
	answers := make(chan answer, 1)
	for {
		tries.Go(func() {
			sent := time.Now()
			lease, err := request(ctx)
			select {
			case answers <- answer{lease, err, sent}:
			default:
			}
		})
		select {
		case first := <-answers:
			return first
		case <-ctx.Done():
			return answer{err: ctx.Err()}
		case <-time.After(interval):
		}
	}
}

// save writes a Lease by compare-and-swap.
func save(ctx context.Context, opts Options, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	saved := saveEvery(ctx, opts.Leases, opts.Timings.resendAfter(), lease)
	return saved.lease, saved.err
}

// saveEvery can send an update more than once, since only one write over a version can land.
func saveEvery(ctx context.Context, leases Leases, interval time.Duration, lease *coordinationv1.Lease) answer {
	if lease.ResourceVersion == "" {
		// A second create could land after the first one's Lease has been deleted.
		return firstAnswer(ctx, 2*longestRequest, func(ctx context.Context) (*coordinationv1.Lease, error) {
			return leases.Create(ctx, lease.DeepCopy(), metav1.CreateOptions{})
		})
	}
	return firstAnswer(ctx, interval, func(ctx context.Context) (*coordinationv1.Lease, error) {
		// An update can create a Lease, but not one that names the UID of a deleted one.
		return leases.Update(ctx, lease.DeepCopy(), metav1.UpdateOptions{})
	})
}

// outdated reports a failed compare-and-swap.
func outdated(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

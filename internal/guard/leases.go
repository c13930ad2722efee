package guard

import (
	"context"
	"maps"
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

const (
	defaultLeaseSeconds = 15
	// serverSkew is how far the clocks of a cluster's API servers may be apart.
	serverSkew = time.Minute
)

type leaseState int

const (
	// unproven is a Lease that has not changed since we first saw it, less than its duration ago.
	unproven leaseState = iota
	renewed
	abandoned
)

// leaseReader reads another controller's Leases, and times them on our own monotonic clock: the times inside a Lease are
// from its holder's clock, which may be anywhere. It is for one goroutine.
type leaseReader struct {
	api  coordinationclient.LeasesGetter
	seen map[types.UID]renewal
	// serverTime is the Date of the API server's last answer.
	serverTime time.Time
}

type renewal struct {
	stamp, seenAt time.Time
	state         leaseState
}

func newLeaseReader(config *rest.Config) (_ *leaseReader, err error) {
	l := &leaseReader{seen: map[types.UID]renewal{}}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dateRecorder{next, &l.serverTime} })
	l.api, err = coordinationclient.NewForConfig(config)
	return l, err
}

// list starts the clocks again after a failure, since a holder cannot renew while the API server is away.
func (l *leaseReader) list(ctx context.Context, namespace string, options metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	list, err := l.api.Leases(namespace).List(ctx, options)
	if err != nil && !apierrors.IsForbidden(err) {
		maps.DeleteFunc(l.seen, func(_ types.UID, r renewal) bool { return r.state != abandoned })
	}
	return list, err
}

func (l *leaseReader) observe(lease *coordinationv1.Lease, now time.Time) leaseState {
	stamp := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time
	last, known := l.seen[lease.UID]
	switch {
	case !known:
		last = renewal{stamp, now, unproven}
	case !stamp.Equal(last.stamp):
		last = renewal{stamp, now, renewed}
	}
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, defaultLeaseSeconds)) * time.Second
	if ptr.Deref(lease.Spec.HolderIdentity, "") == "" || now.Sub(last.seenAt) > duration || !known && l.age(lease) > duration+serverSkew {
		last.state = abandoned
	}
	l.seen[lease.UID] = last
	return last.state
}

// age is the time since a Lease was last written, with both ends on the API server's clock, or zero if that is unknown.
// Argo Rollouts leaves its Lease behind for ever, and without this every new replica would wait for it to run out again.
func (l *leaseReader) age(lease *coordinationv1.Lease) time.Duration {
	var written time.Time
	for _, entry := range lease.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) {
			written = entry.Time.Time
		}
	}
	if written.IsZero() || l.serverTime.IsZero() {
		return 0
	}
	return l.serverTime.Sub(written)
}

// dateRecorder notes the Date of each answer.
type dateRecorder struct {
	next http.RoundTripper
	date *time.Time
}

func (d dateRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err == nil {
		*d.date, _ = http.ParseTime(response.Header.Get("Date")) // Zero stands for unknown.
	}
	return response, err
}

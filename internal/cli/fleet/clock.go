package fleet

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/election"
)

// A clockOffset is how far this machine's clock is ahead of the API server's. On a laptop that may be longer
// than a Lease, and every replica would then look dead.
type clockOffset struct{ ahead atomic.Int64 }

// measure wraps a transport, and reads the server's clock from each response.
func (o *clockOffset) measure(next http.RoundTripper) http.RoundTripper { return dateReader{next, o} }

type dateReader struct {
	next   http.RoundTripper
	offset *clockOffset
}

func (r dateReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		r.offset.ahead.Store(int64(time.Since(date).Truncate(2 * time.Second))) // The header has whole seconds.
	}
	return response, nil
}

// localLeases lists Leases with their renewal times by this machine's clock.
type localLeases struct {
	election.Leases
	offset *clockOffset
}

func (l localLeases) List(ctx context.Context, opts metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	list, err := l.Leases.List(ctx, opts)
	if err != nil {
		return nil, err
	}
	for _, lease := range list.Items {
		if renewed := lease.Spec.RenewTime; renewed != nil {
			renewed.Time = renewed.Add(time.Duration(l.offset.ahead.Load()))
		}
	}
	return list, nil
}

package repository

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	// requestsPerHost stays under the 10 handshakes at which OpenSSH begins to drop connections.
	requestsPerHost = 8
	// A request that has had no answer for slowRequest stops counting against its host, where other repositories
	// may be well. It still counts against its repository.
	slowRequest              = time.Second
	connectionsPerRepository = 4
)

// acquireHost waits until a request may be sent to a host. It counts until answered is called.
func (s *Store) acquireHost(ctx context.Context, host string) (answered func(), _ error) {
	release, err := s.hosts.Acquire(ctx, host)
	if err != nil {
		return nil, err
	}
	release = sync.OnceFunc(release)
	timer := time.AfterFunc(slowRequest, release)
	return func() {
		timer.Stop()
		release()
	}, nil
}

type hostLimitedTransport struct {
	store *Store
	next  http.RoundTripper
}

func (p hostLimitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	answered, err := p.store.acquireHost(request.Context(), request.URL.Host)
	if err != nil {
		return nil, err
	}
	defer answered()
	return p.next.RoundTrip(request)
}

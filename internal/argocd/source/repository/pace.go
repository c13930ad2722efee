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

// enterHost waits for a turn to send a request to a host. Calling answered ends the turn.
func (s *Store) enterHost(ctx context.Context, host string) (answered func(), _ error) {
	leave, err := s.hosts.Enter(ctx, host)
	if err != nil {
		return nil, err
	}
	leave = sync.OnceFunc(leave)
	timer := time.AfterFunc(slowRequest, leave)
	return func() {
		timer.Stop()
		leave()
	}, nil
}

type pacedTransport struct {
	store *Store
	next  http.RoundTripper
}

func (p pacedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	answered, err := p.store.enterHost(request.Context(), request.URL.Host)
	if err != nil {
		return nil, err
	}
	defer answered()
	return p.next.RoundTrip(request)
}

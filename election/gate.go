package election

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// Gate returns a configuration for the same cluster whose clients send a write only
// if its context carries an open [Permit]. Reads pass freely.
func Gate(config *rest.Config) (*rest.Config, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	reads, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	fenced := rest.CopyConfig(config)
	fenced.Dial = fencedDialer(config.Dial)
	writes, err := rest.TransportFor(fenced)
	if err != nil {
		return nil, err
	}
	// Credentials and TLS now live in the two transports.
	gated := rest.AnonymousClientConfig(config)
	gated.Host, gated.TLSClientConfig, gated.Dial, gated.Proxy = server.String(), rest.TLSClientConfig{}, nil, nil
	gated.Transport = gate{reads: reads, writes: writes}
	return gated, nil
}

type gate struct{ reads, writes http.RoundTripper }

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || request.Method == http.MethodHead {
		return g.reads.RoundTrip(request)
	}
	err := request.Context().Err()
	var deadline time.Time
	var done func(bool)
	if err == nil {
		deadline, done, err = permitOf(request.Context()).admit()
	}
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}

	// Cancelling a write would leave its outcome unknown, and a handover would have to wait it out.
	ctx, cancel := context.WithDeadline(context.WithoutCancel(request.Context()), deadline)
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	response, err := g.writes.RoundTrip(withServerTimeout(request.Clone(ctx), time.Until(deadline)))
	if err != nil {
		cancel()
		done(!connected.Load())
		return nil, err
	}
	// A server's error settles nothing: a 500 can be etcd's time-out, and a 503 a proxy's broken connection.
	done(response.StatusCode < http.StatusInternalServerError)
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

// withServerTimeout has the server give the request up before the Lease can change hands.
func withServerTimeout(request *http.Request, limit time.Duration) *http.Request {
	query := request.URL.Query()
	if asked, err := time.ParseDuration(query.Get("timeout")); err != nil || asked <= 0 || asked > limit {
		// Zero would ask for the server's default.
		query.Set("timeout", max(limit.Truncate(time.Millisecond), time.Millisecond).String())
		request.URL.RawQuery = query.Encode()
	}
	return request
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancelOnClose) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// fencedDialer ties each connection that carries writes to the term that opened it.
func fencedDialer(dial dialer) dialer {
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		permit := permitOf(ctx)
		if permit == nil {
			return nil, ErrGateClosed
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		forget := context.AfterFunc(permit.term.lock.alive, func() { _ = conn.Close() })
		return &fencedConn{Conn: conn, term: permit.term, forget: forget}, nil
	}
}

// A fencedConn checks the Lease once more, just before the system call. A process that
// was frozen wakes with admitted writes still in its buffers, and they must not leave.
type fencedConn struct {
	net.Conn
	term   *Term
	forget func() bool
}

func (c *fencedConn) Write(data []byte) (int, error) {
	if c.term.remaining() <= 0 {
		return 0, errors.Join(errors.New("the Lease ran out while a write was being sent"), c.Close())
	}
	return c.Conn.Write(data)
}

func (c *fencedConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

package election

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
)

// fencedTransport ties each of its connections to the term that opened it. They send only while open says so of that term.
func fencedTransport(config *rest.Config, open func(*Term) bool) (http.RoundTripper, error) {
	dial := config.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	config = rest.CopyConfig(config)
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		permit := permitOf(ctx)
		if permit == nil {
			return nil, ErrGateClosed
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		term := permit.term
		forget := context.AfterFunc(term.lock.alive, func() { _ = conn.Close() })
		return &fencedConn{Conn: conn, open: func() bool { return open(term) }, forget: forget}, nil
	}
	return rest.TransportFor(config)
}

// A fencedConn checks its term once more, just before the system call. A process that
// was frozen wakes with admitted writes still in its buffers, and they must not leave.
type fencedConn struct {
	net.Conn
	open, forget func() bool
}

func (c *fencedConn) Write(data []byte) (int, error) {
	if !c.open() {
		return 0, errors.Join(errors.New("the Lease ran out while a write was being sent"), c.Close())
	}
	return c.Conn.Write(data)
}

func (c *fencedConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

package election

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"path"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
)

// ErrUnknownOutcome is wrapped by the error of a write that outlasted the horizon, and may or may not have landed.
// It says nothing against the write: read the object again, and the next try gets all the time that the server allows.
var ErrUnknownOutcome = errors.New("the write timed out, and may have landed")

// slowMemory is how long the gate expects writes to be slow after one of their sort was.
const slowMemory = time.Minute

// largeWrite is the size from which a write can keep the server busy for seconds, which a second try would double.
const largeWrite = 256 << 10

// Gate returns a configuration for the same cluster whose clients send a write only
// if its context carries an open [Permit]. Reads pass freely.
//
// A write is first sent as a quick one, which must end within the term's horizon. If it does not, it is
// sent again as a slow one: the Lease then extends the horizon of that permit's share alone.
func Gate(config *rest.Config) (*rest.Config, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	g := gate{slowSorts: cache.NewLRUExpireCache(1024)}
	if g.reads, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	if g.quick, err = fencedTransport(config, func(t *Term) bool { return t.Horizon() > 0 }); err != nil {
		return nil, err
	}
	if g.slow, err = fencedTransport(config, (*Term).leased); err != nil {
		return nil, err
	}
	// Credentials and TLS now live in the transports.
	gated := rest.AnonymousClientConfig(config)
	gated.Host, gated.TLSClientConfig, gated.Dial, gated.Proxy = server.String(), rest.TLSClientConfig{}, nil, nil
	gated.Transport = g
	return gated, nil
}

type gate struct {
	reads, quick, slow http.RoundTripper
	// slowSorts holds the sorts of write that have been slow lately.
	slowSorts *cache.LRUExpireCache
}

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || request.Method == http.MethodHead {
		return g.reads.RoundTrip(request)
	}
	_, slow := g.slowSorts.Get(sortOf(request))
	response, timedOut, err := g.send(request, slow || request.ContentLength > largeWrite || !repeatable(request))
	if !timedOut {
		return response, err
	}
	if err == nil {
		_ = response.Body.Close()
	}
	return g.repeat(request)
}

// sortOf is the same for writes that are likely to meet the same webhooks: it leaves out an object's name.
func sortOf(request *http.Request) string {
	if request.Method == http.MethodPost {
		return request.URL.Path
	}
	return request.Method + path.Dir(request.URL.Path)
}

// repeat sends a write that has timed out once more, as a slow one.
func (g gate) repeat(request *http.Request) (_ *http.Response, err error) {
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	response, _, err := g.send(again, true)
	switch {
	case errors.Is(err, ErrGateClosed):
		return nil, fmt.Errorf("%w; %s", ErrUnknownOutcome, err.Error()) // Wrapping it would say that nothing was sent.
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusConflict, response.StatusCode == http.StatusNotFound, response.StatusCode == http.StatusUnprocessableEntity:
		// The first try may be what this one has run into.
		_ = response.Body.Close()
		return nil, fmt.Errorf("%w; a second try was answered with %d", ErrUnknownOutcome, response.StatusCode)
	}
	return response, nil
}

// send makes one try. timedOut says that it was a quick one, and ran out of time.
func (g gate) send(request *http.Request, slow bool) (response *http.Response, timedOut bool, _ error) {
	permit := permitOf(request.Context())
	wr, err := permit.begin(request.Context(), slow)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, false, err
	}
	transport, writes, limit := g.quick, permit.term.lock.writes, wr.deadline.Sub(wr.began)
	if slow {
		transport = g.slow
	}
	response, known, err := sendBy(transport, request, wr.deadline)
	writes.end(wr, known)

	took, failed := time.Since(wr.began), err != nil || response.StatusCode >= http.StatusInternalServerError
	timedOut = !slow && failed && took >= limit*9/10
	switch {
	// A busy server keeps a request in its queue for a quarter of the request's time-out, and then answers 429.
	case timedOut, err == nil && response.StatusCode == http.StatusTooManyRequests, slow && took > writes.latency.write():
		g.slowSorts.Add(sortOf(request), true, slowMemory)
	case failed:
	case slow:
		g.slowSorts.Remove(sortOf(request))
	default:
		writes.latency.writeTook(took)
	}
	return response, timedOut, err
}

// sendBy has both sides give a request up at the deadline. known says that it cannot land after the return.
func sendBy(transport http.RoundTripper, request *http.Request, deadline time.Time) (_ *http.Response, known bool, _ error) {
	// Cancelling a write sooner would leave its outcome unknown, and a handover would have to wait it out.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(request.Context()))
	timeout := time.AfterFunc(time.Until(deadline), func() { cancel(context.DeadlineExceeded) })
	done := func() {
		timeout.Stop()
		cancel(nil)
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	response, err := transport.RoundTrip(withServerTimeout(request.Clone(ctx), time.Until(deadline)))
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("the write was not answered: %w", context.Cause(ctx))
		}
		done()
		return nil, !connected.Load(), err
	}
	timeout.Reset(longestRequest) // Reading the answer changes nothing on the server.
	response.Body = doneOnClose{response.Body, done}
	// A server's error settles nothing: a 500 can be etcd's time-out, and a 503 a proxy's broken connection.
	return response, response.StatusCode < http.StatusInternalServerError, nil
}

// withServerTimeout has the server give the request up before its share can change hands.
func withServerTimeout(request *http.Request, limit time.Duration) *http.Request {
	query := request.URL.Query()
	if asked, err := time.ParseDuration(query.Get("timeout")); err != nil || asked <= 0 || asked > limit {
		// Zero would ask for the server's default.
		query.Set("timeout", max(limit.Truncate(time.Millisecond), time.Millisecond).String())
		request.URL.RawQuery = query.Encode()
	}
	return request
}

type doneOnClose struct {
	io.ReadCloser
	done func()
}

func (b doneOnClose) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

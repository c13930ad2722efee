package chaos

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A weather is the state of one replica's way to the API server.
type weather int

const (
	fair weather = iota
	// cut lets nothing through, and tells nobody.
	cut
	// leasesCut is cut for Leases alone.
	leasesCut
	// deaf delivers requests, but no replies and no events.
	deaf
	// down fails every request at once.
	down
	throttled
	// failing answers 500, for half of the requests after passing them on.
	failing
	// slow takes half of a write's time-out to deliver it, as a slow admission webhook would. Leases are spared.
	slow
	// slowReplies holds back the replies to such writes.
	slowReplies
)

var errLost = errors.New("lost on the way")

// A proxy stands between one replica and the API server, and acts there as the replica's user.
type proxy struct {
	kubeconfig string
	upstream   http.RoundTripper
	// held counts the writes that are being delayed.
	held atomic.Int32

	mu      sync.Mutex
	weather weather
	changed chan struct{}
	// watches holds the function that ends each open watch.
	watches map[*http.Request]context.CancelFunc
	// expired counts, by path, the watches that are to be told that their version is too old.
	expired map[string]int
}

func newProxy(t *testing.T, bed *testbed.Bed, user string) *proxy {
	config := bed.ConfigFor(t, user, replicaGroups...)
	target, err := url.Parse(config.Host)
	testbed.Must(t, err)
	p := &proxy{
		kubeconfig: t.TempDir() + "/kubeconfig", changed: make(chan struct{}),
		watches: map[*http.Request]context.CancelFunc{}, expired: map[string]int{},
	}
	p.upstream, err = rest.TransportFor(config)
	testbed.Must(t, err)
	silent := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: p, FlushInterval: -1, ErrorLog: silent,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	server.EnableHTTP2, server.Config.ErrorLog = true, silent
	server.StartTLS()
	t.Cleanup(func() { _ = server.Config.Close() })

	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	testbed.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, CertificateAuthorityData: ca}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, p.kubeconfig))
	return p
}

func (p *proxy) set(w weather) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.weather, p.changed = w, make(chan struct{})
}

// weatherFor returns the weather that a request meets, and a channel that is closed when that may have changed.
func (p *proxy) weatherFor(r *http.Request) (weather, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w, lease := p.weather, strings.Contains(r.URL.Path, "/leases")
	switch {
	case w == leasesCut && lease:
		w = cut
	case w == leasesCut, (w == slow || w == slowReplies) && (lease || r.Method == http.MethodGet):
		w = fair
	}
	return w, p.changed
}

// stall waits for as long as nothing can reach the replica.
func (p *proxy) stall(r *http.Request) {
	for w, changed := p.weatherFor(r); (w == cut || w == deaf) && r.Context().Err() == nil; w, changed = p.weatherFor(r) {
		select {
		case <-changed:
		case <-r.Context().Done():
		}
	}
}

func (p *proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	switch w, _ := p.weatherFor(r); {
	case w == cut:
		p.stall(r)
		return nil, errLost
	case w == down:
		return nil, errLost
	case w == throttled:
		return refusal(http.StatusTooManyRequests, "TooManyRequests"), nil
	case w == failing:
		if r.Method != http.MethodGet && rand.IntN(2) == 0 {
			_, _ = p.write(r, fair)
		}
		return refusal(http.StatusInternalServerError, "InternalError"), nil
	case r.Method == http.MethodGet:
		return p.read(r)
	default:
		return p.write(r, w)
	}
}

func refusal(code int, reason string) *http.Response {
	header := http.Header{"Content-Type": {"application/json"}}
	if code == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	body := fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","message":"injected","reason":%q,"code":%d}`, reason, code)
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body))}
}

// write passes a request on even if its sender gives up, but only within the time-out that it names.
func (p *proxy) write(r *http.Request, w weather) (*http.Response, error) {
	body, err := io.ReadAll(bodyOf(r))
	if err != nil {
		return nil, err
	}
	onward, query := r.Clone(context.WithoutCancel(r.Context())), r.URL.Query()
	onward.Body = io.NopCloser(bytes.NewReader(body))
	limit, err := time.ParseDuration(query.Get("timeout"))
	if err != nil {
		limit = *leaseDuration
	}
	if deadline := time.Now().Add(limit); w == slow {
		p.hold(limit / 2)
		if now, _ := p.weatherFor(r); now == down || time.Until(deadline) < time.Millisecond {
			return nil, errLost
		}
		query.Set("timeout", time.Until(deadline).String())
		onward.URL.RawQuery = query.Encode()
	}
	response, err := p.upstream.RoundTrip(onward)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if w == slowReplies {
		p.hold(limit / 2)
	}
	p.stall(r)
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(reply))
	return &whole, err
}

func bodyOf(r *http.Request) io.Reader {
	if r.Body == nil {
		return http.NoBody
	}
	return r.Body
}

func (p *proxy) hold(delay time.Duration) {
	p.held.Add(1)
	defer p.held.Add(-1)
	time.Sleep(delay)
}

func (p *proxy) read(r *http.Request) (*http.Response, error) {
	onward := r
	if r.URL.Query().Has("watch") {
		onward = p.openWatch(r)
	}
	response, err := p.upstream.RoundTrip(onward)
	if err == nil {
		response.Body = stalling{response.Body, func() { p.stall(r) }}
	}
	return response, err
}

func (p *proxy) openWatch(r *http.Request) *http.Request {
	ctx, cancel := context.WithCancel(r.Context())
	onward := r.Clone(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.expired[r.URL.Path] > 0 {
		p.expired[r.URL.Path]--
		// The API server itself then says that the version is too old.
		query := r.URL.Query()
		query.Set("resourceVersion", "1")
		onward.URL.RawQuery = query.Encode()
	}
	p.watches[r] = cancel
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, r)
	})
	return onward
}

// expireWatches ends every watch, and has the attempt to resume it fail with 410 Gone.
func (p *proxy) expireWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.expired)
	for r, cancel := range p.watches {
		p.expired[r.URL.Path]++
		cancel()
	}
}

func (p *proxy) openWatches() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.watches)
}

type stalling struct {
	io.ReadCloser
	stall func()
}

func (s stalling) Read(data []byte) (int, error) {
	defer s.stall()
	return s.ReadCloser.Read(data)
}

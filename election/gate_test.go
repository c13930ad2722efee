package election

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func memberOf(t *testing.T, leases Leases) *Member {
	m, err := NewMember(Options{Leases: leases, Fleet: "fleet", Name: "a"})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// oneLease keeps the last Lease that was written, unless it is down.
type oneLease struct {
	Leases
	down   atomic.Bool
	stored atomic.Pointer[coordinationv1.Lease]
}

func (o *oneLease) Update(_ context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if o.down.Load() {
		return nil, errors.New("down")
	}
	o.stored.Store(lease)
	return lease, nil
}

// newTerm returns a term with the default timings that has just been renewed, and is renewed again only on demand.
func newTerm(t *testing.T) (*Term, *oneLease) {
	store := &oneLease{}
	term := &Term{memberOf(t, store).newLock(t.Context(), "a_1m15s_1", &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}})}
	if err := term.Renew(t.Context()); err != nil {
		t.Fatal(err)
	}
	go term.lock.renewOnDemand()
	t.Cleanup(term.lock.end)
	return term, store
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func send(ctx context.Context, config *rest.Config, method string) error {
	gated, err := Gate(config)
	if err != nil {
		return err
	}
	_, err = sendThrough(ctx, gated, method+" /api", "{}")
	return err
}

// sendThrough takes a method and a path. A body that is a list is a JSON patch.
func sendThrough(ctx context.Context, gated *rest.Config, line, body string) (code int, _ error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(ctx, method, gated.Host+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	if strings.HasPrefix(body, "[") {
		request.Header.Set("Content-Type", "application/json-patch+json")
	}
	response, err := gated.Transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func answering(answer func(*http.Request) int) *rest.Config {
	return &rest.Config{Host: "http://server.invalid", Transport: transport(func(request *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: answer(request), Body: http.NoBody}, nil
	})}
}

func TestGate(t *testing.T) {
	const refused = "refused"
	tests := map[string]struct {
		method string
		age    time.Duration
		down   bool
		spoil  func(*Permit) *Permit
		// want is the server-side time-out.
		want string
	}{
		"a read needs no permit":   {method: "GET", spoil: func(*Permit) *Permit { return nil }},
		"a write needs one":        {method: "DELETE", spoil: func(*Permit) *Permit { return nil }, want: refused},
		"just renewed":             {method: "POST", want: "1.89s"},
		"within the horizon":       {method: "PATCH", age: 800 * time.Millisecond, down: true, want: "1.09s"},
		"renewed on demand":        {method: "PATCH", age: 6 * time.Second, want: "1.89s"},
		"not renewed on demand":    {method: "PATCH", age: 900 * time.Millisecond, down: true, want: refused},
		"long without a renewal":   {method: "PUT", age: 7001 * time.Millisecond, want: refused},
		"handed over":              {method: "POST", spoil: func(p *Permit) *Permit { p.Close(); return p }, want: refused},
		"another share handed off": {method: "POST", spoil: func(p *Permit) *Permit { p.Close(); return p.term.NewPermit(1) }, want: "1.89s"},
		"revoked":                  {method: "POST", spoil: func(p *Permit) *Permit { p.term.lock.end(); return p }, want: refused},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				term, store := newTerm(t)
				permit, got := term.NewPermit(0), refused
				store.down.Store(test.down)
				time.Sleep(test.age)
				if test.spoil != nil {
					permit = test.spoil(permit)
				}
				err := send(WithPermit(t.Context(), permit), answering(func(request *http.Request) int {
					got = request.URL.Query().Get("timeout")
					return http.StatusOK
				}), test.method)
				if got != test.want || errors.Is(err, ErrGateClosed) != (test.want == refused) {
					t.Errorf("got %q, %v; want %q", got, err, test.want)
				}
			})
		})
	}
}

func TestCloseWaitsUntilNoWriteCanLand(t *testing.T) {
	const horizon = 1890 * time.Millisecond
	for code, want := range map[int]time.Duration{
		http.StatusOK: time.Second, http.StatusConflict: time.Second, http.StatusTooManyRequests: time.Second,
		http.StatusInternalServerError: horizon, http.StatusServiceUnavailable: horizon, http.StatusGatewayTimeout: horizon,
	} {
		synctest.Test(t, func(t *testing.T) {
			term, _ := newTerm(t)
			permit, start := term.NewPermit(0), time.Now()
			go func() {
				_ = send(WithPermit(t.Context(), permit), answering(func(*http.Request) int { <-time.After(time.Second); return code }), "POST")
			}()
			synctest.Wait()
			if permit.Close(); time.Since(start) != want {
				t.Errorf("after a %d, Close took %s, want %s", code, time.Since(start), want)
			}
		})
	}
}

func TestAWriteAdmittedBeforeAFreezeIsNotSentAfterIt(t *testing.T) {
	var received atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		received.Add(1)
	}))
	defer server.Close()
	// The first is sent as a quick write, and the second as a slow one.
	for body, frozenFor := range map[string]time.Duration{"{}": 3 * time.Second, `{"metadata":{"generateName":"a"}}`: 10 * time.Second} {
		for _, frozen := range []bool{true, false} {
			term, store := newTerm(t)
			config := &rest.Config{Host: server.URL}
			config.Wrap(func(next http.RoundTripper) http.RoundTripper {
				return transport(func(request *http.Request) (*http.Response, error) {
					if w := term.lock.writes; frozen {
						store.down.Store(true)
						_ = term.Renew(t.Context()) // Those under way come first.
						w.mu.Lock()
						w.renewed, w.until = w.renewed.Add(-frozenFor), w.until.Add(-frozenFor)
						w.mu.Unlock()
					}
					return next.RoundTrip(request)
				})
			})
			received.Store(0)
			gated, err := Gate(config)
			if err == nil {
				_, err = sendThrough(WithPermit(t.Context(), term.NewPermit(0)), gated, "POST /api", body)
			}
			if sent := received.Load() > 0; sent == frozen || sent != (err == nil) {
				t.Errorf("%s, frozen %v: sent %v, error %v", body, frozen, sent, err)
			}
		}
	}
}

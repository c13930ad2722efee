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

	"k8s.io/client-go/rest"
)

// renewedAgo returns a term with the default timings, as if its last renewal had been sent a while ago.
func renewedAgo(t *testing.T, age time.Duration) *Term {
	term := &Term{lock: newLock(t.Context(), Options{Timings: DefaultTimings()}, "a_10s_1", nil)}
	term.lock.renewed.Store(new(time.Now().Add(-age)))
	t.Cleanup(term.lock.end)
	return term
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func send(ctx context.Context, config *rest.Config, method string) error {
	gated, err := Gate(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, gated.Host+"/api", strings.NewReader("{}"))
	if err != nil {
		return err
	}
	response, err := gated.Transport.RoundTrip(request)
	if err == nil {
		err = response.Body.Close()
	}
	return err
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
		spoil  func(*Permit) *Permit
		// want is the server-side time-out.
		want string
	}{
		"a read needs no permit":   {method: "GET", spoil: func(*Permit) *Permit { return nil }},
		"a write needs one":        {method: "DELETE", spoil: func(*Permit) *Permit { return nil }, want: refused},
		"just renewed":             {method: "POST", want: "9s"},
		"two renewals missed":      {method: "PATCH", age: 6 * time.Second, want: "3s"},
		"too little time left":     {method: "PUT", age: 7001 * time.Millisecond, want: refused},
		"handed over":              {method: "POST", spoil: func(p *Permit) *Permit { p.Close(); return p }, want: refused},
		"another share handed off": {method: "POST", spoil: func(p *Permit) *Permit { p.Close(); return p.term.NewPermit() }, want: "9s"},
		"revoked":                  {method: "POST", spoil: func(p *Permit) *Permit { p.term.lock.end(); return p }, want: refused},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				permit, got := renewedAgo(t, test.age).NewPermit(), refused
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
	for code, want := range map[int]time.Duration{
		http.StatusOK: time.Second, http.StatusConflict: time.Second, http.StatusTooManyRequests: time.Second,
		http.StatusInternalServerError: 9 * time.Second, http.StatusServiceUnavailable: 9 * time.Second, http.StatusGatewayTimeout: 9 * time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			permit, start := renewedAgo(t, 0).NewPermit(), time.Now()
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
	for _, frozenFor := range []time.Duration{time.Minute, 0} {
		term, config := renewedAgo(t, 0), &rest.Config{Host: server.URL}
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return transport(func(request *http.Request) (*http.Response, error) {
				term.lock.renewed.Store(new(time.Now().Add(-frozenFor)))
				return next.RoundTrip(request)
			})
		})
		err := send(WithPermit(t.Context(), term.NewPermit()), config, "POST")
		if sent := received.Load() > 0; sent != (frozenFor == 0) || sent != (err == nil) {
			t.Errorf("after a freeze of %s: sent %v, error %v", frozenFor, sent, err)
		}
	}
}

package testbed

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"
)

// An Interceptor answers a request itself, or passes it on to the cluster.
type Interceptor func(w http.ResponseWriter, r *http.Request, cluster http.Handler)

// Proxy serves the API server behind intercept until the test ends, and returns its URL. It needs no credentials.
func (b *Bed) Proxy(t testing.TB, intercept Interceptor) string {
	t.Helper()
	target, err := url.Parse(b.Config.Host)
	Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(b.Config)
	Must(t, err)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	ctx, endWatches := context.WithCancel(context.WithoutCancel(t.Context()))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, proxy) }))
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	t.Cleanup(func() { endWatches(); server.Close() })
	return server.URL
}

// Unavailable answers the requests that match as an API that is down does, and passes on the rest.
func Unavailable(match func(*http.Request) bool) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if match(r) {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		cluster.ServeHTTP(w, r)
	}
}

package run

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

func routes(ready func() bool, gatherer prometheus.Gatherer, profiling bool) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", lightlyCompressed(promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{
		MaxRequestsInFlight: 8, ErrorHandling: promhttp.ContinueOnError, DisableCompression: true,
	})))
	// A restart cures no outage of the API server and would lose the caches, so liveness does not depend on the Lease.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "this replica holds no fresh Lease", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	if profiling {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return mux
}

// lightlyCompressed stands in for promhttp's gzip, whose level is fixed and slow for megabytes of series.
func lightlyCompressed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.Contains(request.Header.Get("Accept-Encoding"), "gzip") {
			next.ServeHTTP(w, request)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
		defer zipped.Close()
		next.ServeHTTP(redirected{w, zipped}, request)
	})
}

type redirected struct {
	http.ResponseWriter
	body io.Writer
}

func (r redirected) Write(data []byte) (int, error) { return r.body.Write(data) }

func listen(ctx context.Context, address string, handler http.Handler, log logr.Logger) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --listen a free HOST:PORT", err)
	}
	server := &http.Server{Handler: egress.Guard(handler), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error(err, "cannot serve metrics and probes")
		}
	}()
	return func() { _ = server.Close() }, nil
}

// advertised returns the host and port at which the other replicas can probe this one.
func advertised(host, listen string, cluster *rest.Config) (string, error) {
	bound, port, err := net.SplitHostPort(listen)
	if err != nil {
		return "", err
	}
	if port == "" || port == "0" {
		return "", errors.New("--listen has no fixed port")
	}
	if host = cmp.Or(host, bound); host == "" || net.ParseIP(host).IsUnspecified() {
		if host, err = addressToward(cluster); err != nil {
			return "", err
		}
	}
	return net.JoinHostPort(host, port), nil
}

// addressToward returns this machine's address on the way to the API server. Dialling UDP sends nothing.
func addressToward(cluster *rest.Config) (string, error) {
	server, _, err := rest.DefaultServerUrlFor(cluster)
	if err != nil {
		return "", err
	}
	conn, err := net.Dial("udp", net.JoinHostPort(server.Hostname(), "443"))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	host, _, err := net.SplitHostPort(conn.LocalAddr().String())
	return host, err
}

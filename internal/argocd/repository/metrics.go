package repository

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics keeps the names of Argo CD's repo-server, so that its dashboards and alerts go on working.
type metrics struct {
	gitRequests, ociRequests requests
}

type requests struct {
	total    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	failures map[string]*prometheus.CounterVec // by request type
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	return &metrics{
		gitRequests: newRequests(registerer, "git", map[string]string{"ls-remote": "lsremote", "fetch": "fetch"}),
		ociRequests: newRequests(registerer, "oci", map[string]string{"get-tags": "get_tags", "resolve-revision": "resolve_revision", "extract": "extract"}),
	}
}

func newRequests(registerer prometheus.Registerer, protocol string, types map[string]string) requests {
	with, prefix, labels := promauto.With(registerer), "argocd_"+protocol+"_", []string{"repo", "request_type"}
	r := requests{
		total: with.NewCounterVec(prometheus.CounterOpts{Name: prefix + "request_total", Help: "Requests to repositories."}, labels),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "request_duration_seconds", Help: "Time that requests to repositories took.", Buckets: []float64{0.1, 0.25, 0.5, 1, 2, 4, 10, 20},
		}, labels),
		failures: map[string]*prometheus.CounterVec{},
	}
	for requestType, name := range types {
		r.failures[requestType] = with.NewCounterVec(prometheus.CounterOpts{Name: prefix + name + "_fail_total", Help: "Failed " + requestType + " requests."}, labels[:1])
	}
	return r
}

func (m *metrics) git(url, requestType string) func(*error) {
	return m.gitRequests.start(url, requestType)
}

func (m *metrics) oci(url, requestType string) func(*error) {
	return m.ociRequests.start(url, requestType)
}

// start returns the function to call with the request's outcome.
func (r requests) start(url, requestType string) func(*error) {
	repo, begun := strings.ToValidUTF8(Redact(url), "?"), time.Now()
	return func(err *error) {
		r.total.WithLabelValues(repo, requestType).Inc()
		r.duration.WithLabelValues(repo, requestType).Observe(time.Since(begun).Seconds())
		if *err != nil {
			r.failures[requestType].WithLabelValues(repo).Inc()
		}
	}
}

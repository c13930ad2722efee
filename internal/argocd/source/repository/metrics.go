package repository

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/metrics"
)

type collector struct {
	gitRequests, ociRequests requests
}

type requests struct {
	total    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	failures map[string]*prometheus.CounterVec // by request type
}

func newMetrics(r prometheus.Registerer) *collector {
	return &collector{
		gitRequests: requests{metrics.GitRequests.Counter(r), metrics.GitRequestDuration.Histogram(r), map[string]*prometheus.CounterVec{
			"ls-remote": metrics.GitLsRemoteFailures.Counter(r),
			"fetch":     metrics.GitFetchFailures.Counter(r),
		}},
		ociRequests: requests{metrics.OCIRequests.Counter(r), metrics.OCIRequestDuration.Histogram(r), map[string]*prometheus.CounterVec{
			"get-tags":         metrics.OCITagsFailures.Counter(r),
			"resolve-revision": metrics.OCIResolveFailures.Counter(r),
			"extract":          metrics.OCIExtractFailures.Counter(r),
		}},
	}
}

func (m *collector) git(url, requestType string) func(*error) {
	return m.gitRequests.start(url, requestType)
}

func (m *collector) oci(url, requestType string) func(*error) {
	return m.ociRequests.start(url, requestType)
}

// start returns the function to call with the request's outcome.
func (r requests) start(url, requestType string) func(*error) {
	repo, begun := metrics.Text(argocd.RedactURLs(url)), time.Now()
	return func(err *error) {
		r.total.WithLabelValues(repo, requestType).Inc()
		r.duration.WithLabelValues(repo, requestType).Observe(time.Since(begun).Seconds())
		if *err != nil {
			r.failures[requestType].WithLabelValues(repo).Inc()
		}
	}
}

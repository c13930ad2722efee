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

func newMetrics(set *metrics.Set) *collector {
	return &collector{
		gitRequests: requests{metrics.GitRequests.Counter(set), metrics.GitRequestDuration.Histogram(set), map[string]*prometheus.CounterVec{
			"ls-remote": metrics.GitLsRemoteFailures.Counter(set),
			"fetch":     metrics.GitFetchFailures.Counter(set),
		}},
		ociRequests: requests{metrics.OCIRequests.Counter(set), metrics.OCIRequestDuration.Histogram(set), map[string]*prometheus.CounterVec{
			"get-tags":         metrics.OCITagsFailures.Counter(set),
			"resolve-revision": metrics.OCIResolveFailures.Counter(set),
			"extract":          metrics.OCIExtractFailures.Counter(set),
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

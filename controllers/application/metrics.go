package application

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/metrics"
)

// counts are one Application's counters. They leave with it, so that only its owner exports them.
type counts struct {
	requests live.Requests
	orphans  atomic.Int64

	mu          sync.Mutex
	destination string
	syncs       map[syncOutcome]int
	syncTime    time.Duration
}

type syncOutcome struct {
	phase  v1alpha1.OperationPhase
	dryRun bool
}

func (c *counts) setServer(server string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.destination = server
}

func (c *counts) server() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.destination
}

func (c *counts) synced(state *v1alpha1.OperationState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.syncs == nil {
		c.syncs = map[syncOutcome]int{}
	}
	c.syncs[syncOutcome{state.Phase, state.Operation.Sync != nil && state.Operation.Sync.DryRun}]++
	c.syncTime += state.FinishedAt.Sub(state.StartedAt.Time)
}

// collector exports the Applications that this replica holds, and the clusters that they use.
type collector struct {
	prometheus.Collector
	r          *reconciler
	reconciles *prometheus.HistogramVec
	// labelKeys are the Application labels to export, each under a name of its own.
	labelKeys []string
}

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

func newMetrics(r *reconciler) *collector {
	m := &collector{r: r, reconciles: metrics.AppReconcile.Histogram(nil)}
	chosen := metrics.All()[metrics.AppLabels]
	for _, key := range r.opts.MetricLabels {
		if name := "label_" + notInLabelName.ReplaceAllString(key, "_"); !slices.Contains(chosen.Labels, name) {
			m.labelKeys, chosen.Labels = append(m.labelKeys, key), append(chosen.Labels, name)
		}
	}
	m.Collector = metrics.NewCollector(m.collect, chosen)
	return m
}

func (m *collector) reconciled(app *v1alpha1.Application, server string, took time.Duration) {
	m.reconciles.WithLabelValues(app.Namespace, metrics.Text(server)).Observe(took.Seconds())
}

func (m *collector) collect(out metrics.Samples) {
	out.Include(m.reconciles)
	for _, s := range m.r.clusters.Stats() {
		collectCluster(out.Of(s.Server), s)
	}
	var oldest time.Duration
	m.r.refreshes.Each(func(app *v1alpha1.Application) {
		if !m.r.opts.serves(app) {
			return
		}
		compared := cmp.Or(app.Status.ReconciledAt, &app.CreationTimestamp).Time
		if state := m.r.states.find(client.ObjectKeyFromObject(app)); state != nil {
			compared = state.lastCompared()
		}
		oldest = max(oldest, time.Since(compared))
		if m.r.opts.ObjectMetrics {
			m.collectApplication(out.Of(app.Namespace, app.Name, app.Spec.ProjectName()), app)
		}
	})
	out.Add(metrics.AppOldestReconcile, oldest.Seconds())
}

func collectCluster(of metrics.Samples, s live.Stats) {
	of.Add(metrics.ClusterInfo, 1, s.Version, s.Name)
	of.Add(metrics.ClusterConnected, metrics.OneIf(s.Connected), s.Version)
	of.Add(metrics.ClusterKinds, float64(s.Kinds))
	of.Add(metrics.ClusterObjects, float64(s.Objects))
	of.Add(metrics.ClusterCacheAge, s.Age.Seconds())
	for kind, count := range s.Events {
		of.Add(metrics.ClusterEvents, float64(count), kind[0], kind[1])
	}
}

func (m *collector) collectApplication(of metrics.Samples, app *v1alpha1.Application) {
	server, repo, operation := app.Spec.Destination.Server, "", ""
	if state := m.r.states.find(client.ObjectKeyFromObject(app)); state != nil {
		server = cmp.Or(state.counts.server(), server)
		collectCounts(of, &state.counts, server)
	}
	if sources := app.Spec.AllSources(); len(sources) > 0 {
		repo = argocd.NormalizeURL(argocd.WithoutUser(sources[0].RepoURL))
	}
	if app.DeletionTimestamp != nil {
		operation = "delete"
	} else if app.Operation != nil {
		operation = "sync"
	}
	of.Add(metrics.AppInfo, 1, strconv.FormatBool(app.Spec.AutoSync() != nil), repo, server, app.Spec.Destination.Namespace,
		string(cmp.Or(app.Status.Sync.Status, v1alpha1.SyncUnknown)), string(cmp.Or(app.Status.Health.Status, v1alpha1.HealthUnknown)), operation)
	if len(m.labelKeys) > 0 {
		values := make([]string, len(m.labelKeys))
		for i, key := range m.labelKeys {
			values[i] = app.Labels[key]
		}
		of.Add(metrics.AppLabels, 1, values...)
	}
	conditions := map[string]float64{}
	for _, condition := range app.Status.Conditions {
		if slices.Contains(m.r.opts.MetricConditions, string(condition.Type)) {
			conditions[string(condition.Type)]++
		}
	}
	for kind, count := range conditions {
		of.Add(metrics.AppCondition, count, kind)
	}
}

func collectCounts(of metrics.Samples, counts *counts, server string) {
	of.Add(metrics.AppOrphans, float64(counts.orphans.Load()))
	for r, count := range counts.requests.Counts() {
		of.Add(metrics.AppRequests, float64(count), server, r.Code, r.Verb, r.Resource, r.Namespace, strconv.FormatBool(r.DryRun))
	}
	counts.mu.Lock()
	defer counts.mu.Unlock()
	for outcome, count := range counts.syncs {
		of.Add(metrics.AppSyncs, float64(count), server, string(outcome.phase), strconv.FormatBool(outcome.dryRun))
	}
	if len(counts.syncs) > 0 {
		of.Add(metrics.AppSyncDuration, counts.syncTime.Seconds(), server)
	}
}

package application

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/project"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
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

// metrics exports Argo CD's series, so that its dashboards and alerts keep working.
type metrics struct {
	r          *reconciler
	reconciles *prometheus.HistogramVec
	// labelKeys are the Application labels to export, each under a name of its own.
	labelKeys []string

	info, labels, condition, orphans, syncs, syncTime, requests          *prometheus.Desc
	clusterInfo, connected, kinds, objects, cacheAge, changes, staleness *prometheus.Desc
}

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

func newMetrics(r *reconciler) *metrics {
	app := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("argocd_app_"+name, help, append([]string{"namespace", "name", "project"}, labels...), nil)
	}
	cluster := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("argocd_cluster_"+name, help, append([]string{"server"}, labels...), nil)
	}
	m := &metrics{r: r}
	var labelNames []string
	for _, key := range r.opts.MetricLabels {
		if name := "label_" + notInLabelName.ReplaceAllString(key, "_"); !slices.Contains(labelNames, name) {
			m.labelKeys, labelNames = append(m.labelKeys, key), append(labelNames, name)
		}
	}
	m.reconciles = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "argocd_app_reconcile", Help: "Seconds that a comparison took.", Buckets: prometheus.ExponentialBuckets(0.25, 2, 7),
	}, []string{"namespace", "dest_server"})
	m.info = app("info", "The state of an Application.", "autosync_enabled", "repo", "dest_server", "dest_namespace", "sync_status", "health_status", "operation")
	m.labels = app("labels", "The chosen labels of an Application.", labelNames...)
	m.condition = app("condition", "An Application's conditions of the chosen types.", "condition")
	m.orphans = app("orphaned_resources_count", "Objects in the destination namespace that belong to no Application.")
	m.syncs = app("sync_total", "Operations that have ended.", "dest_server", "phase", "dry_run")
	m.syncTime = app("sync_duration_seconds_total", "Seconds that the ended operations took.", "dest_server")
	m.requests = app("k8s_request_total", "Requests to the destination.", "server", "response_code", "verb", "resource_kind", "resource_namespace", "dry_run")
	m.clusterInfo = cluster("info", "A cluster that this replica uses.", "k8s_version", "name")
	m.connected = cluster("connection_status", "Whether the cluster answers.", "k8s_version")
	m.kinds = cluster("api_resources", "Kinds that this replica watches.")
	m.objects = cluster("api_resource_objects", "Live objects that this replica caches.")
	m.cacheAge = cluster("cache_age_seconds", "Age of this replica's oldest cache.")
	m.changes = cluster("events_total", "Changes to cached objects.", "group", "kind")
	m.staleness = prometheus.NewDesc("flotilla_application_oldest_reconcile_seconds", "Longest time that one of this replica's Applications has gone without a comparison.", nil, nil)
	return m
}

func (m *metrics) reconciled(app *v1alpha1.Application, server string, took time.Duration) {
	m.reconciles.WithLabelValues(app.Namespace, text(server)).Observe(took.Seconds())
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	m.reconciles.Describe(out)
	for _, desc := range []*prometheus.Desc{
		m.info, m.labels, m.condition, m.orphans, m.syncs, m.syncTime, m.requests,
		m.clusterInfo, m.connected, m.kinds, m.objects, m.cacheAge, m.changes, m.staleness,
	} {
		out <- desc
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.reconciles.Collect(out)
	for _, s := range m.r.clusters.Stats() {
		m.collectCluster(series{out, []string{s.Server}}, s)
	}
	var oldest time.Duration
	m.r.refreshes.Each(func(app *v1alpha1.Application) {
		if !m.r.opts.serves(app) {
			return
		}
		compared := cmp.Or(app.Status.ReconciledAt, &app.CreationTimestamp).Time
		if memory := m.r.memories.find(client.ObjectKeyFromObject(app)); memory != nil {
			compared = memory.lastCompared()
		}
		oldest = max(oldest, time.Since(compared))
		if m.r.opts.ObjectMetrics {
			m.collectApplication(series{out, []string{app.Namespace, app.Name, app.Spec.ProjectName()}}, app)
		}
	})
	series{out: out}.gauge(m.staleness, oldest.Seconds())
}

func (m *metrics) collectCluster(of series, s live.Stats) {
	connected := 0.0
	if s.Connected {
		connected = 1
	}
	of.gauge(m.clusterInfo, 1, s.Version, s.Name)
	of.gauge(m.connected, connected, s.Version)
	of.gauge(m.kinds, float64(s.Kinds))
	of.gauge(m.objects, float64(s.Objects))
	of.gauge(m.cacheAge, s.Age.Seconds())
	for kind, count := range s.Events {
		of.counter(m.changes, float64(count), kind[0], kind[1])
	}
}

func (m *metrics) collectApplication(of series, app *v1alpha1.Application) {
	server, repo, operation := app.Spec.Destination.Server, "", ""
	if memory := m.r.memories.find(client.ObjectKeyFromObject(app)); memory != nil {
		server = cmp.Or(memory.counts.server(), server)
		m.collectCounts(of, &memory.counts, server)
	}
	if sources := app.Spec.AllSources(); len(sources) > 0 {
		repo = source.NormalizeURL(project.WithoutUser(sources[0].RepoURL))
	}
	if app.DeletionTimestamp != nil {
		operation = "delete"
	} else if app.Operation != nil {
		operation = "sync"
	}
	of.gauge(m.info, 1, strconv.FormatBool(app.Spec.AutoSync() != nil), repo, server, app.Spec.Destination.Namespace,
		string(cmp.Or(app.Status.Sync.Status, v1alpha1.SyncUnknown)), string(cmp.Or(app.Status.Health.Status, v1alpha1.HealthUnknown)), operation)
	if len(m.labelKeys) > 0 {
		values := make([]string, len(m.labelKeys))
		for i, key := range m.labelKeys {
			values[i] = app.Labels[key]
		}
		of.gauge(m.labels, 1, values...)
	}
	conditions := map[string]float64{}
	for _, condition := range app.Status.Conditions {
		if slices.Contains(m.r.opts.MetricConditions, string(condition.Type)) {
			conditions[string(condition.Type)]++
		}
	}
	for kind, count := range conditions {
		of.gauge(m.condition, count, kind)
	}
}

func (m *metrics) collectCounts(of series, counts *counts, server string) {
	of.gauge(m.orphans, float64(counts.orphans.Load()))
	for r, count := range counts.requests.Counts() {
		of.counter(m.requests, float64(count), server, r.Code, r.Verb, r.Resource, r.Namespace, strconv.FormatBool(r.DryRun))
	}
	counts.mu.Lock()
	defer counts.mu.Unlock()
	for outcome, count := range counts.syncs {
		of.counter(m.syncs, float64(count), server, string(outcome.phase), strconv.FormatBool(outcome.dryRun))
	}
	if len(counts.syncs) > 0 {
		of.counter(m.syncTime, counts.syncTime.Seconds(), server)
	}
}

// series sends the samples of one subject, whose labels come first.
type series struct {
	out     chan<- prometheus.Metric
	subject []string
}

func (s series) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.send(desc, prometheus.GaugeValue, value, labels)
}

func (s series) counter(desc *prometheus.Desc, value float64, labels ...string) {
	s.send(desc, prometheus.CounterValue, value, labels)
}

func (s series) send(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels []string) {
	labels = slices.Concat(s.subject, labels)
	for i := range labels {
		labels[i] = text(labels[i])
	}
	s.out <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
}

// text makes any bytes, such as a Secret's, fit for a label.
func text(value string) string { return strings.ToValidUTF8(value, "?") }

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
	"github.com/flotilla-dev/flotilla/internal/gitops/project"
	"github.com/flotilla-dev/flotilla/internal/gitops/source"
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

// collector exports Argo CD's series, so that its dashboards and alerts keep working.
type collector struct {
	r          *reconciler
	reconciles *prometheus.HistogramVec
	// labelKeys are the Application labels to export, each under a name of its own.
	labelKeys []string

	info, labels, condition, orphans, syncs, syncTime, requests          *prometheus.Desc
	clusterInfo, connected, kinds, objects, cacheAge, changes, staleness *prometheus.Desc
}

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

func newCollector(r *reconciler) *collector {
	app := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("argocd_app_"+name, help, append([]string{"namespace", "name", "project"}, labels...), nil)
	}
	cluster := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("argocd_cluster_"+name, help, append([]string{"server"}, labels...), nil)
	}
	c := &collector{r: r}
	var labelNames []string
	for _, key := range r.opts.MetricLabels {
		if name := "label_" + notInLabelName.ReplaceAllString(key, "_"); !slices.Contains(labelNames, name) {
			c.labelKeys, labelNames = append(c.labelKeys, key), append(labelNames, name)
		}
	}
	c.reconciles = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "argocd_app_reconcile", Help: "Seconds that a comparison took.", Buckets: prometheus.ExponentialBuckets(0.25, 2, 7),
	}, []string{"namespace", "dest_server"})
	c.info = app("info", "The state of an Application.", "autosync_enabled", "repo", "dest_server", "dest_namespace", "sync_status", "health_status", "operation")
	c.labels = app("labels", "The chosen labels of an Application.", labelNames...)
	c.condition = app("condition", "An Application's conditions of the chosen types.", "condition")
	c.orphans = app("orphaned_resources_count", "Objects in the destination namespace that belong to no Application.")
	c.syncs = app("sync_total", "Operations that have ended.", "dest_server", "phase", "dry_run")
	c.syncTime = app("sync_duration_seconds_total", "Seconds that the ended operations took.", "dest_server")
	c.requests = app("k8s_request_total", "Requests to the destination.", "server", "response_code", "verb", "resource_kind", "resource_namespace", "dry_run")
	c.clusterInfo = cluster("info", "A cluster that this replica uses.", "k8s_version", "name")
	c.connected = cluster("connection_status", "Whether the cluster answers.", "k8s_version")
	c.kinds = cluster("api_resources", "Kinds that this replica watches.")
	c.objects = cluster("api_resource_objects", "Live objects that this replica caches.")
	c.cacheAge = cluster("cache_age_seconds", "Age of this replica's oldest cache.")
	c.changes = cluster("events_total", "Changes to cached objects.", "group", "kind")
	c.staleness = prometheus.NewDesc("flotilla_application_oldest_reconcile_seconds", "Longest time that one of this replica's Applications has gone without a comparison.", nil, nil)
	return c
}

func (c *collector) reconciled(app *v1alpha1.Application, server string, took time.Duration) {
	c.reconciles.WithLabelValues(app.Namespace, text(server)).Observe(took.Seconds())
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	c.reconciles.Describe(out)
	for _, desc := range []*prometheus.Desc{
		c.info, c.labels, c.condition, c.orphans, c.syncs, c.syncTime, c.requests,
		c.clusterInfo, c.connected, c.kinds, c.objects, c.cacheAge, c.changes, c.staleness,
	} {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	c.reconciles.Collect(out)
	for _, s := range c.r.clusters.Stats() {
		c.collectCluster(series{out, []string{s.Server}}, s)
	}
	var oldest time.Duration
	c.r.refreshes.Each(func(app *v1alpha1.Application) {
		if !c.r.opts.serves(app) {
			return
		}
		compared := cmp.Or(app.Status.ReconciledAt, &app.CreationTimestamp).Time
		if m := c.r.memories.find(client.ObjectKeyFromObject(app)); m != nil {
			compared = m.lastCompared()
		}
		oldest = max(oldest, time.Since(compared))
		if c.r.opts.ObjectMetrics {
			c.collectApplication(series{out, []string{app.Namespace, app.Name, app.Spec.ProjectName()}}, app)
		}
	})
	series{out: out}.gauge(c.staleness, oldest.Seconds())
}

func (c *collector) collectCluster(of series, s live.Stats) {
	connected := 0.0
	if s.Connected {
		connected = 1
	}
	of.gauge(c.clusterInfo, 1, s.Version, s.Name)
	of.gauge(c.connected, connected, s.Version)
	of.gauge(c.kinds, float64(s.Kinds))
	of.gauge(c.objects, float64(s.Objects))
	of.gauge(c.cacheAge, s.Age.Seconds())
	for kind, count := range s.Events {
		of.counter(c.changes, float64(count), kind[0], kind[1])
	}
}

func (c *collector) collectApplication(of series, app *v1alpha1.Application) {
	server, repo, operation := app.Spec.Destination.Server, "", ""
	if m := c.r.memories.find(client.ObjectKeyFromObject(app)); m != nil {
		server = cmp.Or(m.counts.server(), server)
		c.collectCounts(of, &m.counts, server)
	}
	if sources := app.Spec.AllSources(); len(sources) > 0 {
		repo = source.NormalizeURL(project.WithoutUser(sources[0].RepoURL))
	}
	if app.DeletionTimestamp != nil {
		operation = "delete"
	} else if app.Operation != nil {
		operation = "sync"
	}
	of.gauge(c.info, 1, strconv.FormatBool(app.Spec.AutoSync() != nil), repo, server, app.Spec.Destination.Namespace,
		string(cmp.Or(app.Status.Sync.Status, v1alpha1.SyncUnknown)), string(cmp.Or(app.Status.Health.Status, v1alpha1.HealthUnknown)), operation)
	if len(c.labelKeys) > 0 {
		values := make([]string, len(c.labelKeys))
		for i, key := range c.labelKeys {
			values[i] = app.Labels[key]
		}
		of.gauge(c.labels, 1, values...)
	}
	conditions := map[string]float64{}
	for _, condition := range app.Status.Conditions {
		if slices.Contains(c.r.opts.MetricConditions, string(condition.Type)) {
			conditions[string(condition.Type)]++
		}
	}
	for kind, count := range conditions {
		of.gauge(c.condition, count, kind)
	}
}

func (c *collector) collectCounts(of series, counts *counts, server string) {
	of.gauge(c.orphans, float64(counts.orphans.Load()))
	for r, count := range counts.requests.Counts() {
		of.counter(c.requests, float64(count), server, r.Code, r.Verb, r.Resource, r.Namespace, strconv.FormatBool(r.DryRun))
	}
	counts.mu.Lock()
	defer counts.mu.Unlock()
	for outcome, count := range counts.syncs {
		of.counter(c.syncs, float64(count), server, string(outcome.phase), strconv.FormatBool(outcome.dryRun))
	}
	if len(counts.syncs) > 0 {
		of.counter(c.syncTime, counts.syncTime.Seconds(), server)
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

package shard

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
	"github.com/flotilla-dev/flotilla/shard/internal/queue"
)

// collector holds the series that count what a replica does. Fleet.collect has those that describe its state.
type collector struct {
	reconciles, requests, received, events, moved *prometheus.CounterVec
	reconcileTime, handover                       *prometheus.HistogramVec
	refusals                                      prometheus.Counter
	queues                                        *queue.Metrics
}

func newMetrics(set *metrics.Set) *collector {
	m := &collector{
		reconciles:    metrics.ReconcilesTotal.Counter(set),
		reconcileTime: metrics.ReconcileDuration.Histogram(set),
		requests:      metrics.APIRequests.Counter(set),
		received:      metrics.APIReceived.Counter(set),
		events:        metrics.WatchEvents.Counter(set),
		moved:         metrics.SlotsMoved.Counter(set),
		handover:      metrics.HandoverDuration.Histogram(set),
		refusals:      metrics.GateRefusals.Counter(set).WithLabelValues(),
		queues:        queue.NewMetrics(set),
	}
	// A series that first appears at 1 shows no increase.
	m.moved.WithLabelValues("in")
	m.moved.WithLabelValues("out")
	m.handover.WithLabelValues("acquire")
	m.handover.WithLabelValues("release")
	return m
}

func (m *collector) count(next http.RoundTripper) http.RoundTripper {
	return countingTransport{m, next}
}

type countingTransport struct {
	metrics *collector
	next    http.RoundTripper
}

func (t countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	verb := request.Method
	if strings.Contains(request.URL.RawQuery, "watch=true") {
		verb = "WATCH"
	}
	answered := ownership.Await(request.Context())
	response, err := t.next.RoundTrip(request)
	answered()
	switch {
	case errors.Is(err, election.ErrGateClosed):
		t.metrics.refusals.Inc()
	case err == nil:
		t.metrics.requests.WithLabelValues(verb, strconv.Itoa(response.StatusCode)).Inc()
		response.Body = countingBody{response.Body, t.metrics.received.WithLabelValues(verb)}
	case request.Context().Err() == nil:
		t.metrics.requests.WithLabelValues(verb, "0").Inc()
	}
	return response, err
}

type countingBody struct {
	io.ReadCloser
	bytes prometheus.Counter
}

func (b countingBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.bytes.Add(float64(n))
	return n, err
}

// collect reads the replica's state when it is scraped.
func (f *Fleet) collect(out metrics.Samples) {
	view, fresh := f.member.View(), f.holder.Fresh()
	status := statusOf(view)
	out.Add(metrics.SlotsHeld, metrics.OneIf(fresh)*float64(f.holder.Held().Len()))
	out.Add(metrics.SlotsUnowned, float64(status.Unowned))
	out.Add(metrics.SlotsMoving, float64(status.Moving))
	out.Add(metrics.Members, float64(len(status.Members)))
	out.Add(metrics.Leader, metrics.OneIf(fresh && status.Leader == f.opts.Name))
	out.Add(metrics.AssignmentEpoch, float64(status.Epoch))
	if term := f.holder.Term(); term != nil {
		out.Add(metrics.LeaseAge, term.Age().Seconds())
	}
	for controller, count := range status.Unserved {
		out.Add(metrics.SlotsUnserved, float64(count), controller)
	}
	for _, r := range f.runners {
		out.Add(metrics.ControllerUp, metrics.OneIf(r.active.Load()), r.name)
		for by, reason := range r.brake.holds() {
			out.Add(metrics.ControllerHeld, metrics.OneIf(reason != ""), r.name, by)
		}
	}
	out.Add(metrics.QuarantinedObjects, float64(len(status.Quarantined)))
	out.Add(metrics.NamespacesUnserved, float64(len(f.unreadable())))
	out.Add(metrics.MemoryBudget, float64(f.memory.Size()))
	out.Add(metrics.MemoryReserved, float64(f.memory.Reserved()))
	objects := map[string]int{}
	for _, k := range f.kinds {
		if k.started.Load() {
			objects[k.gvk.Kind] = max(objects[k.gvk.Kind], k.sliced.Len())
		}
	}
	for kind, count := range objects {
		out.Add(metrics.Objects, float64(count), kind)
	}
}

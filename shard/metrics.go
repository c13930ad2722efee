package shard

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
	"github.com/flotilla-dev/flotilla/shard/internal/queue"
)

// metrics holds the series that count what a replica does. fleetCollector has those that describe its state.
type metrics struct {
	reconciles, requests, received, events, moved *prometheus.CounterVec
	reconcileTime, handover                       *prometheus.HistogramVec
	refusals                                      prometheus.Counter
	queues                                        *queue.Metrics
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	m := &metrics{
		reconciles:    counter("flotilla_reconciles_total", "Reconciles, by result: success, error, conflict or interrupted.", "controller", "result"),
		reconcileTime: seconds("flotilla_reconcile_duration_seconds", "Time that a reconcile takes.", "controller"),
		requests:      counter("flotilla_api_requests_total", "Requests to API servers, Leases aside. The code is 0 where there was no answer.", "verb", "code"),
		received:      counter("flotilla_api_received_bytes_total", "Bytes in the answers of API servers, Leases aside.", "verb"),
		events:        counter("flotilla_watch_events_total", "Watch events received.", "kind"),
		moved:         counter("flotilla_slots_moved_total", "Slots that this replica has gained (in) or released (out).", "direction"),
		handover:      seconds("flotilla_handover_duration_seconds", "Time to drain slots (release), and from a grant until a controller has listed them (acquire).", "phase"),
		refusals:      counter("flotilla_gate_refusals_total", "Writes that the gate refused to send.").WithLabelValues(),
		queues:        queue.NewMetrics(registerer),
	}
	// A series that first appears at 1 shows no increase.
	m.moved.WithLabelValues("in")
	m.moved.WithLabelValues("out")
	m.handover.WithLabelValues("acquire")
	m.handover.WithLabelValues("release")
	return m
}

func (m *metrics) count(next http.RoundTripper) http.RoundTripper { return countingTransport{m, next} }

type countingTransport struct {
	metrics *metrics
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

// fleetCollector reads the replica's state when it is scraped.
type fleetCollector struct {
	fleet *Fleet

	held, unowned, moving, unserved, members, leader, epoch, leaseAge *prometheus.Desc
	objects, controllerUp, controllerHeld, quarantined                *prometheus.Desc
	unreadable, budget, reserved                                      *prometheus.Desc
}

func newFleetCollector(fleet *Fleet) fleetCollector {
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return fleetCollector{
		fleet:          fleet,
		held:           gauge("flotilla_slots_held", "Slots in which this replica may write."),
		unowned:        gauge("flotilla_slots_unowned", "Slots that no member holds, as this replica sees the fleet."),
		moving:         gauge("flotilla_slots_moving", "Slots whose holder has yet to let them go, as this replica sees the fleet."),
		unserved:       gauge("flotilla_slots_unserved", "Slots whose holder lacks a controller or a namespace that other members serve.", "controller"),
		members:        gauge("flotilla_members", "Members of the fleet, as this replica sees it."),
		leader:         gauge("flotilla_leader", "1 if this replica is the leader."),
		epoch:          gauge("flotilla_assignment_epoch", "Epoch of the assignment, which rises with each change."),
		leaseAge:       gauge("flotilla_lease_age_seconds", "Time since this replica's last successful renewal was sent. Absent between terms."),
		objects:        gauge("flotilla_objects", "Roots and children cached for this replica's slots.", "kind"),
		controllerHeld: gauge("flotilla_controller_held", "1 if a controller does nothing, because it is frozen or a guard holds it.", "controller", "by"),
		quarantined:    gauge("flotilla_quarantined_objects", "Objects that are not reconciled because their owners kept dying at them, as this replica sees the fleet."),
		unreadable:     gauge("flotilla_namespaces_unserved", "Watched namespaces that this replica cannot read."),
		budget:         gauge("flotilla_memory_budget_bytes", "The replica's memory budget, which is GOMEMLIMIT."),
		reserved:       gauge("flotilla_memory_reserved_bytes", "The part of the memory budget that work under way has reserved."),
		controllerUp:   gauge("flotilla_controller_up", "1 if a controller runs, 0 if it waits for its CRDs or a precondition.", "controller"),
	}
}

func (c fleetCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		c.held, c.unowned, c.moving, c.unserved, c.members, c.leader, c.epoch, c.leaseAge,
		c.objects, c.controllerUp, c.controllerHeld, c.quarantined, c.unreadable, c.budget, c.reserved,
	} {
		out <- desc
	}
}

func (c fleetCollector) Collect(out chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	f := c.fleet
	view, fresh := f.member.View(), f.holder.Fresh()
	status := statusOf(view)
	set(c.held, oneIf(fresh)*float64(f.holder.Held().Len()))
	set(c.unowned, float64(status.Unowned))
	set(c.moving, float64(status.Moving))
	set(c.members, float64(len(status.Members)))
	set(c.leader, oneIf(fresh && status.Leader == f.opts.Name))
	set(c.epoch, float64(status.Epoch))
	if term := f.holder.Term(); term != nil {
		set(c.leaseAge, term.Age().Seconds())
	}
	for controller, count := range status.Unserved {
		set(c.unserved, float64(count), controller)
	}
	for _, r := range f.runners {
		set(c.controllerUp, oneIf(r.active.Load()), r.name)
		for by, reason := range r.brake.holds() {
			set(c.controllerHeld, oneIf(reason != ""), r.name, by)
		}
	}
	set(c.quarantined, float64(len(status.Quarantined)))
	set(c.unreadable, float64(len(f.unreadable())))
	set(c.budget, float64(f.memory.Size()))
	set(c.reserved, float64(f.memory.Reserved()))
	objects := map[string]int{}
	for _, k := range f.kinds {
		if k.started.Load() {
			objects[k.gvk.Kind] = max(objects[k.gvk.Kind], k.sliced.Len())
		}
	}
	for kind, count := range objects {
		set(c.objects, float64(count), kind)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

package bench

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/bench/internal/results"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// afterglow lets the writes that follow a load's last visible step be counted.
const afterglow = time.Second

// A meter measures a subject from the outside, in the same way for ours and the originals.
type meter struct {
	b       *testing.B
	subject subject
	beds    []*testbed.Bed
	run     results.Run
	// perReplica adds the figures of a fleet's busiest replica.
	perReplica bool
}

func newMeter(b *testing.B, load string, size int, s subject, beds ...*testbed.Bed) *meter {
	m := &meter{b: b, subject: s, beds: beds, run: results.Run{Load: load, Subject: s.name, Size: size}}
	m.perReplica = s.fleet != nil && len(s.processes) > 1
	b.ReportMetric(0, "ns/op")
	b.Cleanup(func() {
		if *outFolder != "" && !b.Failed() {
			testbed.Must(b, results.Add(*outFolder, m.run))
		}
	})
	return m
}

// report adds a figure, named as in "Time, s".
func (m *meter) report(name string, value float64) {
	value = math.Round(value*1000) / 1000
	m.run.Figures = append(m.run.Figures, results.Figure{Name: name, Value: value})
	m.b.ReportMetric(value, strings.NewReplacer(", ", ",", " ", "-").Replace(name))
}

// measure runs work, and reports what it has cost. It returns the time that it took.
func (m *meter) measure(work func()) time.Duration {
	m.awaitLastEvent()
	watchedBefore, ownBefore := m.watchBytes()
	defer startProfiles(m.b, m.subject, m.beds[0])()
	start := time.Now()
	var took time.Duration
	processes := slices.Clone(m.subject.processes)
	for _, bed := range m.beds {
		processes = append(processes, bed.ControlPlane()...)
	}
	used := sample(m.b, processes, func() {
		work()
		took = time.Since(start)
		m.awaitLastEvent()
	})
	end := time.Now()
	watched, own := m.watchBytes()

	m.report("Time, s", took.Seconds())
	m.reportUsage(used[:len(m.subject.processes)], used[len(m.subject.processes):])
	m.report("Watch traffic, MiB", (watched-watchedBefore)/mebibyte)
	if m.perReplica {
		for i := range own {
			own[i] -= ownBefore[i]
		}
		m.report("Busiest replica's watch traffic, MiB", slices.Max(own)/mebibyte)
	}
	m.reportRequests(start, end)
	return took
}

// awaitLastEvent returns when no Event has been stored for the afterglow. A subject may have a backlog of them.
func (m *meter) awaitLastEvent() {
	var events corev1.EventList
	testbed.Must(m.b, m.beds[0].Client.List(m.b.Context(), &events, client.Limit(1)))
	stream, err := m.beds[0].Client.Watch(m.b.Context(), &events, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: events.ResourceVersion}})
	testbed.Must(m.b, err)
	silence := time.AfterFunc(afterglow, stream.Stop)
	for range stream.ResultChan() {
		silence.Reset(afterglow)
	}
}

// watchBytes returns what the API servers have sent on the subject's watches, and what each replica says it has got.
func (m *meter) watchBytes() (all float64, replicas []float64) {
	for _, bed := range m.beds {
		all += scrapeServer(m.b, bed).Sum("apiserver_watch_events_sizes_sum") - float64(bed.Watched())
	}
	if m.perReplica {
		for _, replica := range m.subject.fleet.Live() {
			replicas = append(replicas, scrapeReplica(m.b, replica).Sum("flotilla_api_received_bytes_total", "verb", "WATCH"))
		}
	}
	return all, replicas
}

// requests returns the subject's requests, Leases aside, whether or not they were accepted.
func (m *meter) requests(from, to time.Time) (all []testbed.Request) {
	for _, bed := range m.beds {
		requests, err := bed.Audit(func(r testbed.Request) bool {
			return r.User != "admin" && r.Resource != "leases" && r.Received.After(from) && r.Received.Before(to)
		})
		testbed.Must(m.b, err)
		all = append(all, requests...)
	}
	return all
}

func isRead(r testbed.Request) bool { return r.Verb == "get" || r.Verb == "list" || r.Verb == "watch" }

func (m *meter) reportRequests(from, to time.Time) {
	var writes, refused float64
	counts, byUser := map[string]float64{}, map[string]float64{}
	for _, r := range m.requests(from, to) {
		byUser[r.User]++
		if isRead(r) {
			counts["Requests: "+r.Verb]++
			continue
		}
		counts[strings.TrimSuffix("Requests: "+r.Verb+" "+r.Resource+"/"+r.Subresource, "/")]++
		if writes++; !r.Wrote() {
			refused++
		}
	}
	m.report("Writes per object", writes/float64(m.run.Size))
	m.report("Writes refused", refused)
	if m.perReplica && len(byUser) > 0 {
		m.report("Busiest replica's requests", slices.Max(slices.Collect(maps.Values(byUser))))
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		m.report(name, counts[name])
	}
}

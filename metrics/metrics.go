// Package metrics defines every series that Flotilla exports, and makes collectors from the definitions.
// The dashboards, the alerts and the reference are generated from them too.
//
// To add a series, give it a constant and a definition in the file of its subject, and run `make generate`.
package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

// A Series is the name of a series that has a [Definition].
type Series string

// Type is a series' type, as a scrape spells it.
type Type string

const (
	Gauge     Type = "gauge"
	Counter   Type = "counter"
	Histogram Type = "histogram"
)

// A Definition says what a series is.
type Definition struct {
	Name Series
	Type Type
	// Labels are in the order in which collectors give their values.
	Labels []string
	// Phases are the values of the last label, in a series that has a sample for each. See [Samples.AddPhase].
	Phases  []string
	Buckets []float64
	Help    string
}

// A Group is the series of one subject.
type Group struct {
	Title       string
	Definitions []Definition
}

// Groups returns every definition, in the order of the reference.
func Groups() []Group {
	return []Group{
		{"The fleet", fleet()}, {"A replica's work", work()}, {"Rollouts", rollouts()}, {"Analyses and Experiments", analyses()},
		{"Applications", applications()}, {"Destination clusters", clusters()}, {"Repositories and renders", sources()},
		{"DeploymentConfigs and ImageStreams", deploymentConfigs()}, {"Compositions", compositions()},
	}
}

// All returns every definition by its name.
func All() map[Series]Definition {
	all := map[Series]Definition{}
	for _, group := range Groups() {
		for _, d := range group.Definitions {
			all[d.Name] = d
		}
	}
	return all
}

// A Set is a collector made of others. Registering it returns an error if any of their series is taken.
type Set struct{ members []prometheus.Collector }

// Counter returns the collector of a counter, and adds it to set unless that is nil.
func (s Series) Counter(set *Set) *prometheus.CounterVec {
	d := All()[s]
	return add(set, prometheus.NewCounterVec(prometheus.CounterOpts{Name: string(s), Help: d.Help}, d.Labels))
}

// Gauge is [Series.Counter] for a gauge.
func (s Series) Gauge(set *Set) *prometheus.GaugeVec {
	d := All()[s]
	return add(set, prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: string(s), Help: d.Help}, d.Labels))
}

// Histogram is [Series.Counter] for a histogram.
func (s Series) Histogram(set *Set) *prometheus.HistogramVec {
	d := All()[s]
	return add(set, prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: string(s), Help: d.Help, Buckets: d.Buckets}, d.Labels))
}

func add[C prometheus.Collector](set *Set, c C) C {
	if set != nil {
		set.members = append(set.members, c)
	}
	return c
}

// Describe implements prometheus.Collector.
func (s *Set) Describe(out chan<- *prometheus.Desc) {
	for _, c := range s.members {
		c.Describe(out)
	}
}

// Collect implements prometheus.Collector.
func (s *Set) Collect(out chan<- prometheus.Metric) {
	for _, c := range s.members {
		c.Collect(out)
	}
}

func gauge(name Series, help string, labels ...string) Definition {
	return Definition{Name: name, Type: Gauge, Help: help, Labels: labels}
}

func counter(name Series, help string, labels ...string) Definition {
	return Definition{Name: name, Type: Counter, Help: help, Labels: labels}
}

func histogram(name Series, buckets []float64, help string, labels ...string) Definition {
	return Definition{Name: name, Type: Histogram, Help: help, Labels: labels, Buckets: buckets}
}

func phaseGauge(name Series, phases []string, help string, labels ...string) Definition {
	return Definition{Name: name, Type: Gauge, Help: help, Labels: append(labels, "phase"), Phases: phases}
}

// labelled puts the labels that some series share before their own.
func labelled(labels []string, definitions ...Definition) []Definition {
	for i, d := range definitions {
		definitions[i].Labels = slices.Concat(labels, d.Labels)
	}
	return definitions
}

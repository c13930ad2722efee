// Package census counts a replica's objects by state when it is scraped, so that no series outlives a slot.
package census

import "github.com/prometheus/client_golang/prometheus"

type collector struct {
	desc  *prometheus.Desc
	visit func(count func(state string))
}

// New returns a gauge with the label "status". visit calls count once for each object.
func New(name, help string, visit func(count func(state string))) prometheus.Collector {
	return collector{desc: prometheus.NewDesc(name, help, []string{"status"}, nil), visit: visit}
}

// Describe implements prometheus.Collector.
func (c collector) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- c.desc }

// Collect implements prometheus.Collector.
func (c collector) Collect(samples chan<- prometheus.Metric) {
	counts := map[string]float64{}
	c.visit(func(state string) { counts[state]++ })
	for state, n := range counts {
		samples <- prometheus.MustNewConstMetric(c.desc, prometheus.GaugeValue, n, state)
	}
}

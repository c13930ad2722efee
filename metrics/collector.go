package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

type collector struct {
	read   func(Samples)
	series map[Series]*described
}

type described struct {
	Definition
	desc *prometheus.Desc
	// order lists the indexes of Labels by the labels' names, which is how a registry wants them.
	order []int
}

// NewCollector returns a collector that calls read at each scrape, so that no series outlives what it describes.
// A series whose labels depend on the configuration is given in overrides.
func NewCollector(read func(Samples), overrides ...Definition) prometheus.Collector {
	all := All()
	for _, d := range overrides {
		all[d.Name] = d
	}
	c := collector{read: read, series: map[Series]*described{}}
	for name, d := range all {
		c.series[name] = &described{Definition: d, desc: prometheus.NewDesc(string(name), d.Help, d.Labels, nil)}
		for _, label := range slices.Sorted(slices.Values(d.Labels)) {
			c.series[name].order = append(c.series[name].order, slices.Index(d.Labels, label))
		}
	}
	return c
}

// Describe names no series, which lets read add any that is defined.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	c.read(Samples{out: out, series: c.series, pairs: map[[2]string]*dto.LabelPair{}})
}

// CountByStatus returns the collector of a gauge with one label. visit calls count once for each object.
func CountByStatus(series Series, visit func(count func(status string))) prometheus.Collector {
	return NewCollector(func(out Samples) {
		counts := map[string]float64{}
		visit(func(status string) { counts[status]++ })
		for status, n := range counts {
			out.Add(series, n, status)
		}
	})
}

// Samples takes the samples of one scrape. Label values are given in the order of the definition.
type Samples struct {
	out     chan<- prometheus.Metric
	series  map[Series]*described
	subject []string
	// pairs lets samples share their labels. Most of a scrape's time would go into giving each its own.
	pairs map[[2]string]*dto.LabelPair
}

// Of returns Samples whose first labels have these values, such as an object's namespace and name.
func (s Samples) Of(values ...string) Samples {
	s.subject = values
	return s
}

// Add adds a sample of a gauge or a counter.
func (s Samples) Add(series Series, value float64, values ...string) {
	s.out <- s.sample(series, value, values)
}

// AddPhase adds a sample for each of a series' phases: 1 for the current one, and 0 for the others.
func (s Samples) AddPhase(series Series, current string, values ...string) {
	values = append(slices.Clip(values), "")
	for _, phase := range s.series[series].Phases {
		values[len(values)-1] = phase
		s.Add(series, OneIf(phase == current), values...)
	}
}

// Include adds all that a collector holds.
func (s Samples) Include(c prometheus.Collector) { c.Collect(s.out) }

func (s Samples) sample(series Series, value float64, values []string) *sample {
	d := s.series[series]
	if len(s.subject)+len(values) != len(d.Labels) {
		panic("wrong number of label values for " + series)
	}
	labels := make([]*dto.LabelPair, len(d.order))
	for i, label := range d.order {
		if label < len(s.subject) {
			labels[i] = s.pair(d.Labels[label], s.subject[label])
		} else {
			labels[i] = s.pair(d.Labels[label], values[label-len(s.subject)])
		}
	}
	return &sample{series: d, labels: labels, value: value}
}

func (s Samples) pair(name, value string) *dto.LabelPair {
	pair := s.pairs[[2]string{name, value}]
	if pair == nil {
		pair = &dto.LabelPair{Name: new(name), Value: new(Text(value))}
		s.pairs[[2]string{name, value}] = pair
	}
	return pair
}

type sample struct {
	series    *described
	labels    []*dto.LabelPair
	value     float64
	histogram *dto.Histogram
}

func (s *sample) Desc() *prometheus.Desc { return s.series.desc }

func (s *sample) Write(out *dto.Metric) error {
	out.Label = s.labels
	switch s.series.Type {
	case Gauge:
		out.Gauge = &dto.Gauge{Value: &s.value}
	case Counter:
		out.Counter = &dto.Counter{Value: &s.value}
	case Histogram:
		out.Histogram = s.histogram
	}
	return nil
}

// Text makes any bytes, such as a Secret's, fit for a label.
func Text(value string) string { return strings.ToValidUTF8(value, "?") }

// OneIf is the value of a gauge that answers yes or no.
func OneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

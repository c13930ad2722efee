package rollout

import (
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A sample is a gauge whose labels other samples may share. A scrape makes eleven for each Rollout, and
// most of its time would go into giving each its own.
type sample struct {
	desc *prometheus.Desc
	// labels are sorted by name.
	labels []*dto.LabelPair
	value  float64
	gauge  dto.Gauge
}

func newSample(desc *prometheus.Desc, value int32, labels ...*dto.LabelPair) *sample {
	s := &sample{desc: desc, labels: labels, value: float64(value)}
	s.gauge.Value = &s.value
	return s
}

func label(name, value string) *dto.LabelPair { return &dto.LabelPair{Name: &name, Value: &value} }

func (s *sample) Desc() *prometheus.Desc { return s.desc }

func (s *sample) Write(out *dto.Metric) error {
	out.Label, out.Gauge = s.labels, &s.gauge
	return nil
}

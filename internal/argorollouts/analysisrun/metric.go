package analysisrun

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/mask"
)

const (
	defaultConsecutiveErrorLimit = 4
	defaultKeep                  = 10
	// maxMetrics bounds the requests that one run has under way, and the size of its status.
	maxMetrics = 100
)

// Metric is a valid metric with its arguments and defaults filled in.
type Metric struct {
	// Spec has mask.Text in place of Secrets, but its Job refers to them. Source is the metric as stored, to be expanded
	// with their values.
	Spec, Source v1alpha1.Metric

	Name   string
	DryRun bool
	Keep   int // how many measurements stay in the status

	InitialDelay, Interval time.Duration

	Count                   int32 // 0 is endless
	FailureLimit            int32 // -1 is off
	InconclusiveLimit       int32
	ConsecutiveErrorLimit   int32
	ConsecutiveSuccessLimit int32 // 0 is off
}

// Metrics checks a run's spec and returns its metrics. Every error is one that IsInvalid reports.
func Metrics(spec *v1alpha1.AnalysisRunSpec) ([]Metric, error) {
	if len(spec.Metrics) == 0 {
		return nil, invalid("no metrics specified")
	}
	if len(spec.Metrics) > maxMetrics {
		return nil, invalid("%d metrics are more than the limit of %d", len(spec.Metrics), maxMetrics)
	}
	values, err := ArgValues(spec.Args, func(v1alpha1.SecretKeyRef) (string, error) { return mask.Text, nil })
	if err != nil {
		return nil, err
	}
	metrics := make([]Metric, len(spec.Metrics))
	for i, source := range spec.Metrics {
		if metrics[i], err = parseMetric(source, values, ArgumentRoom(spec)); err == nil && source.Provider.Job != nil {
			metrics[i].Spec.Provider.Job, err = expandJob(source, spec)
		}
		if err != nil {
			return nil, invalid("metrics[%d]: %w", i, err)
		}
	}
	if name, ok := repeated(metrics, func(m Metric) string { return m.Name }); ok {
		return nil, invalid("two metrics have the same name '%s'", name)
	}
	if err := applyRules(spec, metrics); err != nil {
		return nil, err
	}
	return metrics, nil
}

func applyRules(spec *v1alpha1.AnalysisRunSpec, metrics []Metric) error {
	for i, rule := range spec.DryRun {
		if err := applyRule(metrics, rule.MetricName, func(m *Metric) { m.DryRun = true }); err != nil {
			return invalid("dryRun[%d]: %w", i, err)
		}
	}
	for i, rule := range spec.MeasurementRetention {
		keep := defaultKeep
		if rule.Limit > 0 {
			keep = int(rule.Limit)
		}
		if err := applyRule(metrics, rule.MetricName, func(m *Metric) { m.Keep = keep }); err != nil {
			return invalid("measurementRetention[%d]: %w", i, err)
		}
	}
	return nil
}

func applyRule(metrics []Metric, pattern string, apply func(*Metric)) error {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	err = errors.New("the rule matches no metric name")
	for i := range metrics {
		if re.MatchString(metrics[i].Name) {
			apply(&metrics[i])
			err = nil
		}
	}
	return err
}

func parseMetric(source v1alpha1.Metric, values Values, room int) (Metric, error) {
	spec, err := values.ExpandMetric(source, room)
	if err != nil {
		return Metric{}, err
	}
	var p parser
	m := Metric{
		Spec: spec, Source: source, Name: spec.Name, Keep: defaultKeep,
		InitialDelay:            p.duration("initialDelay", spec.InitialDelay),
		Interval:                p.duration("interval", spec.Interval),
		Count:                   p.number("count", spec.Count, 0, 0),
		FailureLimit:            p.number("failureLimit", spec.FailureLimit, 0, -1),
		InconclusiveLimit:       p.number("inconclusiveLimit", spec.InconclusiveLimit, 0, 0),
		ConsecutiveErrorLimit:   p.number("consecutiveErrorLimit", spec.ConsecutiveErrorLimit, defaultConsecutiveErrorLimit, 0),
		ConsecutiveSuccessLimit: p.number("consecutiveSuccessLimit", spec.ConsecutiveSuccessLimit, 0, 0),
	}
	if p.err != nil {
		return m, p.err
	}
	if err := m.checkLimits(); err != nil {
		return m, err
	}
	if m.Count == 0 && spec.Interval == "" {
		m.Count = 1
	}
	return m, CheckProvider(spec.Provider)
}

func (m Metric) checkLimits() error {
	needed := int64(max(m.FailureLimit, 0)) + int64(m.ConsecutiveSuccessLimit)
	switch {
	case m.FailureLimit < 0 && m.ConsecutiveSuccessLimit == 0:
		return errors.New("failureLimit and consecutiveSuccessLimit cannot both be disabled")
	case m.Count > 0 && int64(m.Count) < needed:
		return fmt.Errorf("count (%d) must be >= failureLimit + consecutiveSuccessLimit (%d)", m.Count, needed)
	case m.Count > 0 && m.Count < m.InconclusiveLimit:
		return errors.New("count must be >= inconclusiveLimit")
	case m.Count > 1 && m.Spec.Interval == "":
		return errors.New("interval must be specified when count > 1")
	}
	return nil
}

// endless reports a metric that nothing but a failure or a termination ends.
func (m Metric) endless() bool { return m.Count == 0 && m.ConsecutiveSuccessLimit == 0 }

// Passed reports whether a metric's result, which may be nil, holds the successes that the metric asks for.
func (m Metric) Passed(r *v1alpha1.MetricResult) bool {
	return r != nil && r.Successful > 0 && r.ConsecutiveSuccess >= m.ConsecutiveSuccessLimit
}

// Result returns the result of the metric of that name, or nil.
func Result(status *v1alpha1.AnalysisRunStatus, metric string) *v1alpha1.MetricResult {
	if i := slices.IndexFunc(status.MetricResults, func(r v1alpha1.MetricResult) bool { return r.Name == metric }); i >= 0 {
		return &status.MetricResults[i]
	}
	return nil
}

// Unproven reports a run with a metric that has yet to pass.
func Unproven(run *v1alpha1.AnalysisRun) bool {
	if run.Status.Phase == v1alpha1.AnalysisPhaseSuccessful {
		return false
	}
	metrics, err := Metrics(&run.Spec)
	return err != nil || slices.ContainsFunc(metrics, func(m Metric) bool { return !m.DryRun && !m.Passed(Result(&run.Status, m.Name)) })
}

// parser remembers a failure, so that a row of fields reads as a table.
type parser struct{ err error }

func (p *parser) duration(field string, text v1alpha1.DurationString) time.Duration {
	if text == "" {
		return 0
	}
	d, err := text.Duration()
	if err != nil || d < 0 {
		p.err = fmt.Errorf("%s %q is not a duration such as 30s or 5m", field, text)
	}
	return d
}

func (p *parser) number(field string, value *intstr.IntOrString, fallback, least int32) int32 {
	if value == nil || value.String() == "" {
		return fallback
	}
	n, err := strconv.ParseInt(value.String(), 10, 32)
	if err != nil || int32(n) < least {
		p.err = fmt.Errorf("%s %q must be a whole number >= %d", field, value.String(), least)
	}
	return int32(n)
}

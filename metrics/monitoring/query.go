// Package monitoring generates Flotilla's Grafana dashboards, its Prometheus alerts and the reference's tables of
// metrics from the definitions in package metrics.
//
// Queries expect the labels job, namespace and pod on each replica's series, as the
// chart's ServiceMonitor gives them.
package monitoring

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/metrics"
)

// A query is PromQL that knows the labels of its result. Naming any other label panics, which stops the generator.
type query struct {
	// In text, "$scope" stands for the matchers that select a fleet or a replica.
	text   string
	labels []string
	// legend names a dashboard's lines. Grouping sets it to the labels of the groups.
	legend string
}

var (
	matcherLabel = regexp.MustCompile(`^(\w+)`)
	legendLabel  = regexp.MustCompile(`{{(\w+)}}`)
	summaryLabel = regexp.MustCompile(`\$labels\.(\w+)`)
)

// of selects a gauge or a counter. A matcher is written as in PromQL, such as `result="error"`.
func of(series metrics.Series, matchers ...string) query {
	return selector(string(series), labelsOf(series, metrics.Gauge, metrics.Counter), matchers...)
}

// histogram selects a part of a histogram: "bucket", "sum" or "count".
func histogram(series metrics.Series, part string) query {
	labels := labelsOf(series, metrics.Histogram)
	if part == "bucket" {
		labels = append(labels, "le")
	}
	return selector(string(series)+"_"+part, labels)
}

// process selects one of the series that Prometheus' library exports for every Go program.
func process(name string) query { return selector(name, nil) }

// labelsOf returns a series' labels as Prometheus stores them: it renames the one that the target has too.
func labelsOf(series metrics.Series, types ...metrics.Type) []string {
	d := metrics.All()[series]
	if !slices.Contains(types, d.Type) {
		panic(fmt.Sprintf("%s is not defined as one of %v", series, types))
	}
	if i := slices.Index(d.Labels, "namespace"); i >= 0 {
		d.Labels[i] = "exported_namespace"
	}
	return d.Labels
}

func selector(name string, labels []string, matchers ...string) query {
	q := query{
		text:   name + "{" + strings.Join(append([]string{"$scope"}, matchers...), ",") + "}",
		labels: append(labels, "namespace", "job", "pod"),
	}
	for _, matcher := range matchers {
		q.check(matcherLabel, matcher)
	}
	return q
}

// check panics unless the result has each label that pattern finds in text.
func (q query) check(pattern *regexp.Regexp, text string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		q.need(match[1])
	}
}

func (q query) need(label string) {
	if !slices.Contains(q.labels, label) {
		panic(fmt.Sprintf("%s has no label %q", q.text, label))
	}
}

func (q query) sum(by ...string) query { return q.aggregate("sum", by) }
func (q query) min(by ...string) query { return q.aggregate("min", by) }
func (q query) max(by ...string) query { return q.aggregate("max", by) }
func (q query) avg(by ...string) query { return q.aggregate("avg", by) }

func (q query) aggregate(operator string, by []string) query {
	if len(by) == 0 {
		return query{text: operator + "(" + q.text + ")"}
	}
	for _, label := range by {
		q.need(label)
	}
	return query{
		text:   fmt.Sprintf("%s by (%s) (%s)", operator, strings.Join(by, ", "), q.text),
		labels: by, legend: "{{" + strings.Join(by, "}} {{") + "}}",
	}
}

// in puts the query into a format, such as "topk(10, %s)", that changes no label.
func (q query) in(format string) query {
	q.text = fmt.Sprintf(format, q.text)
	return q
}

// op joins two queries that have the same labels with a binary operator. It adds no brackets.
func (q query) op(operator string, other query) query {
	if !slices.Equal(q.labels, other.labels) {
		panic(fmt.Sprintf("%s and %s differ in their labels", q.text, other.text))
	}
	q.text += " " + operator + " " + other.text
	return q
}

// as sets the legend.
func (q query) as(legend string) query {
	q.check(legendLabel, legend)
	q.legend = legend
	return q
}

// rate sums a counter's rate over the interval that Grafana chooses.
func (q query) rate(by ...string) query { return q.in("rate(%s[$__rate_interval])").sum(by...) }

func quantile(fraction float64, series metrics.Series, by string) query {
	q := histogram(series, "bucket").rate("le", by)
	return query{text: fmt.Sprintf("histogram_quantile(%g, %s)", fraction, q.text), labels: []string{by}, legend: "{{" + by + "}}"}
}

// perObject gives an object one line, whichever shards have held it.
func (q query) perObject() query {
	return q.max("exported_namespace", "name").as("{{exported_namespace}}/{{name}}")
}

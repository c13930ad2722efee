package analysisrun

import (
	"cmp"
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// lateness is how long after it was due a measurement still counts as on time. Stored times are whole seconds.
const lateness = 2 * time.Second

// Gaps sums up the times in which a metric was due and was not measured.
type Gaps struct {
	// Lost is the length of those that have ended. A run keeps only its latest measurements, so the caller has to store
	// it, and go on from Counted.
	Lost    time.Duration
	Counted time.Time
	// Open is when the next begins, unless there is a measurement by then. It is zero if none is due any more.
	Open time.Time
}

// GapsSince counts the gaps of runs from a time on. A nil run has yet to start.
func GapsSince(since time.Time, runs ...*v1alpha1.AnalysisRun) Gaps {
	var gaps []gap
	for _, run := range runs {
		gaps = append(gaps, gapsOf(run)...)
	}
	slices.SortFunc(gaps, func(a, b gap) int { return a.from.Compare(b.from) })
	sum := Gaps{Counted: since}
	for _, g := range gaps {
		from := sum.Counted
		if g.from.After(from) {
			from = g.from
		}
		if g.to.IsZero() {
			sum.Open = from
			break
		}
		if g.to.After(from) {
			sum.Lost, sum.Counted = sum.Lost+g.to.Sub(from), g.to
		}
	}
	return sum
}

// A gap that has not ended has no to.
type gap struct{ from, to time.Time }

func gapsOf(run *v1alpha1.AnalysisRun) (gaps []gap) {
	if run == nil || run.Status.StartedAt == nil {
		if run != nil && run.Status.Phase == v1alpha1.AnalysisPhaseSuccessful {
			return nil
		}
		return []gap{{}}
	}
	metrics, _ := Metrics(&run.Spec) // an invalid run ends in an error
	gaps = []gap{{to: run.Status.StartedAt.Time}}
	for _, m := range metrics {
		if !m.DryRun {
			gaps = append(gaps, metricGaps(run, m)...)
		}
	}
	return gaps
}

func metricGaps(run *v1alpha1.AnalysisRun, m Metric) (gaps []gap) {
	result := cmp.Or(Result(&run.Status, m.Name), &v1alpha1.MetricResult{})
	due := run.Status.StartedAt.Add(m.InitialDelay + lateness)
	finished := slices.DeleteFunc(slices.Clone(result.Measurements), func(m v1alpha1.Measurement) bool { return m.FinishedAt == nil })
	trimmed := int(result.Count+result.Error) > len(finished)
	for i, measurement := range finished {
		if measurement.Phase == v1alpha1.AnalysisPhaseError {
			continue
		}
		// What came before the oldest measurement that is kept was counted while it was there.
		if began := cmp.Or(measurement.StartedAt, measurement.FinishedAt).Time; began.After(due) && (i > 0 || !trimmed) {
			gaps = append(gaps, gap{due, began})
		}
		due = measurement.FinishedAt.Add(m.Interval + lateness)
	}
	if !result.Phase.Completed() && !run.Status.Phase.Completed() {
		gaps = append(gaps, gap{from: due})
	}
	return gaps
}

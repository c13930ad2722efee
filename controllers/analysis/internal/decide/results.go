package decide

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	// maxHistory is the bytes of measurements that a run's metrics share, well below what the API server stores.
	maxHistory = 512 << 10
	maxText    = 1 << 10
)

// A metric is one of a run's, with the status that holds its result.
type metric struct {
	analysisrun.Metric
	status *Status
}

func (m metric) result() *v1alpha1.MetricResult { return analysisrun.Result(m.status, m.Name) }

func (m metric) ensureResult() *v1alpha1.MetricResult {
	if m.result() == nil {
		result := v1alpha1.MetricResult{Name: m.Name, Phase: v1alpha1.AnalysisPhaseRunning, DryRun: m.DryRun}
		switch provider := m.Spec.Provider; {
		case provider.Prometheus != nil:
			result.Metadata = map[string]string{"ResolvedPrometheusQuery": plan.Shorten(provider.Prometheus.Query, 4*maxText)}
		case provider.NewRelic != nil:
			result.Metadata = map[string]string{"ResolvedNewRelicQuery": plan.Shorten(provider.NewRelic.Query, 4*maxText)}
		}
		m.status.MetricResults = append(m.status.MetricResults, result)
	}
	return m.result()
}

func (m metric) completed() bool {
	result := m.result()
	return result != nil && result.Phase.Completed()
}

func (m metric) last() *v1alpha1.Measurement {
	if result := m.result(); result != nil && len(result.Measurements) > 0 {
		return &result.Measurements[len(result.Measurements)-1]
	}
	return nil
}

func (m metric) inProgress() bool {
	last := m.last()
	return last != nil && last.FinishedAt == nil
}

func (m metric) next() Attempt {
	if result := m.result(); result != nil {
		return Attempt{m.Name, result.Count + result.Error + 1}
	}
	return Attempt{m.Name, 1}
}

// finish ends a metric's last measurement and counts it.
func (m metric) finish(phase v1alpha1.AnalysisPhase, message string, now *metav1.Time) {
	result, last := m.result(), m.last()
	last.Phase, last.Message, last.Value, last.ResumeAt = phase, plan.Shorten(message, maxText), plan.Shorten(last.Value, maxText), nil
	if last.FinishedAt == nil {
		last.FinishedAt = now
	}
	successes := result.ConsecutiveSuccess
	result.ConsecutiveSuccess = 0
	switch phase {
	case v1alpha1.AnalysisPhaseSuccessful:
		result.Successful++
		result.ConsecutiveSuccess = successes + 1
	case v1alpha1.AnalysisPhaseFailed:
		result.Failed++
	case v1alpha1.AnalysisPhaseInconclusive:
		result.Inconclusive++
	default:
		result.Error++
		result.ConsecutiveError++
		return
	}
	result.Count++
	result.ConsecutiveError = 0
}

// trim drops the oldest measurements beyond a metric's retention and its room in the status. The schedule needs the last.
func (m metric) trim(room int) {
	result := m.result()
	if result == nil {
		return
	}
	all := result.Measurements
	for kept := range all {
		measurement := &all[len(all)-1-kept]
		data, _ := json.Marshal(measurement) // API types always encode
		switch room -= len(data); {
		case kept > 0 && (room < 0 || kept == m.Keep):
			result.Measurements = all[len(all)-kept:]
			return
		case room < 0 && m.Spec.Provider.Job == nil:
			measurement.Metadata, measurement.Value, measurement.Message = nil, plan.Shorten(measurement.Value, 256), plan.Shorten(measurement.Message, 256)
		}
	}
}

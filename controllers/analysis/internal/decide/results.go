package decide

import (
	"encoding/json"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	// maxHistory is the bytes of measurements that a run's metrics share, well below what the API server stores.
	maxHistory = 512 << 10
	maxText    = 1 << 10
)

func (p *pass) result(m analysisrun.Metric) *v1alpha1.MetricResult {
	for i := range p.Status.MetricResults {
		if result := &p.Status.MetricResults[i]; result.Name == m.Name {
			return result
		}
	}
	return nil
}

// open returns a metric's result, which it adds if need be.
func (p *pass) open(m analysisrun.Metric) *v1alpha1.MetricResult {
	if p.result(m) == nil {
		result := v1alpha1.MetricResult{Name: m.Name, Phase: v1alpha1.AnalysisPhaseRunning, DryRun: m.DryRun}
		switch provider := m.Spec.Provider; {
		case provider.Prometheus != nil:
			result.Metadata = map[string]string{"ResolvedPrometheusQuery": plan.Shorten(provider.Prometheus.Query, 4*maxText)}
		case provider.NewRelic != nil:
			result.Metadata = map[string]string{"ResolvedNewRelicQuery": plan.Shorten(provider.NewRelic.Query, 4*maxText)}
		}
		p.Status.MetricResults = append(p.Status.MetricResults, result)
	}
	return p.result(m)
}

func (p *pass) completed(m analysisrun.Metric) bool {
	result := p.result(m)
	return result != nil && result.Phase.Completed()
}

func (p *pass) last(m analysisrun.Metric) *v1alpha1.Measurement {
	if result := p.result(m); result != nil && len(result.Measurements) > 0 {
		return &result.Measurements[len(result.Measurements)-1]
	}
	return nil
}

func (p *pass) underWay(m analysisrun.Metric) bool {
	last := p.last(m)
	return last != nil && last.FinishedAt == nil
}

func (p *pass) next(m analysisrun.Metric) Attempt {
	if result := p.result(m); result != nil {
		return Attempt{m.Name, result.Count + result.Error + 1}
	}
	return Attempt{m.Name, 1}
}

// collect brings what has happened to a metric's current attempt into the status.
func (p *pass) collect(m analysisrun.Metric) {
	if !p.underWay(m) {
		measurement, ok := p.startedJob(m)
		if !ok {
			if measurement, ok = p.Finished[p.next(m)]; !ok {
				return
			}
		}
		result := p.open(m)
		result.Measurements = append(result.Measurements, measurement)
		if measurement.Phase.Completed() {
			p.finish(m, measurement.Phase, measurement.Message)
			return
		}
	}
	if phase, message := p.followJob(p.last(m)); phase.Completed() {
		p.finish(m, phase, message)
	}
}

// finish ends a metric's last measurement and counts it.
func (p *pass) finish(m analysisrun.Metric, phase v1alpha1.AnalysisPhase, message string) {
	result, last := p.result(m), p.last(m)
	last.Phase, last.Message, last.Value, last.ResumeAt = phase, plan.Shorten(message, maxText), plan.Shorten(last.Value, maxText), nil
	if last.FinishedAt == nil {
		last.FinishedAt = p.stamp()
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

// trim drops the oldest measurements beyond a metric's retention and its share of the status. The schedule needs the last.
func (p *pass) trim(m analysisrun.Metric) {
	result := p.result(m)
	if result == nil {
		return
	}
	room, all := maxHistory/len(p.metrics), result.Measurements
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

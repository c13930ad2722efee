package decide

import (
	"fmt"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

const (
	cutShort   = "Metric Terminated"
	noEvidence = "termination before it had passed"
)

// judge applies a metric's limits to its counts. It gives the reason for a bad verdict.
func judge(m metric, r *v1alpha1.MetricResult) (v1alpha1.AnalysisPhase, string) {
	switch {
	case r.ConsecutiveError > m.ConsecutiveErrorLimit:
		return v1alpha1.AnalysisPhaseError, fmt.Sprintf("consecutiveErrors (%d) > consecutiveErrorLimit (%d)", r.ConsecutiveError, m.ConsecutiveErrorLimit)
	case r.Inconclusive > m.InconclusiveLimit:
		return v1alpha1.AnalysisPhaseInconclusive, fmt.Sprintf("inconclusive (%d) > inconclusiveLimit (%d)", r.Inconclusive, m.InconclusiveLimit)
	case m.FailureLimit >= 0 && r.Failed > m.FailureLimit:
		return v1alpha1.AnalysisPhaseFailed, fmt.Sprintf("failed (%d) > failureLimit (%d)", r.Failed, m.FailureLimit)
	case m.ConsecutiveSuccessLimit > 0 && r.ConsecutiveSuccess >= m.ConsecutiveSuccessLimit:
		return v1alpha1.AnalysisPhaseSuccessful, ""
	case m.Count == 0 || r.Count < m.Count:
		return v1alpha1.AnalysisPhaseRunning, ""
	case m.ConsecutiveSuccessLimit == 0 && r.Successful == 0 && r.Inconclusive > 0:
		return v1alpha1.AnalysisPhaseInconclusive, fmt.Sprintf("inconclusive (%d) and no success after count (%d)", r.Inconclusive, m.Count)
	case m.ConsecutiveSuccessLimit == 0 && r.Successful == 0:
		return v1alpha1.AnalysisPhaseFailed, fmt.Sprintf("failed (%d) and no success after count (%d)", r.Failed, m.Count)
	case m.ConsecutiveSuccessLimit == 0:
		return v1alpha1.AnalysisPhaseSuccessful, ""
	}
	reason := fmt.Sprintf("consecutiveSuccess (%d) < consecutiveSuccessLimit (%d) after count (%d)", r.ConsecutiveSuccess, m.ConsecutiveSuccessLimit, m.Count)
	if m.FailureLimit < 0 {
		return v1alpha1.AnalysisPhaseFailed, reason
	}
	return v1alpha1.AnalysisPhaseInconclusive, reason
}

func (d *decision) assess(m metric) {
	if result := m.result(); result != nil && !m.inProgress() {
		if phase, reason := judge(m, result); phase.Completed() {
			d.complete(m, phase, reason)
		}
	}
}

func (d *decision) complete(m metric, phase v1alpha1.AnalysisPhase, reason string) {
	result := m.ensureResult()
	result.Phase = phase
	if last := m.last(); last != nil {
		result.Message = last.Message
	}
	if m.DryRun && reason != "" {
		result.Message = fmt.Sprintf("Metric assessed %s due to %s", phase, reason)
	}
	d.Record(analysisrun.Event("Metric", phase, fmt.Sprintf("Metric '%s' Completed. Result: %s", m.Name, phase)))
}

// stop ends a metric with the measurements that it has. One that has none is left out, unless the run would then pass.
func (d *decision) stop(m metric) {
	if m.inProgress() {
		m.finish(v1alpha1.AnalysisPhaseInconclusive, cutShort, d.stamp())
	}
	result := m.result()
	if result != nil {
		if phase, reason := judge(m, result); analysisrun.Bad(phase) {
			d.complete(m, phase, reason)
			return
		}
	}
	switch {
	case m.Passed(result):
		d.complete(m, v1alpha1.AnalysisPhaseSuccessful, "")
	case result != nil, d.Run.Spec.Terminate && !m.DryRun:
		d.complete(m, v1alpha1.AnalysisPhaseInconclusive, noEvidence)
	}
}

// verdict is that of the worst metric.
func (d *decision) verdict() (phase v1alpha1.AnalysisPhase, message string) {
	phase = v1alpha1.AnalysisPhaseSuccessful
	if d.Run.Spec.Terminate {
		message = "Run Terminated"
	}
	explained := false
	for _, m := range d.metrics {
		result := m.result()
		if result == nil || m.DryRun {
			continue
		}
		_, reason := judge(m, result)
		// Of two with the same verdict, one that was only cut short is not the cause.
		if !analysisrun.Worse(result.Phase, phase) && (result.Phase != phase || reason == "" || explained) {
			continue
		}
		if explained = reason != ""; !explained {
			reason = noEvidence
		}
		phase, message = result.Phase, fmt.Sprintf("Metric %q assessed %s due to %s", m.Name, result.Phase, reason)
		if result.Message != "" {
			message += `: "Error Message: ` + result.Message + `"`
		}
	}
	return phase, message
}

func (d *decision) summarize() {
	d.Status.RunSummary, d.Status.DryRunSummary = v1alpha1.RunSummary{}, &v1alpha1.RunSummary{}
	for _, m := range d.metrics {
		summary := &d.Status.RunSummary
		if m.DryRun {
			summary = d.Status.DryRunSummary
		}
		summary.Count++
		if !m.completed() {
			continue
		}
		switch m.result().Phase {
		case v1alpha1.AnalysisPhaseSuccessful:
			summary.Successful++
		case v1alpha1.AnalysisPhaseInconclusive:
			summary.Inconclusive++
		case v1alpha1.AnalysisPhaseFailed:
			summary.Failed++
		default:
			summary.Error++
		}
	}
}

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
func judge(m analysisrun.Metric, r *v1alpha1.MetricResult) (v1alpha1.AnalysisPhase, string) {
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

func (p *pass) assess(m analysisrun.Metric) {
	if result := p.result(m); result != nil && !p.underWay(m) {
		if phase, reason := judge(m, result); phase.Completed() {
			p.complete(m, phase, reason)
		}
	}
}

func (p *pass) complete(m analysisrun.Metric, phase v1alpha1.AnalysisPhase, reason string) {
	result := p.open(m)
	result.Phase = phase
	if last := p.last(m); last != nil {
		result.Message = last.Message
	}
	if m.DryRun && reason != "" {
		result.Message = fmt.Sprintf("Metric assessed %s due to %s", phase, reason)
	}
	p.Events = append(p.Events, analysisrun.Event("Metric", phase, fmt.Sprintf("Metric '%s' Completed. Result: %s", m.Name, phase)))
}

// stop ends a metric with the measurements that it has. One that has none is left out, unless the run would then pass.
func (p *pass) stop(m analysisrun.Metric) {
	if p.underWay(m) {
		p.finish(m, v1alpha1.AnalysisPhaseInconclusive, cutShort)
	}
	result := p.result(m)
	if result != nil {
		if phase, reason := judge(m, result); analysisrun.Bad(phase) {
			p.complete(m, phase, reason)
			return
		}
	}
	switch {
	case m.Passed(result):
		p.complete(m, v1alpha1.AnalysisPhaseSuccessful, "")
	case result != nil, p.Run.Spec.Terminate && !m.DryRun:
		p.complete(m, v1alpha1.AnalysisPhaseInconclusive, noEvidence)
	}
}

// verdict is that of the worst metric.
func (p *pass) verdict() (phase v1alpha1.AnalysisPhase, message string) {
	phase = v1alpha1.AnalysisPhaseSuccessful
	if p.Run.Spec.Terminate {
		message = "Run Terminated"
	}
	explained := false
	for _, m := range p.metrics {
		result := p.result(m)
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

func (p *pass) summarize() {
	p.Status.RunSummary, p.Status.DryRunSummary = v1alpha1.RunSummary{}, &v1alpha1.RunSummary{}
	for _, m := range p.metrics {
		summary := &p.Status.RunSummary
		if m.DryRun {
			summary = p.Status.DryRunSummary
		}
		summary.Count++
		if !p.completed(m) {
			continue
		}
		switch p.result(m).Phase {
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

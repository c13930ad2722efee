package decide

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// startUp is how long the runs may take to start, at no cost to the duration.
const startUp = 2 * time.Second

// discountUnmeasured moves the start of an Experiment that gates a release on by the time in which its analyses were due
// and did not measure, as in a freeze. The Progressing condition's lastUpdateTime says up to when that has been counted.
func (p *progress) discountUnmeasured(reason string) {
	before := p.progressing()
	if !p.gates() || p.spec.Duration == "" || p.Status.AvailableAt == nil || before.Reason != v1alpha1.ReasonNewReplicaSetAvailable {
		return
	}
	var runs []*v1alpha1.AnalysisRun
	for _, analysis := range p.spec.Analyses {
		var run *v1alpha1.AnalysisRun
		if record := recordOf(p.Status, analysis.Name); record != nil {
			if run = named[*v1alpha1.AnalysisRun](p.Runs, record.AnalysisRun); run == nil && record.Phase.Completed() {
				continue
			}
		}
		runs = append(runs, run)
	}
	gaps := analysisrun.GapsSince(before.LastUpdateTime.Add(startUp), runs...)
	p.measuredUntil = gaps.Open
	if reason != before.Reason && !gaps.Open.IsZero() {
		gaps.Lost += max(p.now.Sub(gaps.Open), 0) // discountWait takes over from here
	}
	if gaps.Lost == 0 {
		return
	}
	p.Status.AvailableAt = new(metav1.NewTime(p.Status.AvailableAt.Add(gaps.Lost)).Rfc3339Copy())
	for i, c := range p.Status.Conditions {
		if c.Type == v1alpha1.ExperimentProgressing {
			p.Status.Conditions[i].LastUpdateTime = metav1.NewTime(gaps.Counted)
		}
	}
}

func (p *progress) requiredAnalyses() (required, succeeded int) {
	for _, analysis := range p.spec.Analyses {
		if analysis.RequiredForCompletion {
			required++
			if record := recordOf(p.Status, analysis.Name); record != nil && record.Phase == v1alpha1.AnalysisPhaseSuccessful {
				succeeded++
			}
		}
	}
	return required, succeeded
}

// missingEvidence says why an Experiment that gates a release may not succeed yet, if there is a reason.
func (p *progress) missingEvidence() string {
	if !p.gates() {
		return ""
	}
	if p.Status.AvailableAt == nil {
		return "its pods had not become available"
	}
	for _, analysis := range p.spec.Analyses {
		record := ptr.Deref(recordOf(p.Status, analysis.Name), v1alpha1.ExperimentAnalysisRunStatus{})
		run := named[*v1alpha1.AnalysisRun](p.Runs, record.AnalysisRun)
		if record.Phase != v1alpha1.AnalysisPhaseSuccessful && (run == nil || analysisrun.Unproven(run)) {
			return fmt.Sprintf("analysis '%s' had no successful measurement", analysis.Name)
		}
	}
	return ""
}

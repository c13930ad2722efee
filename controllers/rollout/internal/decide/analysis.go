package decide

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// runRecord is the place in the status for the AnalysisRun of one role. A run is recorded before it is created, so a
// recorded name is an attempt that happens exactly once.
type runRecord struct {
	status      **v1alpha1.RolloutAnalysisRunStatus
	role, title string
	// suffix ends the run's name.
	suffix string
}

func (p *pass) stepRecord() runRecord {
	return runRecord{&p.Status.Canary.CurrentStepAnalysisRunStatus, v1alpha1.RolloutTypeStep, "Step-based", "-" + strconv.Itoa(p.index())}
}

func (p *pass) backgroundRecord() runRecord {
	return runRecord{&p.Status.Canary.CurrentBackgroundAnalysisRunStatus, v1alpha1.RolloutTypeBackground, "Background", ""}
}

func (p *pass) preRecord() runRecord {
	return runRecord{&p.Status.BlueGreen.PrePromotionAnalysisRunStatus, v1alpha1.RolloutTypePrePromotion, "Blue/green pre-promotion", "-pre"}
}

func (p *pass) postRecord() runRecord {
	return runRecord{&p.Status.BlueGreen.PostPromotionAnalysisRunStatus, v1alpha1.RolloutTypePostPromotion, "Blue/green post-promotion", "-post"}
}

func (p *pass) runRecords() []runRecord {
	return []runRecord{p.stepRecord(), p.backgroundRecord(), p.preRecord(), p.postRecord()}
}

// mirrorRuns copies the state of the recorded runs into the status.
func (p *pass) mirrorRuns() {
	if len(p.Runs) == 0 {
		return
	}
	for _, record := range p.runRecords() {
		status := *record.status
		if status == nil {
			continue
		}
		run := named(p.Runs, status.Name)
		if run == nil {
			continue
		}
		if phase := run.Status.Phase; phase != status.Status && phase != "" {
			p.Steps = append(p.Steps, Step{Event: events.Event{
				Reason:  "AnalysisRun" + string(phase),
				Message: fmt.Sprintf("%s Analysis Run '%s' Status New: '%s' Previous: '%s'", record.role, run.Name, phase, status.Status),
				Warning: failed(phase),
			}})
		}
		status.Status, status.Message = run.Status.Phase, run.Status.Message
	}
}

// backgroundAnalysis keeps the background run going, and reports whether the steps may go on: not before it has started.
func (p *pass) backgroundAnalysis() bool {
	record, analysis := p.backgroundRecord(), p.spec.Strategy.Canary.Analysis
	if analysis == nil || p.promoted() || p.Status.Abort || p.Status.PromoteFull ||
		p.step() != nil && p.index() < int(ptr.Deref(analysis.StartingStep, 0)) {
		*record.status = nil
		return true
	}
	return p.analysed(record, &analysis.RolloutAnalysis) || *record.status != nil && (*record.status).Status != ""
}

// analysed starts or follows the run of one role, acts on a bad verdict, and reports whether it has succeeded.
func (p *pass) analysed(record runRecord, analysis *v1alpha1.RolloutAnalysis) bool {
	if analysis == nil || len(analysis.Templates) == 0 {
		*record.status = nil
		return true
	}
	base := p.childName(record.suffix)
	status := *record.status
	if status != nil && (status.Name != base && !strings.HasPrefix(status.Name, base+".") || slices.Contains(p.Taken, status.Name) ||
		status.Status == v1alpha1.AnalysisPhaseInconclusive && p.resumed) {
		status, *record.status = nil, nil
	}
	if status == nil {
		if p.held() {
			return false
		}
		status = &v1alpha1.RolloutAnalysisRunStatus{Name: freeName(p.Runs, p.Taken, base, ".")}
		*record.status = status
	}

	switch {
	case failed(status.Status):
		p.abortFor(record)
	case status.Status == v1alpha1.AnalysisPhaseInconclusive:
		p.pause(v1alpha1.PauseReasonInconclusiveAnalysis)
	case !status.Status.Completed() && named(p.Runs, status.Name) == nil:
		run := p.newRun(status.Name, record.role, analysis.AnalysisRunMetadata)
		p.Runs = append(slices.Clip(p.Runs), run)
		p.doQuietly(CreateRun{Run: run, Analysis: analysis})
	}
	return status.Status == v1alpha1.AnalysisPhaseSuccessful
}

func (p *pass) newRun(name, role string, extra *v1alpha1.AnalysisRunMetadata) *v1alpha1.AnalysisRun {
	run := &v1alpha1.AnalysisRun{ObjectMeta: revision.Child(p.Rollout, name, map[string]string{})}
	if extra != nil {
		maps.Copy(run.Labels, extra.Labels)
		maps.Copy(run.Annotations, extra.Annotations)
	}
	maps.Copy(run.Labels, p.spec.Selector.MatchLabels)
	run.Labels[v1alpha1.LabelRolloutType] = role
	if role == v1alpha1.RolloutTypeStep {
		run.Labels[v1alpha1.LabelStepIndex] = strconv.Itoa(p.index())
	}
	p.mark(run)
	return run
}

// mark ties a run or an Experiment to the current revision and to the Rollout's controller instance.
func (p *pass) mark(child client.Object) {
	child.GetAnnotations()[v1alpha1.AnnotationRevision] = p.current.Annotations[v1alpha1.AnnotationRevision]
	child.GetLabels()[v1alpha1.LabelPodTemplateHash] = p.current.hash
	if id, ok := p.Rollout.Labels[v1alpha1.LabelInstanceID]; ok {
		child.GetLabels()[v1alpha1.LabelInstanceID] = id
	}
}

func (p *pass) childName(suffix string) string {
	return fmt.Sprintf("%s-%s-%d%s", p.Rollout.Name, p.current.hash, p.current.revision(), suffix)
}

// freeName returns base, numbered if an earlier attempt or another object has it.
func freeName[T client.Object](children []T, taken []string, base, separator string) string {
	name := base
	for n := 1; slices.Contains(taken, name) || slices.ContainsFunc(children, func(c T) bool { return c.GetName() == name }); n++ {
		name = base + separator + strconv.Itoa(n)
	}
	return name
}

func named[T client.Object](children []T, name string) (found T) {
	if i := slices.IndexFunc(children, func(c T) bool { return c.GetName() == name }); i >= 0 {
		return children[i]
	}
	return found
}

func failed(phase v1alpha1.AnalysisPhase) bool {
	return phase == v1alpha1.AnalysisPhaseFailed || phase == v1alpha1.AnalysisPhaseError
}

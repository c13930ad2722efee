package decide

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// analyses starts and follows the AnalysisRuns of a release.
type analyses struct {
	*release
	children  *children
	runs      []*v1alpha1.AnalysisRun
	templates analysisrun.TemplateSet
}

// runRecord is the place in the status for the AnalysisRun of one role.
type runRecord struct {
	status      **v1alpha1.RolloutAnalysisRunStatus
	role, title string
	// suffix ends the run's name.
	suffix string
}

func (a *analyses) stepRecord() runRecord {
	return runRecord{&a.status.Canary.CurrentStepAnalysisRunStatus, v1alpha1.RolloutTypeStep, "Step-based", "-" + strconv.Itoa(a.steps.index())}
}

func (a *analyses) backgroundRecord() runRecord {
	return runRecord{&a.status.Canary.CurrentBackgroundAnalysisRunStatus, v1alpha1.RolloutTypeBackground, "Background", ""}
}

func (a *analyses) preRecord() runRecord {
	return runRecord{&a.status.BlueGreen.PrePromotionAnalysisRunStatus, v1alpha1.RolloutTypePrePromotion, "Blue/green pre-promotion", "-pre"}
}

func (a *analyses) postRecord() runRecord {
	return runRecord{&a.status.BlueGreen.PostPromotionAnalysisRunStatus, v1alpha1.RolloutTypePostPromotion, "Blue/green post-promotion", "-post"}
}

func (a *analyses) records() []runRecord {
	return []runRecord{a.stepRecord(), a.backgroundRecord(), a.preRecord(), a.postRecord()}
}

// updateStatuses copies the state of the recorded runs into the status.
func (a *analyses) updateStatuses() {
	if len(a.runs) == 0 {
		return
	}
	for _, record := range a.records() {
		status := *record.status
		if status == nil {
			continue
		}
		run := named(a.runs, status.Name)
		if run == nil {
			continue
		}
		if phase := run.Status.Phase; phase != status.Status && phase != "" {
			a.plan.Record(plan.Event{
				Reason:  "AnalysisRun" + string(phase),
				Message: fmt.Sprintf("%s Analysis Run '%s' Status New: '%s' Previous: '%s'", record.role, run.Name, phase, status.Status),
				Warning: failed(phase),
			})
		}
		status.Status, status.Message = run.Status.Phase, run.Status.Message
	}
}

// runBackground keeps the background run going, and reports whether the steps may go on: not before it has started.
func (a *analyses) runBackground() bool {
	record, analysis := a.backgroundRecord(), a.spec.Strategy.Canary.Analysis
	if analysis == nil || a.promoted() || a.status.Abort || a.status.PromoteFull ||
		a.steps.current() != nil && a.steps.index() < int(ptr.Deref(analysis.StartingStep, 0)) {
		*record.status = nil
		return true
	}
	return a.run(record, &analysis.RolloutAnalysis) || *record.status != nil && (*record.status).Status != ""
}

// run starts or follows the run of one role, acts on a bad verdict, and reports whether it has succeeded.
func (a *analyses) run(record runRecord, analysis *v1alpha1.RolloutAnalysis) bool {
	if analysis == nil || len(analysis.Templates) == 0 {
		*record.status = nil
		return true
	}
	base := a.children.name(record.suffix)
	status := *record.status
	if status != nil && (status.Name != base && !strings.HasPrefix(status.Name, base+".") || slices.Contains(a.children.taken, status.Name) ||
		status.Status == v1alpha1.AnalysisPhaseInconclusive && a.pauses.resumed) {
		status, *record.status = nil, nil
	}
	if status == nil {
		if a.held() {
			return false
		}
		status = &v1alpha1.RolloutAnalysisRunStatus{Name: freeName(a.runs, a.children.taken, base, ".")}
		*record.status = status
	}

	switch {
	case failed(status.Status):
		a.abortFor(record)
	case status.Status == v1alpha1.AnalysisPhaseInconclusive:
		a.pauses.add(v1alpha1.PauseReasonInconclusiveAnalysis)
	case !status.Status.Completed() && named(a.runs, status.Name) == nil:
		a.create(status.Name, record, analysis)
	}
	return status.Status == v1alpha1.AnalysisPhaseSuccessful
}

func (a *analyses) abortFor(record runRecord) {
	a.abort(strings.TrimSuffix(record.title+" analysis phase error/failed: "+(*record.status).Message, ": "))
}

func (a *analyses) create(name string, record runRecord, analysis *v1alpha1.RolloutAnalysis) {
	run := &v1alpha1.AnalysisRun{ObjectMeta: revision.Child(a.rollout, name, map[string]string{})}
	if extra := analysis.AnalysisRunMetadata; extra != nil {
		maps.Copy(run.Labels, extra.Labels)
		maps.Copy(run.Annotations, extra.Annotations)
	}
	maps.Copy(run.Labels, a.spec.Selector.MatchLabels)
	run.Labels[v1alpha1.LabelRolloutType] = record.role
	if record.role == v1alpha1.RolloutTypeStep {
		run.Labels[v1alpha1.LabelStepIndex] = strconv.Itoa(a.steps.index())
	}
	a.runs = append(slices.Clip(a.runs), run)
	action := plan.Action{Reason: "the release has reached its " + strings.ToLower(record.title) + " analysis", WarnAs: "AnalysisRunCreateError"}
	a.children.create(run, action, func(ro *v1alpha1.Rollout) error {
		args, err := analysisrun.RolloutArgs(ro, analysis.Args, ro.Status.StableRS, ro.Status.CurrentPodHash)
		if err != nil {
			return err
		}
		run.Spec, err = a.templates.Spec(ro.Namespace, analysisrun.Request{
			Templates: analysis.Templates, Args: args, DryRun: analysis.DryRun, MeasurementRetention: analysis.MeasurementRetention,
		})
		for i, rule := range run.Spec.MeasurementRetention {
			if rule.Limit == 1 && record.role == v1alpha1.RolloutTypeBackground {
				run.Spec.MeasurementRetention[i].Limit = 2 // it takes two to show the gap between them
			}
		}
		return err
	})
}

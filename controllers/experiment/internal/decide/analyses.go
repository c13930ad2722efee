package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// Unstarted returns the analyses that have yet to get their runs.
func Unstarted(experiment *v1alpha1.Experiment, runs []*v1alpha1.AnalysisRun) []v1alpha1.ExperimentAnalysisTemplateRef {
	return slices.DeleteFunc(slices.Clone(experiment.Spec.Analyses), func(analysis v1alpha1.ExperimentAnalysisTemplateRef) bool {
		record := recordOf(&experiment.Status, analysis.Name)
		return experiment.Status.Phase.Completed() || record != nil && (started(record) || named[*v1alpha1.AnalysisRun](runs, record.AnalysisRun) != nil)
	})
}

// Request asks for an analysis's run. Values that are not known yet have stand-ins, so that it can be checked in advance.
func Request(experiment *v1alpha1.Experiment, sets []*appsv1.ReplicaSet, analysis v1alpha1.ExperimentAnalysisTemplateRef) (analysisrun.Request, error) {
	available := ptr.Deref(experiment.Status.AvailableAt, experiment.CreationTimestamp).UTC()
	values := analysisrun.Values{"experiment.availableAt": available.Format(time.RFC3339)}
	if duration, err := experiment.Spec.Duration.Duration(); err == nil {
		values["experiment.finishedAt"] = available.Add(duration).Format(time.RFC3339)
	}
	p := &pass{Observed: Observed{Experiment: experiment, ReplicaSets: sets}, spec: &experiment.Spec}
	p.claimSets(true)
	for _, template := range experiment.Spec.Templates {
		name, hash := "pending", "pending"
		if rs := p.sets[template.Name]; rs != nil {
			name, hash = rs.Name, rs.Labels[v1alpha1.LabelPodTemplateHash]
		}
		values["templates."+template.Name+".replicaset.name"], values["templates."+template.Name+".podTemplateHash"] = name, hash
	}

	request := analysisrun.Request{
		Templates: []v1alpha1.AnalysisTemplateRef{{TemplateName: analysis.TemplateName, ClusterScope: analysis.ClusterScope}},
		DryRun:    experiment.Spec.DryRun, MeasurementRetention: experiment.Spec.MeasurementRetention,
		MustEnd: analysis.RequiredForCompletion,
	}
	for _, arg := range analysis.Args {
		if arg.Value != nil {
			value, err := values.Expand(*arg.Value)
			if err != nil {
				return request, err
			}
			arg.Value = &value
		}
		request.Args = append(request.Args, arg)
	}
	return request, nil
}

func recordOf(status *v1alpha1.ExperimentStatus, analysis string) *v1alpha1.ExperimentAnalysisRunStatus {
	if i := slices.IndexFunc(status.AnalysisRuns, func(r v1alpha1.ExperimentAnalysisRunStatus) bool { return r.Name == analysis }); i >= 0 {
		return &status.AnalysisRuns[i]
	}
	return nil
}

func (p *pass) record(analysis string) *v1alpha1.ExperimentAnalysisRunStatus {
	if recordOf(&p.Status, analysis) == nil {
		p.Status.AnalysisRuns = append(p.Status.AnalysisRuns, v1alpha1.ExperimentAnalysisRunStatus{Name: analysis})
	}
	return recordOf(&p.Status, analysis)
}

func started(record *v1alpha1.ExperimentAnalysisRunStatus) bool {
	return record.Phase != "" && record.Phase != v1alpha1.AnalysisPhasePending
}

func (p *pass) setAnalysis(record *v1alpha1.ExperimentAnalysisRunStatus, phase v1alpha1.AnalysisPhase, message string) {
	if record.Phase != phase {
		p.Events = append(p.Events, analysisrun.Event("AnalysisRun", phase, transition("AnalysisRun '"+record.Name+"'", record.Phase, phase, message)))
	}
	record.Phase, record.Message = phase, message
}

func (p *pass) mirrorRuns() {
	for i := range p.Status.AnalysisRuns {
		record := &p.Status.AnalysisRuns[i]
		switch run := named[*v1alpha1.AnalysisRun](p.Runs, record.AnalysisRun); {
		case record.Phase.Completed():
		case run != nil:
			p.setAnalysis(record, cmp.Or(run.Status.Phase, v1alpha1.AnalysisPhasePending), run.Status.Message)
		case started(record) && !p.Status.Phase.Completed():
			p.setAnalysis(record, v1alpha1.AnalysisPhaseError, fmt.Sprintf("AnalysisRun %s was deleted before its verdict", record.AnalysisRun))
		}
	}
}

func (p *pass) checkAnalyses() {
	for _, analysis := range Unstarted(p.Experiment, p.Runs) {
		if fault := p.Faults[Part{Analysis: analysis.Name}]; fault != "" {
			p.setAnalysis(p.record(analysis.Name), v1alpha1.AnalysisPhaseError, fmt.Sprintf("analysis '%s': %s", analysis.Name, fault))
		}
	}
}

// startRuns records a run's name before it creates the run, so that a recorded name is an attempt that happens once.
func (p *pass) startRuns() {
	for _, analysis := range Unstarted(p.Experiment, p.Runs) {
		record, base := p.record(analysis.Name), p.Experiment.Name+"-"+analysis.Name
		record.AnalysisRun = cmp.Or(record.AnalysisRun, base)
		for n := 1; cmp.Or(named[*v1alpha1.AnalysisRun](p.Runs, record.AnalysisRun), named[*v1alpha1.AnalysisRun](p.Namesakes, record.AnalysisRun)) != nil; n++ {
			record.AnalysisRun = fmt.Sprintf("%s.%d", base, n)
		}
		record.Phase = v1alpha1.AnalysisPhasePending

		run := &v1alpha1.AnalysisRun{ObjectMeta: p.child(record.AnalysisRun), Spec: p.Specs[analysis.Name]}
		run.Labels, run.Annotations = labels.Merge(p.spec.AnalysisRunMetadata.Labels, nil), labels.Merge(p.spec.AnalysisRunMetadata.Annotations, nil)
		delete(run.Labels, v1alpha1.LabelInstanceID)
		if id, ok := p.Experiment.Labels[v1alpha1.LabelInstanceID]; ok {
			metav1.SetMetaDataLabel(&run.ObjectMeta, v1alpha1.LabelInstanceID, id)
		}
		p.Late = append(p.Late, Step{To: run, Part: Part{Analysis: analysis.Name}})
	}
}

func (p *pass) requiredAnalyses() (required, succeeded int) {
	for _, analysis := range p.spec.Analyses {
		if analysis.RequiredForCompletion {
			required++
			if record := recordOf(&p.Status, analysis.Name); record != nil && record.Phase == v1alpha1.AnalysisPhaseSuccessful {
				succeeded++
			}
		}
	}
	return required, succeeded
}

// missingEvidence says why an Experiment that gates a release may not succeed yet, if there is a reason.
func (p *pass) missingEvidence() string {
	if !p.gates() {
		return ""
	}
	if p.Status.AvailableAt == nil {
		return "its pods had not become available"
	}
	for _, analysis := range p.spec.Analyses {
		record := ptr.Deref(recordOf(&p.Status, analysis.Name), v1alpha1.ExperimentAnalysisRunStatus{})
		run := named[*v1alpha1.AnalysisRun](p.Runs, record.AnalysisRun)
		if record.Phase != v1alpha1.AnalysisPhaseSuccessful && (run == nil || analysisrun.Unproven(run)) {
			return fmt.Sprintf("analysis '%s' had no successful measurement", analysis.Name)
		}
	}
	return ""
}

// retireRuns also stops those that a retry has taken out of the status.
func (p *pass) retireRuns() {
	for _, run := range p.Runs {
		recorded := slices.ContainsFunc(p.Status.AnalysisRuns, func(r v1alpha1.ExperimentAnalysisRunStatus) bool { return r.AnalysisRun == run.Name })
		if (p.Status.Phase.Completed() || !recorded) && !run.Spec.Terminate && !run.Status.Phase.Completed() && run.DeletionTimestamp == nil {
			stopped := run.DeepCopy()
			stopped.Spec.Terminate = true
			p.Late = append(p.Late, Step{From: run, To: stopped, Event: events.Event{Reason: "AnalysisRunTerminating", Message: "Terminating " + run.Name}})
		}
	}
}

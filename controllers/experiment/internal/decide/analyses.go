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
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// analyses starts, follows and terminates the Experiment's AnalysisRuns.
type analyses struct{ *decision }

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
	claimed := claimReplicaSets(&decision{Observed: Observed{Experiment: experiment, ReplicaSets: sets}, spec: &experiment.Spec}, true)
	for _, template := range experiment.Spec.Templates {
		name, hash := "pending", "pending"
		if rs := claimed.sets[template.Name]; rs != nil {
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

func (a analyses) record(analysis string) *v1alpha1.ExperimentAnalysisRunStatus {
	if recordOf(a.Status, analysis) == nil {
		a.Status.AnalysisRuns = append(a.Status.AnalysisRuns, v1alpha1.ExperimentAnalysisRunStatus{Name: analysis})
	}
	return recordOf(a.Status, analysis)
}

func started(record *v1alpha1.ExperimentAnalysisRunStatus) bool {
	return record.Phase != "" && record.Phase != v1alpha1.AnalysisPhasePending
}

func (a analyses) setAnalysis(record *v1alpha1.ExperimentAnalysisRunStatus, phase v1alpha1.AnalysisPhase, message string) {
	if record.Phase != phase {
		a.events = append(a.events, analysisrun.Event("AnalysisRun", phase, transition("AnalysisRun '"+record.Name+"'", record.Phase, phase, message)))
	}
	record.Phase, record.Message = phase, message
}

func (a analyses) mirror() {
	for i := range a.Status.AnalysisRuns {
		record := &a.Status.AnalysisRuns[i]
		switch run := named[*v1alpha1.AnalysisRun](a.Runs, record.AnalysisRun); {
		case record.Phase.Completed():
		case run != nil:
			a.setAnalysis(record, cmp.Or(run.Status.Phase, v1alpha1.AnalysisPhasePending), run.Status.Message)
		case started(record) && !a.Status.Phase.Completed():
			a.setAnalysis(record, v1alpha1.AnalysisPhaseError, fmt.Sprintf("AnalysisRun %s was deleted before its verdict", record.AnalysisRun))
		}
	}
}

func (a analyses) check() {
	for _, analysis := range Unstarted(a.Experiment, a.Runs) {
		if fault := a.Faults[Part{Analysis: analysis.Name}]; fault != "" {
			a.setAnalysis(a.record(analysis.Name), v1alpha1.AnalysisPhaseError, fmt.Sprintf("analysis '%s': %s", analysis.Name, fault))
		}
	}
}

// start records a run's name before it creates the run, so that a recorded name is an attempt that happens once.
func (a analyses) start() {
	// A run's arguments can hold the time of availability, so it is built once that is stored.
	if a.Status.Phase.Completed() || a.Experiment.Status.AvailableAt == nil {
		return
	}
	for _, analysis := range Unstarted(a.Experiment, a.Runs) {
		record, base := a.record(analysis.Name), a.Experiment.Name+"-"+analysis.Name
		record.AnalysisRun = cmp.Or(record.AnalysisRun, base)
		for n := 1; cmp.Or(named[*v1alpha1.AnalysisRun](a.Runs, record.AnalysisRun), named[*v1alpha1.AnalysisRun](a.Namesakes, record.AnalysisRun)) != nil; n++ {
			record.AnalysisRun = fmt.Sprintf("%s.%d", base, n)
		}
		record.Phase = v1alpha1.AnalysisPhasePending

		run := &v1alpha1.AnalysisRun{ObjectMeta: a.child(record.AnalysisRun), Spec: a.Specs[analysis.Name]}
		run.Labels, run.Annotations = labels.Merge(a.spec.AnalysisRunMetadata.Labels, nil), labels.Merge(a.spec.AnalysisRunMetadata.Annotations, nil)
		delete(run.Labels, v1alpha1.LabelInstanceID)
		if id, ok := a.Experiment.Labels[v1alpha1.LabelInstanceID]; ok {
			metav1.SetMetaDataLabel(&run.ObjectMeta, v1alpha1.LabelInstanceID, id)
		}
		create := creation(run, fmt.Sprintf("the pods are available, and analysis %q has no run", analysis.Name))
		create.BeforeStatus = false
		a.Add(create)
	}
}

// terminate also stops those that a retry has taken out of the status.
func (a analyses) terminate() {
	for _, run := range a.Runs {
		recorded := slices.ContainsFunc(a.Status.AnalysisRuns, func(r v1alpha1.ExperimentAnalysisRunStatus) bool { return r.AnalysisRun == run.Name })
		if (a.Status.Phase.Completed() || !recorded) && !run.Spec.Terminate && !run.Status.Phase.Completed() && run.DeletionTimestamp == nil {
			stopped := run.DeepCopy()
			stopped.Spec.Terminate = true
			a.Add(plan.Action{
				Change: plan.Patch{From: run, To: stopped}, Reason: "it is to terminate, as the Experiment has ended or no longer refers to it",
				Event: plan.Event{Reason: "AnalysisRunTerminating", Message: "Terminating " + run.Name},
			})
		}
	}
}

package decide

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	defaultRevisionHistory = 10
	defaultRunHistory      = 5
)

// A run is an AnalysisRun or an Experiment.
type run struct {
	client.Object
	phase       v1alpha1.AnalysisPhase
	terminating bool
	// recorded says that the status names it.
	recorded bool
}

// trimHistory stops the runs and Experiments that no longer matter, and deletes the children beyond the history limits.
func trimHistory(r *release, analyses *analyses, all []*v1alpha1.Experiment) {
	old, limit := r.old(), int(ptr.Deref(r.spec.RevisionHistoryLimit, defaultRevisionHistory))
	if r.fault != nil || r.stable == nil {
		limit = len(old) // any of them may be the way out
	}
	for _, s := range old[:max(len(old)-limit, 0)] {
		if s.fresh() && s.size()+s.sizeBefore()+s.Status.Replicas == 0 {
			r.plan.After(plan.Delete{Object: s.observed}, "it is beyond revisionHistoryLimit")
		}
	}

	var runs, experiments []run
	for _, a := range analyses.runs {
		recorded := slices.ContainsFunc(analyses.records(), func(r runRecord) bool { return *r.status != nil && (*r.status).Name == a.Name })
		if a.UID != "" {
			runs = append(runs, run{a, a.Status.Phase, a.Spec.Terminate, recorded})
		}
	}
	for _, e := range all {
		experiments = append(experiments, run{e, e.Status.Phase, e.Spec.Terminate, e.Name == r.status.Canary.CurrentExperiment})
	}
	trimRuns(r, runs)
	trimRuns(r, experiments)
}

func trimRuns(r *release, runs []run) {
	limits := ptr.Deref(r.spec.Analysis, v1alpha1.AnalysisRunStrategy{})
	room := map[bool]int32{
		true:  ptr.Deref(limits.SuccessfulRunHistoryLimit, defaultRunHistory),
		false: ptr.Deref(limits.UnsuccessfulRunHistoryLimit, defaultRunHistory),
	}
	over := r.promoted() || r.status.Abort || r.status.PromoteFull
	slices.SortFunc(runs, func(a, b run) int {
		return cmp.Or(b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time), cmp.Compare(b.GetName(), a.GetName()))
	})
	for _, run := range runs {
		successful := run.phase == v1alpha1.AnalysisPhaseSuccessful
		switch {
		case run.GetDeletionTimestamp() != nil:
		case !run.phase.Completed():
			if !run.terminating && (over || !run.recorded) {
				r.plan.After(Terminate{Object: run.Object}, "the release no longer waits for its verdict")
			}
		case run.recorded || r.fault != nil:
		case room[successful] <= 0:
			r.plan.After(plan.Delete{Object: run.Object}, "it is beyond the history limit of spec.analysis")
		case r.sets.find(run.GetLabels()[v1alpha1.LabelPodTemplateHash]) == nil:
			r.plan.After(plan.Delete{Object: run.Object}, "the ReplicaSet of its revision is gone")
		default:
			room[successful]--
		}
	}
}

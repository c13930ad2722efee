package decide

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const (
	defaultRevisionHistory = 10
	defaultRunHistory      = 5
)

// trial is an AnalysisRun or an Experiment.
type trial struct {
	client.Object
	phase       v1alpha1.AnalysisPhase
	terminating bool
	// recorded says that the status names it.
	recorded bool
}

// retireChildren stops the runs and Experiments that no longer matter, and trims the history.
func (p *pass) retireChildren() {
	old, limit := p.old(), int(ptr.Deref(p.spec.RevisionHistoryLimit, defaultRevisionHistory))
	if p.Fault != nil || p.stable == nil {
		limit = len(old) // any of them may be the way out
	}
	for _, s := range old[:max(len(old)-limit, 0)] {
		if s.fresh() && s.size()+s.sizeBefore()+s.Status.Replicas == 0 {
			p.doQuietly(Delete{Object: s.was})
		}
	}

	var runs, experiments []trial
	for _, run := range p.Runs {
		recorded := slices.ContainsFunc(p.runRecords(), func(r runRecord) bool { return *r.status != nil && (*r.status).Name == run.Name })
		if run.UID != "" {
			runs = append(runs, trial{run, run.Status.Phase, run.Spec.Terminate, recorded})
		}
	}
	for _, e := range p.Experiments {
		experiments = append(experiments, trial{e, e.Status.Phase, e.Spec.Terminate, e.Name == p.Status.Canary.CurrentExperiment})
	}
	p.retireTrials(runs)
	p.retireTrials(experiments)
}

func (p *pass) retireTrials(trials []trial) {
	limits := ptr.Deref(p.spec.Analysis, v1alpha1.AnalysisRunStrategy{})
	room := map[bool]int32{
		true:  ptr.Deref(limits.SuccessfulRunHistoryLimit, defaultRunHistory),
		false: ptr.Deref(limits.UnsuccessfulRunHistoryLimit, defaultRunHistory),
	}
	over := p.promoted() || p.Status.Abort || p.Status.PromoteFull
	slices.SortFunc(trials, func(a, b trial) int {
		return cmp.Or(b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time), cmp.Compare(b.GetName(), a.GetName()))
	})
	for _, t := range trials {
		successful := t.phase == v1alpha1.AnalysisPhaseSuccessful
		switch {
		case t.GetDeletionTimestamp() != nil:
		case !t.phase.Completed():
			if !t.terminating && (over || !t.recorded) {
				p.doQuietly(Terminate{Object: t.Object})
			}
		case t.recorded || p.Fault != nil:
		case room[successful] <= 0 || p.find(t.GetLabels()[v1alpha1.LabelPodTemplateHash]) == nil:
			p.doQuietly(Delete{Object: t.Object})
		default:
			room[successful]--
		}
	}
}

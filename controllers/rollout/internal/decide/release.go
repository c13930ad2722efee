package decide

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// A release is a Rollout as the steps of one decision have left it so far.
type release struct {
	rollout *v1alpha1.Rollout
	spec    *v1alpha1.RolloutSpec
	// stored is the status that the decision starts from, and status the one that it plans.
	stored, status *v1alpha1.RolloutStatus
	// replicas is negative while a halted Rollout does not say.
	replicas int32
	fault    *Fault
	plan     *draft

	sets replicaSets
	// stable is current once that is promoted.
	current, stable *replicaSet
	selected        selectors

	steps    steps
	pauses   pauses
	duration duration
	weights  weights

	// started says that the release begins with this decision.
	started bool
	// rescalePending leaves a change of replicas for a later decision to notice.
	rescalePending           bool
	abortCause, promoteCause string
}

func newRelease(o Observed, now time.Time) *release {
	ro := o.Rollout
	r := &release{
		rollout: ro, spec: &ro.Spec, stored: &ro.Status, replicas: ptr.Deref(ro.Spec.Replicas, -1), fault: o.Fault,
		plan: &draft{now: now}, selected: selectorsOf(o.Services),
	}
	r.sets, r.current = loadReplicaSets(o)
	restoreStatus(r, o.Hashes)

	r.plan.Status = &Status{RolloutStatus: *r.stored.DeepCopy()}
	r.status = &r.plan.Status.RolloutStatus
	r.steps, r.pauses, r.duration = steps{status: r.status}, pauses{status: r.status, plan: r.plan}, duration{r.status, r.plan}
	r.weights = weights{r}
	if canary := r.spec.Strategy.Canary; canary != nil {
		r.steps.all = canary.Steps
	}
	return r
}

func (r *release) promoted() bool { return r.stable == r.current }

func (r *release) paused() bool { return r.spec.Paused || len(r.status.PauseConditions) > 0 }

// held reports whether a person has to act before the release may move. An abort overrides it.
func (r *release) held() bool {
	return !r.status.Abort && (r.spec.Paused || r.fault != nil && !r.promoted() ||
		r.pauses.find(v1alpha1.PauseReasonInconclusiveAnalysis) != nil || r.pauses.find(v1alpha1.PauseReasonInconclusiveExperiment) != nil)
}

// frozen reports a fault that the status does not show.
func (r *release) frozen() bool { return r.fault != nil && r.fault.Type == "" }

// valid reports that the strategy being followed is the spec's own.
func (r *release) valid() bool { return r.fault == nil || r.fault.Reason == reasonStableMissing }

func (r *release) rollingBack() bool {
	return r.stable != nil && (r.promoted() || compareAge(r.current, r.stable) < 0)
}

// old returns the ReplicaSets that are neither current nor stable, oldest first.
func (r *release) old() replicaSets {
	return slices.DeleteFunc(slices.Clone(r.sets), func(s *replicaSet) bool { return s == r.current || s == r.stable })
}

// losesTraffic reports whether a revision is to lose its traffic by an abort, even one from before the template changed.
func (r *release) losesTraffic(s *replicaSet) bool {
	return s != r.stable && (r.status.Abort || s != r.current && s.aborted())
}

func (r *release) half() int32 { return (r.replicas + 1) / 2 }

// stableTakesAll reports whether the stable pods, however stretched, are better than aborted ones.
func (r *release) stableTakesAll() bool {
	return r.replicas == 0 || r.stable.fresh() && min(r.stable.available, r.stable.sizeBefore()) >= r.half()
}

// limits resolves maxSurge and maxUnavailable.
func (r *release) limits() (surge, unavailable int32) {
	resolve := func(value *intstr.IntOrString, roundUp bool) int32 {
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, intstr.FromString("25%")), int(r.replicas), roundUp) // validated
		return int32(n)
	}
	canary := r.spec.Strategy.Canary
	if canary == nil {
		return 0, resolve(r.spec.Strategy.BlueGreen.MaxUnavailable, false)
	}
	surge, unavailable = resolve(canary.MaxSurge, true), resolve(canary.MaxUnavailable, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, min(unavailable, r.replicas)
}

// rescaled reports whether replicas has changed since the ReplicaSets were last sized.
func (r *release) rescaled() bool {
	if r.stable.observed == nil && r.stable.hash == r.stored.StableRS {
		return true // it was deleted
	}
	return slices.ContainsFunc(replicaSets{r.stable, r.current}, func(s *replicaSet) bool {
		seen, ok := s.Annotations[v1alpha1.AnnotationDesiredReplicas]
		return ok && (s == r.stable || s.size() > 0) && number(seen) != int64(r.replicas)
	})
}

// rewind forgets all progress of the current release.
func (r *release) rewind() {
	r.moveTo(0)
	r.status.BlueGreen.PrePromotionAnalysisRunStatus, r.status.BlueGreen.PostPromotionAnalysisRunStatus = nil, nil
}

// moveTo goes to a step, and leaves behind the pauses and the canary's runs.
func (r *release) moveTo(step int) {
	r.steps.setIndex(step)
	r.steps.leave()
	r.pauses.clear()
	r.status.PromoteFull = false
	r.status.BlueGreen.ScaleUpPreviewCheckPoint = false
	r.status.Canary.CurrentBackgroundAnalysisRunStatus = nil
}

// abort gives up the current release. A blue-green Rollout goes on showing the runs that led to it.
func (r *release) abort(cause string) {
	r.moveTo(0)
	r.status.Abort, r.status.AbortedAt, r.abortCause = true, new(r.plan.stamp()), cause
	r.duration.stop(v1alpha1.CompletionStatusAborted)
}

// promote makes the current revision the stable one.
func (r *release) promote(cause string) {
	if r.status.PromoteFull {
		cause = "Full promotion requested"
		if r.rollingBack() {
			cause = "Fast rollback"
		}
		r.duration.expectEnd(v1alpha1.CompletionStatusFastPromoted)
	}
	if canary := r.spec.Strategy.Canary; canary != nil && canary.PingPong != nil {
		r.status.Canary.StablePingPong = v1alpha1.PPPing
		if r.stored.StableRS == "" {
			r.status.Canary.StablePingPong = pingPongSelecting(r, r.current.hash)
		} else if r.stored.Canary.StablePingPong == v1alpha1.PPPing {
			r.status.Canary.StablePingPong = v1alpha1.PPPong
		}
	}
	r.stable, r.status.StableRS, r.promoteCause = r.current, r.current.hash, cause
	r.moveTo(len(r.steps.all))
}

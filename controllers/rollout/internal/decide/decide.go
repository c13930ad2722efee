package decide

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// pass is one decision in the making.
type pass struct {
	Observed
	Plan
	now      time.Time
	spec     *v1alpha1.RolloutSpec
	was      *v1alpha1.RolloutStatus
	replicas int32

	// sets has every ReplicaSet, oldest first. stable is current once that is promoted.
	sets            []*set
	current, stable *set
	// selected has the revision that each Service selects, as of the steps so far.
	selected map[string]string
	routed   *Route

	began, resumed bool
	// advanced says that the release has got further than it ever was.
	advanced bool
	// measuredUntil is how far the background analysis has watched a timed pause. Zero sets no limit.
	measuredUntil time.Time
	// rescalePending leaves a change of replicas for a later pass to notice.
	rescalePending           bool
	abortCause, promoteCause string
}

// Decide plans the next move of a Rollout.
func Decide(observed Observed, now time.Time) Plan {
	ro := observed.Rollout
	p := &pass{Observed: observed, now: now, spec: &ro.Spec, was: &ro.Status, replicas: ptr.Deref(ro.Spec.Replicas, -1)}
	p.load()
	p.restoreStatus()
	p.Status = *p.was.DeepCopy()
	if p.Fault == nil && p.abortOvertaken() {
		p.Fault = Frozen()
	}
	if p.Fault == nil {
		p.Fault = p.stableMissing()
	}
	if p.Fault == nil {
		p.begin()
	} else if !p.beginHalted() {
		if !p.frozen() {
			p.reportFault()
		}
		if p.Status.Abort {
			p.retireChildren()
		}
		return p.Plan
	}
	p.obey()
	p.mirrorRuns()
	p.recountPods()
	if p.Fault != nil || p.stable == nil {
		p.abortOnFailure()
	}
	switch {
	case p.stable == nil:
		p.serveWithoutStable()
	case p.spec.Strategy.Canary != nil:
		p.canary()
	default:
		p.blueGreen()
	}
	p.restart()
	p.dressPods()
	p.trackProgress()
	p.markSets()
	p.writeSets()
	p.conclude()
	p.retireChildren()
	p.scaleWorkload()
	p.recordRelease()
	return p.Plan
}

// begin finds or makes the current revision, and starts a release if the template or the steps have changed.
func (p *pass) begin() {
	if p.was.ObservedGeneration == "" {
		p.tell(v1alpha1.ReasonAddedToInformer, "Rollout resource added to informer: %s/%s", p.Rollout.Namespace, p.Rollout.Name)
	}
	if p.current == nil {
		p.current = newSet(revision.NewReplicaSet(p.Rollout, p.Hashes.Label))
		p.current.was = nil
		p.sets = append(p.sets, p.current)
	}
	p.stable = p.find(p.was.StableRS)
	p.claimCurrent()

	updated := p.current.hash != p.was.CurrentPodHash
	p.Status.CurrentPodHash = p.current.hash
	if updated {
		p.tell(v1alpha1.ReasonRolloutUpdated, "Rollout updated to revision %d", p.current.revision())
	}
	if p.current.was == nil {
		p.do(CreateReplicaSet{ReplicaSet: p.current.ReplicaSet}, v1alpha1.ReasonNewReplicaSetCreated,
			"Created ReplicaSet %s (revision %d)", p.current.Name, p.current.revision())
	}
	p.annotate()
	if stepsChanged := p.restep(); updated || stepsChanged {
		p.startRelease(updated)
	}
	ordered := p.Status.PromoteFull && (!p.Status.Abort || p.Status.AbortedAt != nil)
	if p.stable == nil && (p.was.StableRS == "" || updated || ordered) {
		p.promote("Initial deploy")
	}
}

// restep records the hash of the steps and reports whether they have changed. A different hash of a spec that was
// already observed only means that another version computed it.
func (p *pass) restep() bool {
	p.Status.CurrentStepHash = ""
	if canary := p.spec.Strategy.Canary; canary != nil {
		p.Status.CurrentStepHash = revision.StepHash(canary.Steps)
	}
	return p.Status.CurrentStepHash != p.was.CurrentStepHash && !revision.Vouched(p.Rollout)
}

func (p *pass) startRelease(updated bool) {
	p.began = true
	p.rewind()
	if p.Status.Abort && !updated {
		return // other steps do not make an aborted revision any better
	}
	p.Status.Abort, p.Status.AbortedAt = false, nil
	// A restart that runs an extra pod goes on, since that pod may be serving.
	surging := sum(p.sets, func(s *set) int32 { return s.extraBefore }) > 0
	if updated && !surging && p.current.sizeBefore() == 0 && restartDue(p.Rollout, p.now) {
		p.Status.RestartedAt = p.spec.RestartAt // the release replaces the pods anyway
	}
	if p.promoted() && !updated {
		return
	}
	if !p.promoted() && (p.stable != nil || p.spec.Strategy.Canary != nil) {
		p.tell(v1alpha1.ReasonRolloutNotCompleted, "Rollout not completed, started update to revision %d (%s)",
			p.current.revision(), p.current.hash)
	}
	p.repelStable()

	shortcut := p.shortcut()
	if shortcut != "" {
		p.Status.PromoteFull = true
		p.tell(v1alpha1.ReasonSkipSteps, "%s", shortcut)
	}
	p.startClock(p.rollingBack(), shortcut != "")
}

// rewind forgets all progress of the current release.
func (p *pass) rewind() {
	p.setIndex(0)
	p.unpauseAll()
	p.Status.PromoteFull = false
	p.Status.BlueGreen.ScaleUpPreviewCheckPoint = false
	p.Status.Canary.CurrentExperiment = ""
	for _, record := range p.runRecords() {
		*record.status = nil
	}
}

func (p *pass) rollingBack() bool {
	return p.stable != nil && (p.promoted() || compareAge(p.current, p.stable) < 0)
}

// shortcut says why a rollback may skip its steps, pauses and analyses, if it may. Only what has been stable may.
func (p *pass) shortcut() string {
	if !p.rollingBack() {
		return ""
	}
	between := int32(0)
	for _, s := range p.sets {
		if compareAge(p.current, s) < 0 && compareAge(s, p.stable) < 0 {
			between++
		}
	}
	deadline, waiting := p.current.deadline()
	switch {
	case p.promoted():
		return "Rollback to stable ReplicaSets"
	case p.current.promotion() == 0 || p.current.aborted():
	case p.spec.RollbackWindow != nil && between < p.spec.RollbackWindow.Revisions:
		return "Rollback within the rollback window"
	case p.spec.Strategy.BlueGreen != nil && waiting && deadline.After(p.now):
		return "Rollback to a ReplicaSet within its scale-down delay"
	}
	return ""
}

// obey takes up the commands that users leave in the status.
func (p *pass) obey() {
	status := &p.Status
	acknowledged := status.AbortedAt != nil
	switch {
	case p.promoted():
		status.Abort, status.AbortedAt = false, nil
		p.finishSteps()
	case status.Abort && !acknowledged:
		p.abort(p.abortCause)
	case status.PromoteFull:
		if acknowledged {
			p.startClock(false, false)
		}
		status.Abort, status.AbortedAt = false, nil
		p.setIndex(len(p.steps()))
		p.unpauseAll()
	case !status.Abort && acknowledged:
		status.AbortedAt = nil
		p.rewind()
		p.startClock(false, false)
	case status.Abort:
		p.setIndex(0)
		p.unpauseAll()
	case status.ControllerPause && len(status.PauseConditions) == 0 && !p.spec.Paused && p.Fault == nil && p.stable != nil:
		// While the release cannot move, the promotion is left standing, to be taken up later.
		p.resumed, status.ControllerPause = true, false
	}
}

// abort gives up the current release. A blue-green Rollout goes on showing the runs that led to it.
func (p *pass) abort(cause string) {
	runs := p.Status.BlueGreen
	p.rewind()
	p.Status.BlueGreen.PrePromotionAnalysisRunStatus = runs.PrePromotionAnalysisRunStatus
	p.Status.BlueGreen.PostPromotionAnalysisRunStatus = runs.PostPromotionAnalysisRunStatus
	p.Status.Abort, p.Status.AbortedAt, p.abortCause = true, ptr.To(p.stamp()), cause
	p.stopClock(v1alpha1.CompletionStatusAborted)
}

// promote makes the current revision the stable one.
func (p *pass) promote(cause string) {
	if p.Status.PromoteFull {
		cause = "Full promotion requested"
		if p.rollingBack() {
			cause = "Fast rollback"
		}
		p.expectEnd(v1alpha1.CompletionStatusFastPromoted)
	}
	if canary := p.spec.Strategy.Canary; canary != nil && canary.PingPong != nil {
		p.Status.Canary.StablePingPong = v1alpha1.PPPing
		if p.was.StableRS == "" {
			p.Status.Canary.StablePingPong = p.pingPongSelecting(p.current.hash)
		} else if p.was.Canary.StablePingPong == v1alpha1.PPPing {
			p.Status.Canary.StablePingPong = v1alpha1.PPPong
		}
	}
	p.stable, p.Status.StableRS, p.promoteCause = p.current, p.current.hash, cause
	p.finishSteps()
}

func (p *pass) finishSteps() {
	p.setIndex(len(p.steps()))
	p.unpauseAll()
	p.Status.PromoteFull = false
	p.Status.BlueGreen.ScaleUpPreviewCheckPoint = false
	p.leaveStep()
	p.Status.Canary.CurrentBackgroundAnalysisRunStatus = nil
}

func (p *pass) promoted() bool { return p.stable == p.current }

// held reports whether a person has to act before the release may move. An abort overrides it.
func (p *pass) held() bool {
	return !p.Status.Abort && (p.spec.Paused || p.Fault != nil && !p.promoted() ||
		p.pausedFor(v1alpha1.PauseReasonInconclusiveAnalysis) != nil || p.pausedFor(v1alpha1.PauseReasonInconclusiveExperiment) != nil)
}

// stamp is the time as the API stores it.
func (p *pass) stamp() metav1.Time { return metav1.NewTime(p.now.Truncate(time.Second)) }

// reached reports whether t has come, and has the Rollout looked at again then if it has not.
func (p *pass) reached(t time.Time) bool { return alarm.Reached(&p.Again, t, p.now) }

func (p *pass) tell(reason, format string, args ...any) { p.do(nil, reason, format, args...) }

func (p *pass) warn(reason, format string, args ...any) {
	p.tell(reason, format, args...)
	p.Steps[len(p.Steps)-1].Event.Warning = true
}

func (p *pass) do(action Action, reason, format string, args ...any) {
	p.Steps = append(p.Steps, Step{action, events.Event{Reason: reason, Message: fmt.Sprintf(format, args...)}})
}

func (p *pass) doQuietly(action Action) { p.Steps = append(p.Steps, Step{Action: action}) }

func seconds(n *int32, fallback int32) time.Duration {
	return time.Duration(ptr.Deref(n, fallback)) * time.Second
}

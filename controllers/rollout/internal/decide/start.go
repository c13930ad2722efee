package decide

import (
	"cmp"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// start finds the current and the stable revision, and begins a release when the template or the steps have changed.
type start struct {
	*release
	hashes revision.Hashes
}

// findRevisions reports whether there is any revision to look after.
func (st start) findRevisions() bool {
	if st.fault == nil && abortOvertaken(st.release) {
		st.fault = Frozen(nil)
	}
	if st.fault == nil {
		st.fault = stableMissing(st.release, st.hashes.Label)
	}
	if st.fault == nil {
		st.begin()
		return true
	}
	st.plan.Err, st.plan.Again = st.fault.err, st.fault.recheck
	return st.beginHalted()
}

// begin makes the current revision if there is none.
func (st start) begin() {
	if st.stored.ObservedGeneration == "" {
		st.plan.record(v1alpha1.ReasonAddedToInformer, "Rollout resource added to informer: %s/%s", st.rollout.Namespace, st.rollout.Name)
	}
	if st.current == nil {
		st.addCurrent()
	}
	st.stable = st.sets.find(st.stored.StableRS)
	st.updateCurrent()

	updated := st.current.hash != st.stored.CurrentPodHash
	st.status.CurrentPodHash = st.current.hash
	if updated {
		st.plan.record(v1alpha1.ReasonRolloutUpdated, "Rollout updated to revision %d", st.current.revision())
	}
	if st.current.observed == nil {
		st.createCurrent("no ReplicaSet runs the template",
			eventf(v1alpha1.ReasonNewReplicaSetCreated, "Created ReplicaSet %s (revision %d)", st.current.Name, st.current.revision()))
	}
	if stepsChanged := st.updateStepHash(); updated || stepsChanged {
		st.startRelease(updated)
	}
	ordered := st.status.PromoteFull && (!st.status.Abort || st.status.AbortedAt != nil)
	if st.stable == nil && (st.stored.StableRS == "" || updated || ordered) {
		st.promote("Initial deploy")
	}
}

// beginHalted takes the revisions from the status, and heeds the template only if it is the stable one.
func (st start) beginHalted() bool {
	st.stable = st.sets.find(st.stored.StableRS)
	if st.stable == nil && st.hashes.Label == st.stored.StableRS && st.fault.Type == v1alpha1.RolloutInvalidSpec && st.replicas >= 0 {
		st.addCurrent()
		st.stable = st.current
		st.updateCurrent()
		st.createCurrent("the stable revision's ReplicaSet is missing", plan.Event{})
	}
	if st.stable != nil && st.promoted() && st.stored.CurrentPodHash != st.stable.hash && !st.frozen() && !abortOvertaken(st.release) {
		st.status.CurrentPodHash = st.stable.hash
		st.startRelease(true)
	}
	if st.current = st.sets.find(st.status.CurrentPodHash); st.current == nil && st.stable != nil {
		// It has been deleted. This stand-in has no pods, and is not among the sets that are written.
		st.current = newReplicaSet(&appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelPodTemplateHash: st.status.CurrentPodHash}},
			Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32)},
		})
	}
	if st.current == nil || st.stored.StableRS == "" {
		return false
	}
	if st.replicas < 0 {
		sized := cmp.Or(st.stable, st.current)
		st.replicas = max(int32(number(sized.Annotations[v1alpha1.AnnotationDesiredReplicas])), sized.size())
	}
	return true
}

func (st start) addCurrent() {
	st.current = newReplicaSet(revision.NewReplicaSet(st.rollout, st.hashes.Label))
	st.current.observed = nil
	st.sets = append(st.sets, st.current)
}

// createCurrent plans the object that later steps go on editing, so it is created at the size that they give it.
func (st start) createCurrent(reason string, event plan.Event) {
	st.plan.Add(plan.Action{
		Change: plan.Create{Object: st.current.ReplicaSet, MustBeNew: true}, Reason: reason, Event: event, BeforeStatus: true, OnFailure: plan.Redecide,
	})
}

// updateCurrent gives the current ReplicaSet the highest revision, and what it takes from the Rollout.
func (st start) updateCurrent() {
	var highest int64
	for _, s := range st.sets {
		if s != st.current {
			highest = max(highest, s.revision())
		}
	}
	annotations := st.current.Annotations
	if had := st.current.revision(); had <= highest {
		if had > 0 {
			history := annotations[v1alpha1.AnnotationRevisionHistory] + "," + strconv.FormatInt(had, 10)
			annotations[v1alpha1.AnnotationRevisionHistory] = strings.TrimPrefix(history, ",")
		}
		annotations[v1alpha1.AnnotationRevision] = strconv.FormatInt(highest+1, 10)
	}
	for key, value := range st.rollout.Annotations {
		if inherited(key) {
			annotations[key] = value
		}
	}
	annotations[revision.AnnotationFingerprint] = st.hashes.Fingerprint
	if delete(annotations, rolloutspec.AnnotationWrittenTemplate); len(st.hashes.Template) <= maxRecord {
		annotations[rolloutspec.AnnotationWrittenTemplate] = st.hashes.Template
	}
	st.current.Spec.MinReadySeconds = st.spec.MinReadySeconds
}

// inherited reports whether an annotation of the Rollout is copied to its current ReplicaSet.
func inherited(key string) bool {
	return key != corev1.LastAppliedConfigAnnotation && key != "notified.notifications.argoproj.io" &&
		key != v1alpha1.AnnotationScaleDownDeadline &&
		!strings.HasPrefix(key, "rollout.argoproj.io/") && !strings.HasPrefix(key, "flotilla.dev/")
}

// updateStepHash records the hash of the steps and reports whether they have changed. A different hash of a spec that was
// already observed only means that another version computed it.
func (st start) updateStepHash() bool {
	st.status.CurrentStepHash = ""
	if canary := st.spec.Strategy.Canary; canary != nil {
		st.status.CurrentStepHash = revision.StepHash(canary.Steps)
	}
	return st.status.CurrentStepHash != st.stored.CurrentStepHash && !revision.Vouched(st.rollout)
}

func (st start) startRelease(updated bool) {
	st.started = true
	st.rewind()
	if st.status.Abort && !updated {
		return // other steps do not make an aborted revision any better
	}
	st.status.Abort, st.status.AbortedAt = false, nil
	// A restart that runs an extra pod goes on, since that pod may be serving.
	surging := st.sets.sum(func(s *replicaSet) int32 { return s.extraBefore }) > 0
	if updated && !surging && st.current.sizeBefore() == 0 && restartDue(st.rollout, st.plan.now) {
		st.status.RestartedAt = st.spec.RestartAt // the release replaces the pods anyway
	}
	if st.promoted() && !updated {
		return
	}
	if !st.promoted() && (st.stable != nil || st.spec.Strategy.Canary != nil) {
		st.plan.record(v1alpha1.ReasonRolloutNotCompleted, "Rollout not completed, started update to revision %d (%s)",
			st.current.revision(), st.current.hash)
	}
	st.setAntiAffinity()

	shortcut := st.reasonToSkipSteps()
	if shortcut != "" {
		st.status.PromoteFull = true
		st.plan.record(v1alpha1.ReasonSkipSteps, "%s", shortcut)
	}
	st.duration.start(st.rollingBack(), shortcut != "")
}

// reasonToSkipSteps says why a rollback may skip its steps, pauses and analyses, if it may. Only what has been stable may.
func (st start) reasonToSkipSteps() string {
	if !st.rollingBack() {
		return ""
	}
	between := int32(0)
	for _, s := range st.sets {
		if compareAge(st.current, s) < 0 && compareAge(s, st.stable) < 0 {
			between++
		}
	}
	deadline, waiting := st.current.deadline()
	switch {
	case st.promoted():
		return "Rollback to stable ReplicaSets"
	case st.current.promotion() == 0 || st.current.aborted():
	case st.spec.RollbackWindow != nil && between < st.spec.RollbackWindow.Revisions:
		return "Rollback within the rollback window"
	case st.spec.Strategy.BlueGreen != nil && waiting && deadline.After(st.plan.now):
		return "Rollback to a ReplicaSet within its scale-down delay"
	}
	return ""
}

func (st start) setAntiAffinity() {
	var rule *v1alpha1.AntiAffinity
	if strategy := st.spec.Strategy; strategy.Canary != nil {
		rule = strategy.Canary.AntiAffinity
	} else {
		rule = strategy.BlueGreen.AntiAffinity
	}
	if rule == nil || st.stable == nil || st.promoted() {
		return
	}
	if want := revision.AntiAffinity(st.rollout, rule, st.stable.hash); !equality.Semantic.DeepEqual(want, st.current.Spec.Template.Spec.Affinity) {
		st.current.Spec.Template.Spec.Affinity, st.current.templateChanged = want, true
	}
}

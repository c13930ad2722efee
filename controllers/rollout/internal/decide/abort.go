package decide

// An abort takes all traffic off a revision at once, unless fewer than half of the stable pods are available.

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// annotationMadeRoom holds, on an aborted ReplicaSet, how many stable pods had room when it last gave up pods for them.
const annotationMadeRoom = "flotilla.dev/made-room-at"

// abortOvertaken reports that the template has changed before an abort was carried out. The abort comes first, so that
// it is on record.
func abortOvertaken(r *release) bool {
	if !r.stored.Abort || r.stored.CurrentPodHash == r.stored.StableRS {
		return false
	}
	s := r.sets.find(r.stored.CurrentPodHash)
	return s != nil && s != r.current && !s.aborted()
}

// abortOnFailure acts on a bad verdict while the steps that would do so are not taken.
func abortOnFailure(r *release, analyses *analyses, experiments *experiments) {
	if r.promoted() || r.status.Abort || r.status.PromoteFull {
		return
	}
	for _, record := range analyses.records() {
		if status := *record.status; status != nil && failed(status.Status) {
			analyses.abortFor(record)
			return
		}
	}
	if e := named(experiments.all, r.status.Canary.CurrentExperiment); e != nil && failed(e.Status.Phase) {
		experiments.abortFor(e)
	}
}

// removeAbortedPods is the abort of a canary without a router, where pods are traffic.
func removeAbortedPods(r *release) {
	for _, s := range r.sets {
		switch {
		case s.size() == 0 || s == r.stable || s != r.current && !s.aborted() || !r.losesTraffic(s):
		case r.stableTakesAll():
			s.keep(0)
		default:
			makeRoom(r, s)
		}
	}
}

// scaleDownAborted empties the current ReplicaSet, which has lost its traffic, after a delay. A delay of 0 means never.
func scaleDownAborted(r *release, delay *int32) {
	if ptr.Deref(delay, 1) != 0 {
		scaleDownAfter(r, r.current, seconds(delay, defaultScaleDownDelay))
	}
	if !r.stableTakesAll() {
		makeRoom(r, r.current)
	}
}

// makeRoom shrinks an aborted ReplicaSet, by half at most, when a quota or full nodes keep the stable one under half.
// It does so again only if that has helped, so that stable pods which can run nowhere do not cost the service the rest.
func makeRoom(r *release, aborted *replicaSet) {
	if aborted.size() == 0 || !r.stable.fresh() {
		return
	}
	r.plan.Within(podRecheck)
	placed, blocked := r.stable.Status.Replicas, slices.ContainsFunc(r.stable.Status.Conditions, overQuota)
	for _, pod := range r.stable.pods {
		if slices.ContainsFunc(pod.Status.Conditions, unschedulable) {
			placed, blocked = placed-1, true
		}
	}
	before, tried := aborted.Annotations[annotationMadeRoom]
	if blocked && placed < r.half() && (!tried || int64(placed) > number(before)) {
		aborted.Annotations[annotationMadeRoom] = strconv.Itoa(int(placed))
		pods := min(aborted.size(), aborted.Status.Replicas)
		aborted.resize(max(pods-(r.half()-placed), pods/2))
	}
}

func overQuota(c appsv1.ReplicaSetCondition) bool {
	return c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue && strings.Contains(c.Message, "exceeded quota")
}

func unschedulable(c corev1.PodCondition) bool {
	return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
}

func abortMayLackRoom(ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) bool {
	var short, aborted bool
	for _, rs := range sets {
		if size := ptr.Deref(rs.Spec.Replicas, 1); rs.Labels[v1alpha1.LabelPodTemplateHash] == ro.Status.StableRS {
			short = rs.Status.AvailableReplicas < size && rs.Status.AvailableReplicas*2 < ptr.Deref(ro.Spec.Replicas, size)
		} else if size > 0 && (ro.Status.Abort || rs.Annotations[annotationAborted] != "") {
			aborted = true
		}
	}
	return short && aborted
}

package decide

// An abort takes all traffic off a revision at once, unless fewer than half of the stable pods are available.

import (
	"fmt"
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

// givenUp reports whether a revision is to lose its traffic by an abort, even one from before the template changed.
func (p *pass) givenUp(s *set) bool {
	return s != p.stable && (p.Status.Abort || s != p.current && s.aborted())
}

// abortOvertaken reports that the template has changed before an abort was carried out. The abort comes first, so that
// it is on record.
func (p *pass) abortOvertaken() bool {
	if !p.was.Abort || p.was.CurrentPodHash == p.was.StableRS {
		return false
	}
	s := p.find(p.was.CurrentPodHash)
	return s != nil && s != p.current && !s.aborted()
}

func (p *pass) half() int32 { return (p.replicas + 1) / 2 }

// stableTakesAll reports whether the stable pods, however stretched, are better than aborted ones.
func (p *pass) stableTakesAll() bool {
	return p.replicas == 0 || p.stable.fresh() && min(p.stable.available, p.stable.sizeBefore()) >= p.half()
}

// abortOnFailure acts on a bad verdict while the steps that would do so are not taken.
func (p *pass) abortOnFailure() {
	if p.promoted() || p.Status.Abort || p.Status.PromoteFull {
		return
	}
	for _, record := range p.runRecords() {
		if status := *record.status; status != nil && failed(status.Status) {
			p.abortFor(record)
			return
		}
	}
	if e := named(p.Experiments, p.Status.Canary.CurrentExperiment); e != nil && failed(e.Status.Phase) {
		p.abort(strings.TrimSuffix("Experiment analysis phase is error/failed: "+e.Status.Message, ": "))
	}
}

func (p *pass) abortFor(record runRecord) {
	p.abort(strings.TrimSuffix(record.title+" analysis phase error/failed: "+(*record.status).Message, ": "))
}

// removeAbortedPods is the abort of a canary without a router, where pods are traffic.
func (p *pass) removeAbortedPods() {
	for _, s := range p.sets {
		switch {
		case s.size() == 0 || s == p.stable || s != p.current && !s.aborted() || !p.givenUp(s):
		case p.stableTakesAll():
			s.keep(0)
		default:
			p.makeRoom(s)
		}
	}
}

// retireAborted empties the current ReplicaSet, which has lost its traffic, after a delay. A delay of 0 means never.
func (p *pass) retireAborted(delay *int32) {
	if ptr.Deref(delay, 1) != 0 {
		p.retire(p.current, seconds(delay, defaultScaleDownDelay))
	}
	if !p.stableTakesAll() {
		p.makeRoom(p.current)
	}
}

// makeRoom shrinks an aborted ReplicaSet, by half at most, when a quota or full nodes keep the stable one under half.
// It does so again only if that has helped, so that stable pods which can run nowhere do not cost the service the rest.
func (p *pass) makeRoom(aborted *set) {
	if aborted.size() == 0 || !p.stable.fresh() {
		return
	}
	p.reached(p.now.Add(podRecheck))
	placed, blocked := p.stable.Status.Replicas, slices.ContainsFunc(p.stable.Status.Conditions, overQuota)
	for _, pod := range p.podsOf(p.stable) {
		if slices.ContainsFunc(pod.Status.Conditions, unschedulable) {
			placed, blocked = placed-1, true
		}
	}
	before, tried := aborted.Annotations[annotationMadeRoom]
	if blocked && placed < p.half() && (!tried || int64(placed) > number(before)) {
		aborted.Annotations[annotationMadeRoom] = strconv.Itoa(int(placed))
		pods := min(aborted.size(), aborted.Status.Replicas)
		aborted.resize(max(pods-(p.half()-placed), pods/2))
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

// whyAbortWaits ends the status message of an aborted Rollout whose new pods still serve.
func (p *pass) whyAbortWaits() string {
	var serves bool
	switch canary := p.spec.Strategy.Canary; {
	case !p.Status.Abort:
		return ""
	case p.stable == nil:
		return fmt.Sprintf("; the ReplicaSet of the stable revision %s is missing", p.Status.StableRS)
	case canary == nil:
		serves = p.Status.BlueGreen.ActiveSelector != p.stable.hash && p.current.size() > 0
	case canary.TrafficRouting == nil:
		serves = p.current.size() > 0
	default:
		stableRole, _ := p.pingPong()
		unpinned := !p.selects(canary.StableService, p.stable) || !p.selects(stableRole, p.stable) || p.stableHash() == ""
		serves = p.weight() > 0 || unpinned && p.current.size() > 0
	}
	if !serves || p.stable.serving() >= p.half() {
		return ""
	}
	return fmt.Sprintf("; the aborted pods keep traffic until half of the stable pods are available (%d of %d are)", p.stable.serving(), p.replicas)
}

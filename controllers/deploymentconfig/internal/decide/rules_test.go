package decide

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// This file judges the model. It calls nothing of the controller's, and reads only what OpenShift's clients read.

const (
	phaseKey     = "openshift.io/deployment.phase"
	cancelledKey = "openshift.io/deployment.cancelled"
)

type strategy struct {
	recreate           bool
	surge, unavailable int32
	hooks              []string
}

// seen is a version at one moment.
type seen struct {
	name, image, phase  string
	number              int
	cancelled, settling bool
	size, pods, serving int32
}

func see(rc *corev1.ReplicationController) seen {
	number, _ := strconv.Atoi(strings.TrimPrefix(rc.Name, "web-"))
	return seen{
		name: rc.Name, number: number, image: imageOf(rc), phase: rc.Annotations[phaseKey],
		cancelled: rc.Annotations[cancelledKey] == "true", settling: rc.Status.ObservedGeneration < rc.Generation,
		size: *rc.Spec.Replicas, pods: rc.Status.Replicas, serving: min(rc.Status.AvailableReplicas, *rc.Spec.Replicas),
	}
}

func (v seen) ended() bool { return v.phase == "Complete" || v.phase == "Failed" }

// history is what has happened to a version in its current attempt.
type history struct {
	strategy
	// empty is set if the user wanted no pods as it began, and served once one of its pods was available.
	empty, served bool
	// outcomes has an entry for each hook's pod that was started.
	outcomes map[string]corev1.PodPhase
}

// rules knows what the user has asked for.
type rules struct {
	t failer

	image           string
	replicas        int32
	strategy        strategy
	paused, invalid bool
	// asked and deleted are causes for a version, besides a new image.
	asked, deleted, restoring bool

	newest, newestImage string
	versions            map[string]*history
	pendingHooks        []string
}

func (r *rules) begin(version string) {
	h := r.versions[version]
	h.served, h.outcomes = false, map[string]corev1.PodPhase{}
}

func (r *rules) launched(pod string) { r.pendingHooks = append(r.pendingHooks, pod) }

func (r *rules) historyOf(pod string) *history {
	version, _, _ := strings.Cut(pod, "-hook-")
	return r.versions[version]
}

func (r *rules) hookIs(pod string, phase corev1.PodPhase) {
	if outcomes := r.historyOf(pod).outcomes; outcomes[pod] != "" {
		outcomes[pod] = phase
	}
}

// check judges one reconcile, which is whole unless it may have been cut short.
func (r *rules) check(before, after []seen, whole bool) {
	for _, v := range after {
		was := seen{phase: "New"}
		if i := slices.IndexFunc(before, func(b seen) bool { return b.name == v.name }); i >= 0 {
			was = before[i]
		} else {
			r.checkCause(v)
		}
		r.checkEvidence(was, v)
		r.checkBounds(was, v, after)
		if whole && !r.restoring {
			r.checkAbort(was, v, before)
		}
	}
	for _, pod := range r.pendingHooks {
		r.require(r.historyOf(pod).outcomes[pod] == "", "R1: %s runs twice in one attempt", pod)
		r.historyOf(pod).outcomes[pod] = corev1.PodPending
	}
	r.pendingHooks = nil
	if !r.restoring {
		r.checkServing(before, after)
		if whole {
			r.checkScale(before, after)
		}
	}
}

func (r *rules) require(holds bool, format string, args ...any) {
	if r.t.Helper(); !holds {
		r.t.Fatalf(format, args...)
	}
}

func (r *rules) checkCause(v seen) {
	r.require(v.image != r.newestImage || r.asked || r.deleted, "R1: nothing asked for %+v", v)
	r.require(v.image == r.image && !r.paused && !r.invalid, "R1: %+v is not what the config says", v)
	r.require(r.versions[v.name] == nil || r.deleted, "R1: %s is made again", v.name)
	r.newest, r.newestImage, r.asked, r.deleted = v.name, v.image, false, false
	r.versions[v.name] = &history{strategy: r.strategy}
	r.begin(v.name)
}

func (r *rules) checkEvidence(was, v seen) {
	h := r.versions[v.name]
	h.served = h.served || was.serving > 0
	h.empty = h.empty || r.replicas == 0 && (was.phase == "New" || was.phase == "Pending")
	r.require(!was.ended() || v.phase == was.phase, "R1: %+v had ended as %s", v, was.phase)
	r.require(was.phase != "Failed" || v.size <= was.size, "R1: %+v has failed, and gets pods", v)
	if v.phase != "Complete" || was.phase == "Complete" {
		return
	}
	r.require(!was.cancelled, "R2: %+v was cancelled", v)
	r.require(h.served || h.empty, "R1: %+v never had a working pod", v)
	for _, hook := range h.hooks {
		r.require(h.outcomes[v.name+"-hook-"+hook] == corev1.PodSucceeded, "R1: %+v lacks its %s hook: %v", v, hook, h.outcomes)
	}
}

func lastGood(versions []seen) (seen, bool) {
	for _, v := range slices.Backward(versions) {
		if v.phase == "Complete" {
			return v, true
		}
	}
	return seen{}, false
}

// follows reports whether the size in the spec is the one to have.
func (r *rules) follows() bool { return r.replicas > 0 && !r.paused }

func (r *rules) checkBounds(was, v seen, all []seen) {
	old, ok := lastGood(all)
	if v.ended() || v.size <= was.size || !ok || !r.follows() {
		return
	}
	r.require(v.size <= r.replicas, "bounds: %+v is larger than %d", v, r.replicas)
	if s := r.versions[v.name].strategy; s.recreate {
		r.require(old.size == 0, "bounds: Recreate starts %+v beside %+v", v, old)
	} else {
		r.require(v.size+old.size <= r.replicas+s.surge, "bounds: %+v and %+v surge beyond %d+%d", v, old, r.replicas, s.surge)
	}
}

// checkAbort: a cancelled or failed version loses its pods, but for those that keep half of the service up.
func (r *rules) checkAbort(was, v seen, before []seen) {
	r.require(!was.cancelled || v.phase == "Failed", "R2: %+v goes on", v)
	if v.phase != "Failed" || v.size == 0 {
		return
	}
	r.require(!r.versions[v.name].recreate && v.size <= was.serving, "R2: %+v keeps pods that do not help", v)
	if good, _ := lastGood(before); r.follows() && !good.settling {
		r.require(2*(v.size+good.serving-1) < r.replicas, "R2: %+v keeps pods although %+v serves", v, good)
	}
}

// checkServing: unless a strategy says so, no step takes working pods away from a service that has few.
func (r *rules) checkServing(before, after []seen) {
	good, ok := lastGood(before)
	if now, _ := lastGood(after); !ok || now.name != good.name || !r.follows() {
		return
	}
	floor := r.replicas / 2
	var had, has int32
	for _, v := range after {
		if s := r.versions[v.name].strategy; v.number > good.number && s.recreate {
			return
		} else if v.number > good.number {
			floor = min(floor, r.replicas-s.unavailable)
		}
		has += v.serving
	}
	for _, v := range before {
		if v.number >= good.number {
			had += v.serving
		}
	}
	r.require(has >= min(had, floor), "R3: %d of %d pods serve: from %+v to %+v", has, r.replicas, before, after)
}

// checkScale: the last good version follows the autoscaler, whatever has failed, hangs or is invalid.
func (r *rules) checkScale(before, after []seen) {
	good, ok := lastGood(after)
	if !ok || r.replicas == 0 {
		return
	}
	latest := after[len(after)-1]
	h := r.versions[latest.name]
	preHookRuns := latest.phase == "Running" && h.outcomes[latest.name+"-hook-pre"] == corev1.PodRunning
	switch was, _ := lastGood(before); {
	case r.paused && latest.phase == "Failed":
		r.require(good.size >= r.replicas, "R2: %+v does not get its %d pods back", good, r.replicas)
	case !r.paused && (latest.ended() || preHookRuns && was.size > 0):
		r.require(good.size == r.replicas, "R3: %+v does not follow %d replicas", good, r.replicas)
	}
}

func (r *rules) checkAtRest(all []seen) {
	latest := all[len(all)-1]
	r.require(latest.image == r.image && latest.phase == "Complete" && latest.serving == r.replicas, "a good release does not get through: %+v", all)
	for _, v := range all[:len(all)-1] {
		r.require(v.ended() && v.size == 0, "R4: %+v is left behind", v)
	}
	r.require(len(all) <= 3, "R4: the history is longer than its limit: %+v", all)
}

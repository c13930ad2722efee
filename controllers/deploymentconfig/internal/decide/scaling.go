package decide

import (
	"fmt"
	"slices"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

// podPoll is how often Recreate looks for old pods. Their version's status stops counting them as soon as they terminate.
const podPoll = 500 * time.Millisecond

// roll trades old pods for new ones within the bounds.
func (r *rollout) roll() (bool, error) {
	if r.old == nil {
		return r.fill()
	}
	params := r.config.Spec.Strategy.RollingParams
	surge, unavailable := deployconfig.Bounds(params, r.desired)
	needed := r.desired - unavailable
	shrunk := min(size(r.old), max(0, needed-available(r.rc)))
	if r.oldServes() { // it grows with the config, and takes over from a version that was overtaken
		proven := min(size(r.rc), max(r.Available, r.rc.Status.AvailableReplicas))
		shrunk = max(shrunk, min(needed-proven, r.desired+surge-size(r.rc)))
	}
	stored := size(r.Versions[slices.Index(r.versions, r.old)]) // a shrink in this plan may never be written
	room := r.desired + surge - max(stored, size(r.old), shrunk, r.old.Status.Replicas)
	grown := min(r.desired, max(size(r.rc), room))
	if grown != size(r.rc) || shrunk != size(r.old) {
		if r.Acted && !r.Reached(r.Since.Add(seconds(params.UpdatePeriodSeconds)), r.now) {
			return false, nil
		}
		r.scale(grown)
		resize(r.old, shrunk)
		return false, r.timedOut() // the old version is written last, and may not be
	}
	// Whatever the bounds allow, a version without one working pod must not become the last good one.
	if size(r.old) == 0 && size(r.rc) == r.desired && available(r.rc) >= min(r.desired, max(needed, 1)) {
		return true, nil
	}
	return false, r.timedOut()
}

// scale resizes the new version. The timeout starts afresh only on progress, which neither an autoscaler nor pods that
// come and go can feign for ever.
func (r *rollout) scale(replicas int32) {
	ready := available(r.rc)
	if !r.Acted || ready > r.Available || ready >= size(r.rc) {
		r.Since = r.now.UTC()
	}
	r.Acted, r.Available = true, min(replicas, max(r.Available, ready))
	resize(r.rc, replicas)
}

// oldServes reports whether the last good version may be given pods. It may not if the user had stopped the service:
// old code must not start beside a migration.
func (r *rollout) oldServes() bool {
	if r.old == nil || r.config.Spec.Test {
		return false
	}
	return size(r.old) > 0 || rolls(r.config.Spec.Strategy) && slices.ContainsFunc(r.versions, func(rc *corev1.ReplicationController) bool {
		return rc != r.rc && size(rc) > 0
	})
}

// keepServing has the last good version follow the config's size until the new one gets pods.
func (r *rollout) keepServing() {
	if r.oldServes() && r.desired > 0 {
		resize(r.old, r.desired)
	}
}

func (r *rollout) retireOthers() {
	wanted, needed := []*corev1.ReplicationController{r.rc}, int32(0)
	if r.old != nil {
		wanted = append(wanted, r.old)
	}
	if strategy := r.config.Spec.Strategy; rolls(strategy) {
		_, unavailable := deployconfig.Bounds(strategy.RollingParams, r.desired)
		needed = r.desired - unavailable
	}
	r.scaleDownOthers(r.desired, needed, wanted...)
}

// stop ends the old pods. If they outlast the timeout it fails, as two versions must never run together.
func (r *rollout) stop() (bool, error) {
	if len(r.versions) == 1 {
		return true, nil
	}
	if r.old != nil && size(r.old) > 0 {
		resize(r.old, 0)
		r.recorded = false
	}
	switch {
	case !r.recorded:
		return false, nil
	case r.old != nil && r.old.Status.ObservedGeneration < r.old.Generation: // it may yet create a pod
	case !r.OldPodsGone:
		r.Within(podPoll)
	default:
		return true, nil
	}
	if r.Reached(r.Since.Add(r.timeout()), r.now) {
		return false, fmt.Errorf("timed out after %s, as pods of earlier versions have not ended", r.timeout())
	}
	return false, nil
}

// AwaitsOldPods names the version that cannot start while pods of any other run, or returns "". A version that may yet
// create a pod must be waited for first.
func AwaitsOldPods(versions []*corev1.ReplicationController) string {
	if len(versions) < 2 {
		return ""
	}
	d := &decision{versions: slices.Clone(versions)}
	deployconfig.SortVersions(d.versions)
	next, old := d.versions[len(versions)-1], d.active()
	if deployconfig.Phase(next) != openshift.DeploymentStatusRunning || deployconfig.Cancelled(next) || progressOf(next).Step != "stop" ||
		old != nil && (size(old) > 0 || old.Status.ObservedGeneration < old.Generation) {
		return ""
	}
	return next.Name
}

// tryOne tries the new version with one pod.
func (r *rollout) tryOne() (bool, error) { return r.growTo(min(1, r.desired)) }

func (r *rollout) fill() (bool, error) { return r.growTo(r.desired) }

func (r *rollout) growTo(replicas int32) (bool, error) {
	if size(r.rc) != replicas {
		r.scale(replicas)
	}
	if available(r.rc) >= replicas {
		return true, nil
	}
	return false, r.timedOut()
}

func (r *rollout) timeout() time.Duration {
	if params := r.config.Spec.Strategy.RollingParams; params != nil {
		return seconds(params.TimeoutSeconds)
	}
	return seconds(r.config.Spec.Strategy.RecreateParams.TimeoutSeconds)
}

func (r *rollout) timedOut() error {
	if r.Reached(r.Since.Add(r.timeout()), r.now) {
		return fmt.Errorf("timed out after %s with %d of %d pods available", r.timeout(), available(r.rc), size(r.rc))
	}
	return nil
}

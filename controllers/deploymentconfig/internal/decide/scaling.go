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

// scaler holds the steps of a rollout that resize versions.
type scaler struct{ *rollout }

// roll trades old pods for new ones within the bounds.
func (s scaler) roll() (bool, error) {
	if s.old == nil {
		return s.fill()
	}
	params := s.config.Spec.Strategy.RollingParams
	surge, unavailable := deployconfig.Bounds(params, s.desired)
	needed := s.desired - unavailable
	shrunk := min(size(s.old), max(0, needed-available(s.rc)))
	if s.oldServes() { // it grows with the config, and takes over from a version that was overtaken
		proven := min(size(s.rc), max(s.Available, s.rc.Status.AvailableReplicas))
		shrunk = max(shrunk, min(needed-proven, s.desired+surge-size(s.rc)))
	}
	stored := size(s.Versions[slices.Index(s.versions, s.old)]) // a shrink in this plan may never be written
	room := s.desired + surge - max(stored, size(s.old), shrunk, s.old.Status.Replicas)
	grown := min(s.desired, max(size(s.rc), room))
	if grown != size(s.rc) || shrunk != size(s.old) {
		if s.Acted && !s.Reached(s.Since.Add(seconds(params.UpdatePeriodSeconds)), s.now) {
			return false, nil
		}
		s.scale(grown)
		resize(s.old, shrunk)
		return false, s.timedOut() // the old version is written last, and may not be
	}
	// Whatever the bounds allow, a version without one working pod must not become the last good one.
	if size(s.old) == 0 && size(s.rc) == s.desired && available(s.rc) >= min(s.desired, max(needed, 1)) {
		return true, nil
	}
	return false, s.timedOut()
}

// scale resizes the new version. The timeout starts afresh only on progress, which neither an autoscaler nor pods that
// come and go can feign for ever.
func (s scaler) scale(replicas int32) {
	ready := available(s.rc)
	if !s.Acted || ready > s.Available || ready >= size(s.rc) {
		s.Since = s.now.UTC()
	}
	s.Acted, s.Available = true, min(replicas, max(s.Available, ready))
	resize(s.rc, replicas)
}

// oldServes reports whether the last good version may be given pods. It may not if the user had stopped the service:
// old code must not start beside a migration.
func (s scaler) oldServes() bool {
	if s.old == nil || s.config.Spec.Test {
		return false
	}
	return size(s.old) > 0 || rolls(s.config.Spec.Strategy) && slices.ContainsFunc(s.versions, func(rc *corev1.ReplicationController) bool {
		return rc != s.rc && size(rc) > 0
	})
}

// keepServing has the last good version follow the config's size until the new one gets pods.
func (s scaler) keepServing() {
	if s.oldServes() && s.desired > 0 {
		resize(s.old, s.desired)
	}
}

func (s scaler) retireOthers() {
	wanted, needed := []*corev1.ReplicationController{s.rc}, int32(0)
	if s.old != nil {
		wanted = append(wanted, s.old)
	}
	if strategy := s.config.Spec.Strategy; rolls(strategy) {
		_, unavailable := deployconfig.Bounds(strategy.RollingParams, s.desired)
		needed = s.desired - unavailable
	}
	s.scaleDownOthers(s.desired, needed, wanted...)
}

// stop ends the old pods. If they outlast the timeout it fails, as two versions must never run together.
func (s scaler) stop() (bool, error) {
	if len(s.versions) == 1 {
		return true, nil
	}
	if s.old != nil && size(s.old) > 0 {
		resize(s.old, 0)
		s.recorded = false
	}
	switch {
	case !s.recorded:
		return false, nil
	case s.old != nil && s.old.Status.ObservedGeneration < s.old.Generation: // it may yet create a pod
	case !s.OldPodsGone:
		s.Within(podPoll)
	default:
		return true, nil
	}
	if s.Reached(s.Since.Add(s.timeout()), s.now) {
		return false, fmt.Errorf("timed out after %s, as pods of earlier versions have not ended", s.timeout())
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
func (s scaler) tryOne() (bool, error) { return s.growTo(min(1, s.desired)) }

func (s scaler) fill() (bool, error) { return s.growTo(s.desired) }

func (s scaler) growTo(replicas int32) (bool, error) {
	if size(s.rc) != replicas {
		s.scale(replicas)
	}
	if available(s.rc) >= replicas {
		return true, nil
	}
	return false, s.timedOut()
}

func (s scaler) timeout() time.Duration {
	if params := s.config.Spec.Strategy.RollingParams; params != nil {
		return seconds(params.TimeoutSeconds)
	}
	return seconds(s.config.Spec.Strategy.RecreateParams.TimeoutSeconds)
}

func (s scaler) timedOut() error {
	if s.Reached(s.Since.Add(s.timeout()), s.now) {
		return fmt.Errorf("timed out after %s with %d of %d pods available", s.timeout(), available(s.rc), size(s.rc))
	}
	return nil
}

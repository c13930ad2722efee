package decide

import (
	"fmt"
	"slices"
	"strconv"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

// scaleAtRest gives the last good version all the pods once the latest rollout has ended. That is also how a failure is
// undone, whatever else is wrong with the config.
func (d *decision) scaleAtRest() {
	latest, active := d.latest(), d.active()
	if latest != nil && !deployconfig.Ended(latest) {
		return
	}
	if active == nil {
		d.scaleDownOthers(0, 0)
		return
	}
	spec, replicas := d.dc.Spec, size(active)
	switch {
	case spec.Test && d.inForce():
		replicas = 0
	case !spec.Test && (d.inForce() || d.followsReplicas()):
		replicas = spec.Replicas
	case latest == active:
		return
	case spec.Test:
	case latest != nil && d.invalid != "" && spec.Replicas <= 0:
		replicas = max(replicas, desiredOf(latest, 0))
	default:
		replicas = max(replicas, spec.Replicas)
	}
	resize(active, replicas)
	d.scaleDownOthers(replicas, replicas, active)
}

func (d *decision) inForce() bool { return !d.dc.Spec.Paused && d.invalid == "" }

// followsReplicas reports whether spec.replicas counts even in mid-rollout, or while the config is invalid. Zero does not:
// it is what a misspelt field reads as, and would let a version complete without one working pod.
func (d *decision) followsReplicas() bool { return !d.dc.Spec.Paused && d.dc.Spec.Replicas > 0 }

// scaleDownOthers empties all versions but the wanted ones. While those have fewer pods available than are needed, and than half
// of the desired ones, a version that failed after the last good one keeps enough working pods to make up for that.
func (d *decision) scaleDownOthers(desired, needed int32, wanted ...*corev1.ReplicationController) {
	half := (desired + 1) / 2
	lacking := min(half, needed)
	for _, rc := range wanted {
		lacking -= available(rc)
	}
	active := d.active()
	for _, rc := range slices.Backward(d.versions) {
		if slices.Contains(wanted, rc) {
			continue
		}
		// Not available(), which is none just after a resize.
		kept := max(0, min(size(rc), rc.Status.AvailableReplicas, lacking))
		if kept > 0 && (active == nil || deployconfig.Version(rc) < deployconfig.Version(active)) {
			kept = 0
		}
		if kept > 0 {
			kept = min(kept, roomBeside(rc, desired, half))
		}
		if resize(rc, kept); kept > 0 {
			lacking -= kept
			d.serving = fmt.Sprintf("%q keeps %d pods until %d others are available", rc.Name, kept, min(half, needed))
		}
	}
}

// roomBeside returns how many pods of a version its own strategy lets run beside so many others.
func roomBeside(rc *corev1.ReplicationController, desired, others int32) int32 {
	snapshot, err := deployconfig.Snapshot(rc)
	if err != nil {
		return 0
	}
	strategy := deployconfig.Defaulted(snapshot).Spec.Strategy
	if !rolls(strategy) {
		return 0
	}
	surge, _ := deployconfig.Bounds(strategy.RollingParams, desired)
	return max(0, desired+surge-others)
}

func rolls(s openshift.DeploymentStrategy) bool {
	return s.RollingParams != nil && s.CustomParams == nil
}

// desiredOf returns the size that a version's rollout aims at, or aimed at when it failed.
func desiredOf(rc *corev1.ReplicationController, fallback int32) int32 {
	if n, err := strconv.ParseUint(rc.Annotations[openshift.DesiredReplicasAnnotation], 10, 31); err == nil {
		return int32(n)
	}
	return fallback
}

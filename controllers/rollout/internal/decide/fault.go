package decide

// Trouble stops the release and not the service: the revisions that run go on following replicas, and an abort works.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const (
	reasonStableMissing = "StableReplicaSetMissing"
	// routerRecheck is for a router's CRD, whose arrival wakes nothing.
	routerRecheck = 20 * time.Second
)

// A Fault is what halts a release, as the condition that reports it.
type Fault struct {
	v1alpha1.RolloutCondition
	// err is to back off for, and recheck when to look again without one.
	err     error
	recheck time.Duration
}

// Malformed is the Fault of a Rollout that cannot be decoded whole.
func Malformed(ro *v1alpha1.Rollout, cause error) *Fault {
	return &Fault{RolloutCondition: v1alpha1.RolloutCondition{
		Type: v1alpha1.RolloutInvalidSpec, Status: corev1.ConditionTrue, Reason: v1alpha1.ReasonInvalidSpec,
		Message: fmt.Sprintf("The Rollout %q is invalid: %v", ro.Name, cause),
	}}
}

// Invalid is the Fault of a Rollout whose spec cannot be carried out.
func Invalid(ro *v1alpha1.Rollout, cause error) *Fault {
	fault := Malformed(ro, cause)
	if canary := ro.Spec.Strategy.Canary; canary != nil && canary.TrafficRouting != nil {
		fault.recheck = routerRecheck
	}
	return fault
}

// Frozen is the Fault of a Rollout that is reconciled only for its abort, or while what it names cannot be read. The
// status does not show it, nor claim to have seen the spec.
func Frozen(unreadable error) *Fault { return &Fault{err: unreadable} }

// Refused is the Fault of a Rollout whose ReplicaSet the API server has turned down, and nil for any other answer.
func Refused(ro *v1alpha1.Rollout, answer error) *Fault {
	switch {
	case apierrors.IsInvalid(answer):
		return Invalid(ro, causes(answer)) // the paths in it hold for the Rollout too
	case apierrors.IsForbidden(answer) || apierrors.IsBadRequest(answer):
		return notProgressing(v1alpha1.ReasonReplicaSetCreateError, fmt.Sprintf("Failed to create new replica set: %v", answer), answer)
	}
	return nil
}

func notProgressing(reason, message string, err error) *Fault {
	return &Fault{err: err, RolloutCondition: v1alpha1.RolloutCondition{
		Type: v1alpha1.RolloutProgressing, Status: corev1.ConditionFalse, Reason: reason, Message: message,
	}}
}

// causes leaves out the refused object's name, which a dry run makes up anew each time.
func causes(err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refusal.ErrStatus.Details == nil || len(refusal.ErrStatus.Details.Causes) == 0 {
		return err
	}
	var parts []string
	for _, cause := range refusal.ErrStatus.Details.Causes {
		parts = append(parts, cause.Field+": "+cause.Message)
	}
	slices.Sort(parts)
	return errors.New(strings.Join(parts, "; "))
}

// stableMissing is the Fault of a new template while another serves in place of the stable one. With no stable
// ReplicaSet to share traffic with, it could only skip its steps. Where nothing serves, it is a first revision.
func stableMissing(r *release, templateHash string) *Fault {
	stable, serving := r.stored.StableRS, r.sets.find(r.stored.CurrentPodHash)
	if stable == "" || stable == templateHash || r.sets.find(stable) != nil || r.stored.PromoteFull {
		return nil
	}
	if serving == nil || serving == r.current || r.stored.Abort && serving.size() == 0 {
		return nil
	}
	return notProgressing(reasonStableMissing, fmt.Sprintf("The ReplicaSet of the stable revision %s is missing, so the new template waits. "+
		"Restore the ReplicaSet, go back to its template, or promote in full.", stable), nil)
}

// serveWithoutStable lets the current revision stand in for a stable one whose ReplicaSet is gone, unless it is
// aborted. That is no promotion: if the ReplicaSet comes back, the release goes on from its step.
func serveWithoutStable(r *release, routing routing) {
	if r.status.Abort {
		return
	}
	r.current.keep(r.replicas)
	r.stable = r.current
	if strategy := r.spec.Strategy; strategy.Canary != nil {
		routing.sync()
	} else {
		routing.services.pointIfServing(strategy.BlueGreen.ActiveService, r.current)
	}
	r.stable = nil
}

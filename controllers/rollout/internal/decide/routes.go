package decide

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// selectorRecheck is how often a release looks for routes that have come to match a selector.
const selectorRecheck = 30 * time.Second

// A routeEditor returns the writes that route objects need, if any.
type routeEditor interface {
	Apply(traffic.Split) (plan.Actions, error)
	Release(traffic.Ref) (plan.Actions, error)
}

// routes plans the edits of the routers' objects.
type routes struct {
	*release
	observed traffic.Routes
	editor   routeEditor
	// applied is the last split of this decision, and edited says that one has needed a write.
	applied *traffic.Split
	edited  bool
	// failedWithdrawals and failedReleases index the planned failures that do not hold up an abort.
	failedWithdrawals, failedReleases []int
}

// releaseDropped gives back the dropped route objects, and returns the record of those that the Rollout still holds.
func (r *routes) releaseDropped() string {
	held := slices.Clone(r.observed.Named)
	for _, route := range r.observed.Dropped {
		waits := r.stableServiceEmpty() && !route.PinsSubsets()
		if !waits {
			actions, err := r.editor.Release(route)
			if r.plan.Actions = append(r.plan.Actions, actions...); err != nil {
				r.failedReleases = append(r.failedReleases, len(r.plan.Actions))
				r.plan.Add(traffic.Fail(err, plan.Stop))
			}
		}
		// Ping and pong swap at each promotion, so a route that leads to either has to follow them.
		if canary := r.spec.Strategy.Canary; waits || canary != nil && canary.PingPong != nil && !route.PinsSubsets() {
			held = append(held, route)
		}
	}
	if r.observed.BySelector && !r.promoted() && !r.status.Abort {
		r.plan.Within(selectorRecheck)
	}
	return traffic.Record(held)
}

// stableServiceEmpty reports that weight which went back to the stable Service would find no pod, while others serve.
func (r *routes) stableServiceEmpty() bool {
	canary := r.spec.Strategy.Canary
	if canary == nil || r.replicas == 0 || r.selected[canary.StableService] == "" {
		return false
	}
	selected := r.sets.find(r.selected[canary.StableService])
	return (selected == nil || selected.serving() == 0) && r.sets.sum((*replicaSet).serving) > 0
}

// apply gives the routers their split. Every decision does, so that drift is repaired.
func (r *routes) apply(split traffic.Split) {
	if r.applied != nil && reflect.DeepEqual(r.applied, &split) {
		return
	}
	actions, err := r.editor.Apply(split)
	r.plan.Actions, r.applied, r.edited = append(r.plan.Actions, actions...), &split, r.edited || len(actions) > 0
	if err == nil || r.fault != nil && traffic.IsMisfit(err) { // the status names it
		return
	}
	if split.Weight == 0 {
		r.failedWithdrawals = append(r.failedWithdrawals, len(r.plan.Actions))
	}
	r.plan.Add(traffic.Fail(err, plan.Stop))
}

// letAbortProceed has an abort go on without its routes, since the Services and the pods take the traffic away too.
// What it fails to give back is left to the controllers of orphans.
func (r *routes) letAbortProceed() {
	if !r.status.Abort {
		return
	}
	for _, i := range r.failedWithdrawals {
		r.plan.Actions[i].OnFailure = plan.Proceed
	}
	for _, i := range r.failedReleases {
		failure, _ := r.plan.Actions[i].Change.(traffic.Failure)
		r.plan.Actions[i] = plan.Action{Event: plan.Event{Warning: true, Reason: v1alpha1.ReasonTrafficRoutingError, Message: failure.Err.Error()}}
	}
}

// verified is nil unless the routers report whether they have accepted a route. They cannot have, if it is only now to be written.
func (r *routes) verified(weights *v1alpha1.TrafficWeights) *bool {
	if !r.observed.Reporting || r.promoted() {
		return nil
	}
	stored := r.stored.Canary.Weights.DeepCopy()
	if stored != nil {
		stored.Verified = nil
	}
	step := ptr.Deref(r.steps.current(), v1alpha1.CanaryStep{})
	newRule := (step.SetHeaderRoute != nil || step.SetMirrorRoute != nil) && !ptr.Equal(r.status.CurrentStepIndex, r.stored.CurrentStepIndex)
	written := equality.Semantic.DeepEqual(stored, weights) && !newRule && (!r.edited || r.status.Abort)
	return new(written && r.observed.Unaccepted == "")
}

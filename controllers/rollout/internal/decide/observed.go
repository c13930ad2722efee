package decide

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Observed is a Rollout and everything that it depends on.
type Observed struct {
	// Rollout has its workload's template and selector filled in.
	Rollout *v1alpha1.Rollout
	// Fault halts the release. Only the Rollout's strategy and selector are sure to be valid then, and Services lacks
	// those that cannot be used.
	Fault *Fault
	Tried plan.Outcomes
	// Orphans are ReplicaSets to adopt. While there are any, or the Rollout LacksReplicas, the fields below are not needed.
	Orphans []*appsv1.ReplicaSet

	rolloutspec.Resolved
	Hashes      revision.Hashes
	ReplicaSets []*appsv1.ReplicaSet
	// Current is the one of ReplicaSets that runs the template, or nil.
	Current     *appsv1.ReplicaSet
	Runs        []*v1alpha1.AnalysisRun
	Experiments []*v1alpha1.Experiment
	Routes      traffic.Routes
	// Pods is needed only while NeedsPods.
	Pods []corev1.Pod
}

// LacksReplicas reports that spec.replicas is to be given its default before anything else is decided.
func (o *Observed) LacksReplicas() bool { return o.Rollout.Spec.Replicas == nil && o.Fault == nil }

// NeedsPods reports whether a decision reads the Rollout's pods: for a restart, or for an abort that may lack room.
func (o *Observed) NeedsPods(now time.Time) bool {
	return len(o.ReplicaSets) > 0 && (restartDue(o.Rollout, now) || abortMayLackRoom(o.Rollout, o.ReplicaSets))
}

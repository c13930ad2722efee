// Package decide decides what a Rollout needs next. It is pure: it reads only what it is given and changes none of it.
//
// A plan is carried out in three stages. Early actions are those that the new status reports as done, such as a
// Service's selector. The status is written next, on condition that the Rollout has not changed. Late actions follow
// from the status, so a release never gets ahead of its record and a crash at any point repeats nothing.
package decide

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// Observed is a Rollout and everything that it depends on.
type Observed struct {
	// Rollout has its replicas set, and its workload's template and selector filled in.
	Rollout *v1alpha1.Rollout
	// Fault, from Invalid, CreateRefused or Frozen, halts the release. Only the Rollout's strategy and selector are sure to be
	// valid then, and Services lacks those that cannot be used.
	Fault  *v1alpha1.RolloutCondition
	Hashes revision.Hashes
	// Workload is nil without a workloadRef.
	Workload *Workload

	ReplicaSets []*appsv1.ReplicaSet
	// Current is the one of ReplicaSets that runs the template, or nil.
	Current     *appsv1.ReplicaSet
	Runs        []*v1alpha1.AnalysisRun
	Experiments []*v1alpha1.Experiment
	// Services has every Service that the strategy names.
	Services map[string]*corev1.Service
	Routes   traffic.Routes
	// Pods is needed only while NeedsPods.
	Pods []corev1.Pod
	// Taken has the names of runs and Experiments that turned out to be someone else's.
	Taken []string
}

// Workload is the object that a workloadRef names.
type Workload struct {
	Generation int64
	// Deployment is nil for other kinds.
	Deployment *appsv1.Deployment
}

// Plan is the outcome of Decide.
type Plan struct {
	// Steps are in the order in which their Events are told.
	Steps  []Step
	Status v1alpha1.RolloutStatus
	// Finished has the releases that Status ends.
	Finished []v1alpha1.RolloutDurationStatus
	// Again is when to decide anew if nothing changes. Zero means never.
	Again time.Duration
}

// Step is an action, an Event, or both. An Event without an action tells of the new status.
type Step struct {
	Action Action
	// Event is told once the step is done. The zero value tells nothing.
	Event events.Event
}

// Action is one change to the cluster.
type Action interface {
	// Early reports whether the action comes before the status.
	Early() bool
}

type (
	early struct{}
	late  struct{}
)

func (early) Early() bool { return true }
func (late) Early() bool  { return false }

type (
	// CreateReplicaSet starts a revision.
	CreateReplicaSet struct {
		early
		ReplicaSet *appsv1.ReplicaSet
	}
	// Annotate sets annotations on the Rollout. An empty value removes one.
	Annotate struct {
		early
		Annotations map[string]string
	}
	// SwitchService points a Service at a revision.
	SwitchService struct {
		early
		Service *corev1.Service
		Hash    string
	}
	// ReleaseService gives back a Service that the strategy no longer names.
	ReleaseService struct {
		early
		Name string
	}
	// Route gives the traffic routers their split. It is planned on every pass, so that drift is repaired.
	Route struct {
		early
		Weights        v1alpha1.TrafficWeights
		StablePingPong v1alpha1.PingPongType
		// Reached has the steps whose header and mirror routes are wanted.
		Reached []v1alpha1.CanaryStep
	}
	// RelabelPods swaps the ephemeral metadata of a ReplicaSet's pods.
	RelabelPods struct {
		early
		ReplicaSet *appsv1.ReplicaSet
		From, To   v1alpha1.PodTemplateMetadata
	}
	// ScaleWorkload sizes the Deployment that the Rollout takes over from.
	ScaleWorkload struct {
		early
		From, To *appsv1.Deployment
	}

	// UpdateReplicaSet changes a ReplicaSet, unless it has moved on from From.
	UpdateReplicaSet struct {
		late
		From, To *appsv1.ReplicaSet
		// GrowsStable has it done even if an early action fails.
		GrowsStable bool
	}
	// CreateRun starts the AnalysisRun that the status names. Its spec is still to be built from Analysis.
	CreateRun struct {
		late
		Run      *v1alpha1.AnalysisRun
		Analysis *v1alpha1.RolloutAnalysis
	}
	// CreateExperiment starts the Experiment that the status names. Its analyses are still to be built from Step.
	CreateExperiment struct {
		late
		Experiment *v1alpha1.Experiment
		Step       *v1alpha1.RolloutExperimentStep
	}
	// Terminate ends an AnalysisRun or an Experiment.
	Terminate struct {
		late
		Object client.Object
	}
	// Delete removes a child that has left the history.
	Delete struct {
		late
		Object client.Object
	}
	// Evict asks for a pod to be replaced. A disruption budget may refuse.
	Evict struct {
		late
		Pod *corev1.Pod
	}
)

package notify

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/shard"
)

// Children reads what a Rollout controls.
type Children struct {
	ReplicaSets *shard.Children[*appsv1.ReplicaSet]
	Runs        *shard.Children[*v1alpha1.AnalysisRun]
	Experiments *shard.Children[*v1alpha1.Experiment]
}

// A release is what a stored message keeps of the Rollout that it is about.
type release struct {
	Revision string                `json:"revision,omitempty"`
	Hash     string                `json:"hash,omitempty"`
	Phase    v1alpha1.RolloutPhase `json:"phase,omitempty"`
	Message  string                `json:"message,omitempty"`
}

func releaseOf(ro *v1alpha1.Rollout) *release {
	return &release{ro.Annotations[v1alpha1.AnnotationRevision], ro.Status.CurrentPodHash, ro.Status.Phase, fmt.Sprintf("%.200s", ro.Status.Message)}
}

// subject returns the variables `rollout` and `analysisRuns`, for the present release unless it is given another.
// It is made only when a trigger needs it.
func (c Children) subject(stored *v1alpha1.Rollout, about *release) (map[string]any, error) {
	ro := stored.DeepCopy()
	ro.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	delete(ro.Annotations, annotationOutbox)
	if about != nil && *about != *releaseOf(ro) {
		metav1.SetMetaDataAnnotation(&ro.ObjectMeta, v1alpha1.AnnotationRevision, about.Revision)
		ro.Status.CurrentPodHash, ro.Status.Phase, ro.Status.Message = about.Hash, about.Phase, about.Message
	}
	if ro.Spec.WorkloadRef != nil || ro.Status.CurrentPodHash != stored.Status.CurrentPodHash {
		sets, err := c.ReplicaSets.Of(ro)
		if err != nil {
			return nil, err
		}
		for _, rs := range sets {
			if rs.Labels[v1alpha1.LabelPodTemplateHash] == ro.Status.CurrentPodHash {
				ro.Spec.Template, ro.Spec.Selector = rs.Spec.Template, rs.Spec.Selector
			}
		}
	}
	runs, err := c.runsOfRevision(ro)
	if err != nil {
		return nil, err
	}

	var subject map[string]any
	data, err := json.Marshal(map[string]any{"rollout": ro, "analysisRuns": runs})
	if err == nil {
		err = json.Unmarshal(data, &subject)
	}
	return subject, err
}

// runsOfRevision returns the newest first.
func (c Children) runsOfRevision(ro *v1alpha1.Rollout) ([]*v1alpha1.AnalysisRun, error) {
	runs, err := c.Runs.Of(ro)
	runs = slices.DeleteFunc(runs, func(run *v1alpha1.AnalysisRun) bool {
		return run.Annotations[v1alpha1.AnnotationRevision] != ro.Annotations[v1alpha1.AnnotationRevision]
	})
	slices.SortStableFunc(runs, func(a, b *v1alpha1.AnalysisRun) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return runs, err
}

func atStep(subject map[string]any, step *int) map[string]any {
	if step == nil {
		return subject
	}
	subject = runtime.DeepCopyJSON(subject)
	_ = unstructured.SetNestedField(subject, float64(*step), "rollout", "status", "currentStepIndex") // the path holds only maps
	return subject
}

// experimentRuns returns the states of an Experiment's runs, of which the Rollout has no Events.
func (c Children) experimentRuns(ro *v1alpha1.Rollout, name string) (occasions []occasion, err error) {
	if name == "" {
		return nil, nil
	}
	experiments, err := c.Experiments.Of(ro)
	for _, experiment := range experiments {
		for _, run := range experiment.Status.AnalysisRuns {
			if experiment.Name == name && run.Phase != "" {
				occasions = append(occasions, occasion{Event: analysisrun.Event("AnalysisRun", run.Phase, run.Message), key: name + "/" + run.Name})
			}
		}
	}
	return occasions, err
}

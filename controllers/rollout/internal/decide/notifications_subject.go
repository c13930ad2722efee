package decide

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// notifyFailuresFor is how long a failure is news. A later subscription, or a takeover, does not bring up older ones.
const notifyFailuresFor = 15 * time.Minute

// A notifiedRelease is what a stored message keeps of the Rollout that it is about.
type notifiedRelease struct {
	Revision string                `json:"revision,omitempty"`
	Hash     string                `json:"hash,omitempty"`
	Phase    v1alpha1.RolloutPhase `json:"phase,omitempty"`
	Message  string                `json:"message,omitempty"`
}

func notifiedReleaseOf(ro *v1alpha1.Rollout) notifiedRelease {
	return notifiedRelease{ro.Annotations[v1alpha1.AnnotationRevision], ro.Status.CurrentPodHash, ro.Status.Phase, fmt.Sprintf("%.200s", ro.Status.Message)}
}

func (r notifiedRelease) encode() json.RawMessage {
	data, _ := json.Marshal(r) // text always encodes
	return data
}

// subject returns the variables `rollout` and `analysisRuns`, for the present release unless it is given another.
func (o NotificationsObserved) subject(release json.RawMessage) (subject notify.Subject) {
	ro := o.Rollout.DeepCopy()
	ro.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	delete(ro.Annotations, notify.AnnotationOutbox)
	if about := (notifiedRelease{}); json.Unmarshal(release, &about) == nil && about != notifiedReleaseOf(ro) {
		metav1.SetMetaDataAnnotation(&ro.ObjectMeta, v1alpha1.AnnotationRevision, about.Revision)
		ro.Status.CurrentPodHash, ro.Status.Phase, ro.Status.Message = about.Hash, about.Phase, about.Message
	}
	if ro.Spec.WorkloadRef != nil || ro.Status.CurrentPodHash != o.Rollout.Status.CurrentPodHash {
		for _, rs := range o.ReplicaSets {
			if rs.Labels[v1alpha1.LabelPodTemplateHash] == ro.Status.CurrentPodHash {
				ro.Spec.Template, ro.Spec.Selector = rs.Spec.Template, rs.Spec.Selector
			}
		}
	}
	data, _ := json.Marshal(map[string]any{"rollout": ro, "analysisRuns": o.runsOfRevision(ro)}) // all of it has come from JSON
	_ = json.Unmarshal(data, &subject)
	return subject
}

// runsOfRevision returns the newest first.
func (o NotificationsObserved) runsOfRevision(ro *v1alpha1.Rollout) []*v1alpha1.AnalysisRun {
	runs := slices.DeleteFunc(slices.Clone(o.Runs), func(run *v1alpha1.AnalysisRun) bool {
		return run.Annotations[v1alpha1.AnnotationRevision] != ro.Annotations[v1alpha1.AnnotationRevision]
	})
	slices.SortStableFunc(runs, func(a, b *v1alpha1.AnalysisRun) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return runs
}

func subjectAtStep(subject notify.Subject, step *int) notify.Subject {
	if step == nil {
		return subject
	}
	subject = runtime.DeepCopyJSON(subject)
	_ = unstructured.SetNestedField(subject, float64(*step), "rollout", "status", "currentStepIndex") // the path holds only maps
	return subject
}

// occasions are the states of the Experiment's runs, of which the Rollout has no Events; its Events; and its failures, in
// place of the Events that tell of those.
func (o NotificationsObserved) occasions(now time.Time) (all []Occasion) {
	for _, experiment := range o.Experiments {
		for _, run := range experiment.Status.AnalysisRuns {
			if experiment.Name == o.Experiment && run.Phase != "" {
				all = append(all, Occasion{Event: analysisrun.Event("AnalysisRun", run.Phase, run.Message), key: o.Experiment + "/" + run.Name})
			}
		}
	}
	failures := o.failures(now)
	for _, event := range o.Told {
		if !slices.ContainsFunc(failures, func(f Occasion) bool { return f.Reason == event.Reason }) {
			all = append(all, event)
		}
	}
	return append(all, failures...)
}

// failures reads a release's recent failures from the objects. Their Events are told only by the replica that stores
// them, which may lose the Rollout before it has stored their messages.
func (o NotificationsObserved) failures(now time.Time) (found []Occasion) {
	for _, run := range o.runsOfRevision(o.Rollout) {
		phase, at := run.Status.Phase, run.Status.CompletedAt
		if (phase == v1alpha1.AnalysisPhaseFailed || phase == v1alpha1.AnalysisPhaseError) && at != nil && now.Sub(at.Time) < notifyFailuresFor {
			found = append(found, Occasion{Event: analysisrun.Event("AnalysisRun", phase, run.Status.Message), key: string(run.UID)})
		}
	}
	if status := &o.Rollout.Status; status.Abort && status.AbortedAt != nil && now.Sub(status.AbortedAt.Time) < notifyFailuresFor {
		found = append(found, Occasion{
			Event: plan.Event{Warning: true, Reason: v1alpha1.ReasonRolloutAborted, Message: status.Message},
			key:   status.CurrentPodHash + "/" + strconv.FormatInt(status.AbortedAt.Unix(), 10),
		})
	}
	return found
}

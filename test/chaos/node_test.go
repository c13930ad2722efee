package chaos

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// every repeats a chore until ctx ends. Chores ignore errors: the next round makes up for them.
func every(ctx context.Context, period time.Duration, chore func(context.Context)) {
	for pause(ctx, period) {
		chore(ctx)
	}
}

func pause(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// finishPods stands in for a node: hooks and Jobs succeed, and a synthesis delivers a ConfigMap.
func (w *world) finishPods(ctx context.Context) {
	var pods corev1.PodList
	_ = w.bed.Client.List(ctx, &pods, client.MatchingFields{"status.phase": "Pending"})
	for _, pod := range pods.Items {
		if pod.Namespace != synthesisNamespace || w.synthesize(ctx, &pod) == nil {
			_ = w.patch(ctx, &pod, "status: {phase: Succeeded}")
		}
	}
	var jobs batchv1.JobList
	_ = w.bed.Client.List(ctx, &jobs, client.MatchingFields{"status.successful": "0"})
	for _, job := range jobs.Items {
		_ = w.bed.FinishJob(ctx, &job, true)
	}
}

func (w *world) synthesize(ctx context.Context, pod *corev1.Pod) error {
	env := map[string]string{}
	for _, container := range pod.Spec.InitContainers {
		for _, variable := range container.Env {
			env[variable.Name] = variable.Value
		}
	}
	return w.bed.DeliverOutput(ctx, pod, fmt.Appendf(nil, `{"kind":"ResourceList","items":[{"apiVersion":"v1","kind":"ConfigMap",
		"metadata":{"namespace":%q,"name":"%s-output"},"data":{"release":%q}}]}`, namespace, env["COMPOSITION_NAME"], env["RELEASE"]))
}

// collectGarbage deletes the Jobs and ReplicaSets of the AnalysisRuns and Experiments that have been pruned.
func (w *world) collectGarbage(ctx context.Context) {
	var children []metav1.PartialObjectMetadata
	owners := map[types.UID]bool{}
	// Owners are listed last, so that none is newer than the list.
	for _, name := range []string{"Job", "ReplicaSet", "AnalysisRun", "Experiment"} {
		objects, err := w.list(ctx, kinds[slices.IndexFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind.Kind == name })])
		if err != nil {
			return
		}
		for _, object := range objects {
			owners[object.UID], children = true, append(children, object)
		}
	}
	for _, child := range children {
		if owner := metav1.GetControllerOf(&child); owner != nil && owner.Kind != "Rollout" && !owners[owner.UID] {
			_ = w.bed.Client.Delete(ctx, &child)
		}
	}
}

func (w *world) list(ctx context.Context, kind schema.GroupVersionKind) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := w.bed.Client.List(ctx, &list)
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(kind)
	}
	return list.Items, err
}

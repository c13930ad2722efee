package rollout

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// hierarchy is a Rollout with everything below it.
type hierarchy struct {
	rollout     *v1alpha1.Rollout
	phase       phase
	replicaSets []*appsv1.ReplicaSet // newest first
	pods        []*corev1.Pod
	runs        []*v1alpha1.AnalysisRun
	experiments []*v1alpha1.Experiment
}

func (t target) hierarchy(ctx context.Context) (h hierarchy, err error) {
	if h.rollout, err = t.Get(ctx); err != nil {
		return h, err
	}
	if h.phase, err = phaseOf(ctx, t, h.rollout); err != nil {
		return h, err
	}
	if h.replicaSets, err = t.replicaSets(ctx, h.rollout); err != nil || len(h.replicaSets) == 0 {
		return h, err
	}
	var hashes []string
	for _, rs := range h.replicaSets {
		hashes = append(hashes, hashOf(rs))
	}
	ours, err := labels.NewRequirement(v1alpha1.LabelPodTemplateHash, selection.In, hashes)
	if err != nil {
		return h, err
	}
	var (
		pods        corev1.PodList
		runs        v1alpha1.AnalysisRunList
		experiments v1alpha1.ExperimentList
	)
	for _, list := range []client.ObjectList{&pods, &runs, &experiments} {
		if err := t.Client.List(ctx, list, t.matching(labels.NewSelector().Add(*ours))); err != nil {
			return h, err
		}
	}
	h.pods = pointers(pods.Items)
	h.runs = childrenOf(h.rollout, pointers(runs.Items))
	h.experiments = childrenOf(h.rollout, pointers(experiments.Items))
	return h, nil
}

// replicaSets returns the Rollout's revisions, newest first.
func (t target) replicaSets(ctx context.Context, ro *v1alpha1.Rollout) ([]*appsv1.ReplicaSet, error) {
	var list appsv1.ReplicaSetList
	if err := t.Client.List(ctx, &list, t.matching(podSelector(ro))); err != nil {
		return nil, err
	}
	sets := childrenOf(ro, pointers(list.Items))
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(b), revisionOf(a)) })
	return sets, nil
}

func (t target) matching(selector labels.Selector) client.ListOption {
	return &client.ListOptions{Namespace: t.Key.Namespace, LabelSelector: selector}
}

// podSelector narrows lists to the Rollout's own objects where it can: a selector may be absent or invalid.
func podSelector(ro *v1alpha1.Rollout) labels.Selector {
	if selector, err := metav1.LabelSelectorAsSelector(ro.Spec.Selector); err == nil && ro.Spec.Selector != nil {
		return selector
	}
	return anyRevision()
}

func anyRevision() labels.Selector {
	selector, _ := labels.Parse(v1alpha1.LabelPodTemplateHash) // a constant, valid key
	return selector
}

func pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}

func childrenOf[T metav1.Object](owner metav1.Object, objects []T) []T {
	return slices.DeleteFunc(slices.Clone(objects), func(obj T) bool { return !metav1.IsControlledBy(obj, owner) })
}

func hashOf(obj metav1.Object) string { return obj.GetLabels()[v1alpha1.LabelPodTemplateHash] }

// revisionOf is 0 for an object that has none.
func revisionOf(obj metav1.Object) int {
	revision, _ := strconv.Atoi(obj.GetAnnotations()[v1alpha1.AnnotationRevision])
	return revision
}

package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// restoreTime is how long after a restored Rollout its older ReplicaSets are expected.
const restoreTime = 10 * time.Minute

// readReplicaSets returns either the Rollout's own, or orphans to adopt first, such as those that an earlier Rollout
// of the same name left behind.
func (r *reconciler) readReplicaSets(ctx context.Context, ro *v1alpha1.Rollout, now time.Time, tried plan.Outcomes) (own, orphans []*appsv1.ReplicaSet, err error) {
	if orphans, err = r.replicaSets.Unowned(ro); err != nil {
		return nil, nil, err
	}
	if orphans = adoptable(ro, orphans); len(orphans) > 0 {
		return nil, orphans, nil
	}
	if own, err = r.replicaSets.Of(ro); err != nil {
		return nil, nil, err
	}

	needed := mustBeCached(ro, own)
	// A Deployment may have been quicker to adopt one.
	maybeTaken := revision.Labelled(own, ro.Status.CurrentPodHash) == nil || ro.Spec.WorkloadRef != nil && now.Sub(ro.CreationTimestamp.Time) < restoreTime
	taken, _ := errors.AsType[plan.NameTaken](decide.FailedCreate(tried))
	namesake, _ := taken.Existing.(*appsv1.ReplicaSet)
	if needed != nil || maybeTaken || namesake != nil && revision.Adoptable(ro, namesake) {
		if orphans, err = r.listOrphans(ctx, ro); err != nil || len(orphans) > 0 {
			return nil, orphans, err
		}
		own, err = r.replicaSets.Of(ro)
	}
	if err == nil && needed != nil && hasPast(ro, own, tried) {
		if err = r.replicaSets.Verify(ctx, ro, needed); err == nil {
			own, err = r.replicaSets.Of(ro)
		}
	}
	return slices.DeleteFunc(own, func(rs *appsv1.ReplicaSet) bool { return rs.DeletionTimestamp != nil }), nil, err
}

// mustBeCached selects the ReplicaSets on which the cache has to catch up with the API server, and is nil if it can be trusted.
func mustBeCached(ro *v1alpha1.Rollout, own []*appsv1.ReplicaSet) labels.Selector {
	switch stable := ro.Status.StableRS; {
	case stable == "":
		// A Rollout that is restored, or made anew from Git, must not decide on those of its revisions that happen to be in the cache.
		return revisionSelector(ro)
	case revision.Labelled(own, stable) == nil:
		// Without its stable revision a Rollout counts as new, and skips every step.
		return labels.SelectorFromSet(labels.Set{v1alpha1.LabelPodTemplateHash: stable})
	}
	return nil
}

func hasPast(ro *v1alpha1.Rollout, own []*appsv1.ReplicaSet, tried plan.Outcomes) bool {
	for range plan.Tried[plan.Adopt](tried) {
		return true
	}
	return len(own) > 0 || ro.Annotations[v1alpha1.AnnotationRevision] != "" || ro.Status.CollisionCount != nil || ro.Status.StableRS != ""
}

// revisionSelector matches everything if the Rollout is invalid, which leaves the ReplicaSets that were made under its name.
func revisionSelector(ro *v1alpha1.Rollout) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(ro.Spec.Selector)
	if err != nil || ro.Spec.Selector == nil {
		return labels.Everything()
	}
	return selector
}

// listOrphans finds the revisions that no cache connects with the Rollout, as they were never in a fleet or a Deployment has them.
func (r *reconciler) listOrphans(ctx context.Context, ro *v1alpha1.Rollout) ([]*appsv1.ReplicaSet, error) {
	var list appsv1.ReplicaSetList
	selector := revisionSelector(ro)
	if err := r.client.List(ctx, &list, client.InNamespace(ro.Namespace),
		client.MatchingLabelsSelector{Selector: selector}, client.HasLabels{v1alpha1.LabelPodTemplateHash}); err != nil {
		return nil, err
	}
	var sets []*appsv1.ReplicaSet
	for i := range list.Items {
		if rs := &list.Items[i]; !selector.Empty() || revision.NamedAfter(ro.Name, rs) {
			sets = append(sets, rs)
		}
	}
	return adoptable(ro, sets), nil
}

// adoptable keeps the revisions that the Rollout selects and may have.
func adoptable(ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) []*appsv1.ReplicaSet {
	return slices.DeleteFunc(sets, func(rs *appsv1.ReplicaSet) bool {
		return !revision.Adoptable(ro, rs) || !revisionSelector(ro).Matches(labels.Set(rs.Labels))
	})
}

package rollout

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/children"
)

// restoreTime is how long after a restored Rollout its older ReplicaSets are expected.
const restoreTime = 10 * time.Minute

// ownReplicaSets includes those that an earlier Rollout of the same name left behind.
func (r *reconciler) ownReplicaSets(ctx context.Context, ro *v1alpha1.Rollout, now time.Time) ([]*appsv1.ReplicaSet, error) {
	orphans, err := r.replicaSets.Unowned(ro)
	if err != nil {
		return nil, err
	}
	if _, err := r.adopt(ctx, ro, orphans); err != nil {
		return nil, err
	}
	sets, err := r.replicaSets.Of(ro)
	lacks := func(hash string) bool {
		return !slices.ContainsFunc(sets, func(rs *appsv1.ReplicaSet) bool { return rs.Labels[v1alpha1.LabelPodTemplateHash] == hash })
	}
	switch status := &ro.Status; {
	case err != nil:
	case status.StableRS == "":
		// A Rollout that is restored, or made anew from Git, must not decide on those of its revisions that happen to be in the cache.
		sets, err = r.allReplicaSets(ctx, ro, revisionSelector(ro))
	case lacks(status.StableRS):
		// Without its stable revision a Rollout counts as new, and skips every step.
		sets, err = r.allReplicaSets(ctx, ro, labels.SelectorFromSet(labels.Set{v1alpha1.LabelPodTemplateHash: status.StableRS}))
	case lacks(status.CurrentPodHash), ro.Spec.WorkloadRef != nil && now.Sub(ro.CreationTimestamp.Time) < restoreTime:
		// A Deployment may have been quicker to adopt one.
		if _, err = r.adoptSelected(ctx, ro); err == nil {
			sets, err = r.replicaSets.Of(ro)
		}
	}
	return slices.DeleteFunc(sets, func(rs *appsv1.ReplicaSet) bool { return rs.DeletionTimestamp != nil }), err
}

// allReplicaSets asks the API server, and fails until the cache has caught up with it on those that are needed.
func (r *reconciler) allReplicaSets(ctx context.Context, ro *v1alpha1.Rollout, needed labels.Selector) ([]*appsv1.ReplicaSet, error) {
	adopted, err := r.adoptSelected(ctx, ro)
	if err != nil {
		return nil, err
	}
	sets, err := r.replicaSets.Of(ro)
	hasPast := adopted || len(sets) > 0 || ro.Annotations[v1alpha1.AnnotationRevision] != "" || ro.Status.CollisionCount != nil || ro.Status.StableRS != ""
	if err != nil || !hasPast {
		return sets, err
	}
	if err := r.replicaSets.Verify(ctx, ro, needed); err != nil {
		return nil, err
	}
	return r.replicaSets.Of(ro)
}

// revisionSelector matches everything if the Rollout is invalid, which leaves the ReplicaSets that were made under its name.
func revisionSelector(ro *v1alpha1.Rollout) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(ro.Spec.Selector)
	if err != nil || ro.Spec.Selector == nil {
		return labels.Everything()
	}
	return selector
}

// adoptSelected finds the revisions that no cache connects with the Rollout, as they were never in a fleet or a Deployment has them.
func (r *reconciler) adoptSelected(ctx context.Context, ro *v1alpha1.Rollout) (bool, error) {
	var list appsv1.ReplicaSetList
	selector := revisionSelector(ro)
	if err := r.client.List(ctx, &list, client.InNamespace(ro.Namespace),
		client.MatchingLabelsSelector{Selector: selector}, client.HasLabels{v1alpha1.LabelPodTemplateHash}); err != nil {
		return false, err
	}
	var sets []*appsv1.ReplicaSet
	for i := range list.Items {
		if rs := &list.Items[i]; !selector.Empty() || revision.NamedAfter(ro.Name, rs) {
			sets = append(sets, rs)
		}
	}
	return r.adopt(ctx, ro, sets)
}

// adopt takes the revisions that the Rollout selects and may have, and reports whether there were any.
func (r *reconciler) adopt(ctx context.Context, ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) (adopted bool, err error) {
	for _, rs := range sets {
		if !revision.Adoptable(ro, rs) || !revisionSelector(ro).Matches(labels.Set(rs.Labels)) {
			continue
		}
		// The orphans may be this very Rollout's, which is being deleted. Adopting them would have them deleted too.
		if alive, err := children.ParentAlive(ctx, r.client, ro); !alive {
			return adopted, restart(err)
		}
		// The patch replaces the whole list, so the ReplicaSet is never without a controller.
		rs.OwnerReferences = slices.DeleteFunc(rs.OwnerReferences, func(owner metav1.OwnerReference) bool { return ptr.Deref(owner.Controller, false) })
		if err := children.Adopt(ctx, r.client, rs, ro); err != nil {
			return adopted, err
		}
		adopted = true
	}
	return adopted, nil
}

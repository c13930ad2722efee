package rollout

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/optimistic"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

// ownReplicaSets includes those that an earlier Rollout of the same name left behind.
func (r *reconciler) ownReplicaSets(ctx context.Context, ro *v1alpha1.Rollout) ([]*appsv1.ReplicaSet, error) {
	orphans, err := r.replicaSets.Unowned(ro)
	if err != nil {
		return nil, err
	}
	if _, err := r.adopt(ctx, ro, orphans); err != nil {
		return nil, err
	}
	sets, err := r.replicaSets.Of(ro)
	// A Rollout that is restored, or made anew from Git, must not decide on those of its revisions that happen to be in the cache.
	if err == nil && ro.Status.StableRS == "" {
		sets, err = r.allReplicaSets(ctx, ro)
	}
	// Without its stable revision a Rollout counts as new, and skips every step.
	isStable := func(rs *appsv1.ReplicaSet) bool {
		return rs.Labels[v1alpha1.LabelPodTemplateHash] == ro.Status.StableRS
	}
	if err == nil && ro.Status.StableRS != "" && !slices.ContainsFunc(sets, isStable) {
		if err := r.replicaSets.Verify(ctx, ro, labels.SelectorFromSet(labels.Set{v1alpha1.LabelPodTemplateHash: ro.Status.StableRS})); err != nil {
			return nil, err
		}
		sets, err = r.replicaSets.Of(ro)
	}
	return slices.DeleteFunc(sets, func(rs *appsv1.ReplicaSet) bool { return rs.DeletionTimestamp != nil }), err
}

// allReplicaSets asks the API server, and fails until the cache has caught up with it.
func (r *reconciler) allReplicaSets(ctx context.Context, ro *v1alpha1.Rollout) ([]*appsv1.ReplicaSet, error) {
	adopted, err := r.adoptSelected(ctx, ro)
	if err != nil {
		return nil, err
	}
	sets, err := r.replicaSets.Of(ro)
	hasPast := adopted || len(sets) > 0 || ro.Annotations[v1alpha1.AnnotationRevision] != "" || ro.Status.CollisionCount != nil
	if err != nil || !hasPast {
		return sets, err
	}
	if err := r.replicaSets.Verify(ctx, ro, revisionSelector(ro)); err != nil {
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

// adopt takes the ownerless revisions that the Rollout selects, and reports whether there were any.
func (r *reconciler) adopt(ctx context.Context, ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) (adopted bool, err error) {
	if len(sets) == 0 {
		return false, nil
	}
	selector := revisionSelector(ro)
	for _, rs := range sets {
		if metav1.GetControllerOf(rs) != nil || rs.DeletionTimestamp != nil || !selector.Matches(labels.Set(rs.Labels)) ||
			rs.Labels[v1alpha1.LabelPodTemplateHash] == "" || rs.Annotations[v1alpha1.AnnotationExperimentName] != "" {
			continue
		}
		// The orphans may be this very Rollout's, which is being deleted. Adopting them would have them deleted too.
		if alive, err := children.ParentAlive(ctx, r.client, ro); !alive {
			return adopted, restart(err)
		}
		if err := children.Adopt(ctx, r.client, rs, ro); err != nil {
			return adopted, err
		}
		adopted = true
	}
	return adopted, nil
}

// admit has the API server default the Rollout's template, and its webhooks change it, without storing anything.
func (r *reconciler) admit(ctx context.Context, ro *v1alpha1.Rollout, hash string) (*corev1.PodTemplateSpec, error) {
	rs := revision.NewReplicaSet(ro, hash)
	rs.Name, rs.GenerateName = "", ro.Name+"-"
	if err := r.client.Create(ctx, rs, client.DryRunAll); apierrors.IsInvalid(err) {
		return nil, explainRefusal(err)
	} else if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	// After a refusal by a quota or a policy this is the template as written, and creating it will say why.
	return &rs.Spec.Template, nil
}

func (a *actor) createReplicaSet(ctx context.Context, rs *appsv1.ReplicaSet) error {
	shard.Inherit(rs, a.stored)
	err := a.client.Create(ctx, rs)
	if !apierrors.IsAlreadyExists(err) {
		return explainRefusal(err)
	}
	var existing appsv1.ReplicaSet
	if err := a.client.Get(ctx, client.ObjectKeyFromObject(rs), &existing); err != nil {
		return err
	}
	if metav1.IsControlledBy(&existing, a.stored) || existing.DeletionTimestamp != nil {
		return fmt.Errorf("waiting for ReplicaSet %s to appear or to go: %w", rs.Name, err)
	}
	if owner := metav1.GetControllerOf(&existing); owner == nil {
		if adopted, err := a.adoptSelected(ctx, a.resolved); adopted || err != nil {
			return restart(err)
		}
	}
	collided := a.stored.Status
	collided.CollisionCount = ptr.To(ptr.Deref(collided.CollisionCount, 0) + 1)
	return restart(status.Patch(ctx, a.client, a.stored, a.stored.Status, collided))
}

// adoptSelected finds the orphans that no cache holds, as they were never in a fleet.
func (r *reconciler) adoptSelected(ctx context.Context, ro *v1alpha1.Rollout) (bool, error) {
	if selector, err := metav1.LabelSelectorAsSelector(ro.Spec.Selector); err != nil || ro.Spec.Selector == nil || selector.Empty() {
		return false, nil // reported as an invalid spec
	}
	var list appsv1.ReplicaSetList
	if err := r.listSelected(ctx, &list, ro.Namespace, ro.Spec.Selector); err != nil {
		return false, err
	}
	sets := make([]*appsv1.ReplicaSet, len(list.Items))
	for i := range list.Items {
		sets[i] = &list.Items[i]
	}
	return r.adopt(ctx, ro, sets)
}

func restart(err error) error {
	if err != nil {
		return err
	}
	return errRestart
}

// explainRefusal sorts the API server's answer to a new ReplicaSet. The paths in it hold for the Rollout too.
func explainRefusal(err error) error {
	switch {
	case apierrors.IsInvalid(err):
		return invalidSpec{causes(err)}
	case apierrors.IsForbidden(err) || apierrors.IsBadRequest(err):
		return createRefused{err}
	}
	return err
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

// updateReplicaSet leaves a template that has not changed out of the comparison, which is most of its cost.
func (a *actor) updateReplicaSet(ctx context.Context, from, to appsv1.ReplicaSet) error {
	if reflect.DeepEqual(&from.Spec.Template, &to.Spec.Template) {
		from.Spec.Template, to.Spec.Template = corev1.PodTemplateSpec{}, corev1.PodTemplateSpec{}
	}
	return a.client.Patch(ctx, &to, optimistic.MergeFrom(&from))
}

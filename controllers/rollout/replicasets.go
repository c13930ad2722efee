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
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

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
	if revision.Adoptable(a.resolved, &existing) {
		if adopted, err := a.adoptSelected(ctx, a.resolved); adopted || err != nil {
			return restart(err)
		}
	}
	collided := a.stored.Status
	collided.CollisionCount = ptr.To(ptr.Deref(collided.CollisionCount, 0) + 1)
	return restart(status.Patch(ctx, a.client, a.stored, a.stored.Status, collided))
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
	return a.client.Patch(ctx, &to, reconcile.MergeFrom(&from))
}

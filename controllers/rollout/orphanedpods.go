package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

// errOrphanedPods says that a deleted Rollout has left its pods running. A Service or a subset that then stopped
// selecting its revision would lead to unpromoted and aborted pods too.
var errOrphanedPods = errors.New("the Rollout's pods are still there")

// orphanedPodsPoll is how often to look for them again. Their end wakes nobody.
const orphanedPodsPoll = 10 * time.Second

func (o orphans) checkOrphanedPods(ctx context.Context, ref traffic.Ref, holder client.ObjectKey) error {
	var revisions client.ListOption = client.HasLabels{v1alpha1.LabelPodTemplateHash}
	if ref.Kind == serviceKind {
		var service corev1.Service
		if err := o.client.Get(ctx, ref.Key, &service); err != nil {
			return client.IgnoreNotFound(err)
		}
		revisions = client.MatchingLabels{v1alpha1.LabelPodTemplateHash: service.Spec.Selector[v1alpha1.LabelPodTemplateHash]}
	} else if !ref.PinsSubsets() {
		return nil
	}
	var list appsv1.ReplicaSetList
	if err := o.client.List(ctx, &list, client.InNamespace(holder.Namespace), revisions); err != nil {
		return err
	}
	if slices.ContainsFunc(list.Items, func(rs appsv1.ReplicaSet) bool {
		return revision.NamedAfter(holder.Name, &rs) && metav1.GetControllerOf(&rs) == nil && rs.DeletionTimestamp == nil && *rs.Spec.Replicas > 0
	}) {
		return errOrphanedPods
	}
	return nil
}

package rollout

import (
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
)

const concurrentPodPatches = 10

func (r *reconciler) relabelPods(ctx context.Context, relabel decide.RelabelPods) error {
	var pods corev1.PodList
	if err := r.listSelected(ctx, &pods, relabel.ReplicaSet.Namespace, relabel.ReplicaSet.Spec.Selector); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(concurrentPodPatches)
	for _, pod := range pods.Items {
		before := pod
		if metav1.IsControlledBy(&pod, relabel.ReplicaSet) && revision.Relabel(&pod.ObjectMeta, relabel.From, relabel.To) {
			// Only our own keys are in the patch, so it needs no condition, which a kubelet's writes would keep failing.
			group.Go(func() error { return client.IgnoreNotFound(r.client.Patch(ctx, &pod, client.MergeFrom(&before))) })
		}
	}
	return group.Wait()
}

// evict takes a disruption budget's refusal for an answer: the plan comes back to the pod.
func (r *reconciler) evict(ctx context.Context, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
	if err := r.client.SubResource("eviction").Create(ctx, pod, eviction); !apierrors.IsTooManyRequests(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}

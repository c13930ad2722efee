package rollout

import (
	"context"
	"fmt"
	"reflect"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

const concurrentPodPatches = 10

func (r *reconciliation) perform(ctx context.Context, change plan.Change) error {
	switch change := change.(type) {
	case decide.UpdateReplicaSet:
		return r.updateReplicaSet(ctx, *change.From, *change.To)
	case decide.SwitchService:
		return r.switchService(ctx, change.Service, change.Hash)
	case decide.ReleaseService:
		return r.releaseService(ctx, change.Name)
	case traffic.Edit:
		return r.rollouts.WriteRoute(ctx, change)
	case traffic.Failure:
		return change.Err
	case decide.RelabelPods:
		return r.relabelPods(ctx, change)
	case decide.Evict:
		return r.evict(ctx, change.Pod)
	case decide.Terminate:
		return client.IgnoreNotFound(r.client.Patch(ctx, change.Object, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"terminate":true}}`))))
	}
	return fmt.Errorf("no way to %s", change)
}

func (r *reconciliation) store(ctx context.Context, status *decide.Status) error {
	err := r.runner.PatchStatus(ctx, r.rollout, &r.rollout.Status, &status.RolloutStatus)
	if err == nil {
		r.metrics.finished(status.Finished)
	}
	return err
}

func (r *reconciliation) tell(ctx context.Context, events []plan.Event) {
	r.runner.Record(ctx, r.rollout, decide.CondenseEvents(events)...)
	r.metrics.told(client.ObjectKeyFromObject(r.rollout), events)
	r.notifier.Tell(r.rollout, events)
}

// updateReplicaSet leaves a template that has not changed out of the comparison, which is most of its cost.
func (r *reconciliation) updateReplicaSet(ctx context.Context, from, to appsv1.ReplicaSet) error {
	if reflect.DeepEqual(&from.Spec.Template, &to.Spec.Template) {
		from.Spec.Template, to.Spec.Template = corev1.PodTemplateSpec{}, corev1.PodTemplateSpec{}
	}
	return r.client.Patch(ctx, &to, reconcile.MergeFrom(&from))
}

// switchService leaves the server's reply in service, as one plan may switch it twice.
func (r *reconciliation) switchService(ctx context.Context, service *corev1.Service, hash string) error {
	before := service.DeepCopy()
	service.Spec.Selector = labels.Merge(service.Spec.Selector, labels.Set{v1alpha1.LabelPodTemplateHash: hash})
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, v1alpha1.AnnotationManagedBy, r.rollout.Name)
	return r.client.Patch(ctx, service, reconcile.MergeFrom(before))
}

func (r *reconciliation) releaseService(ctx context.Context, name string) error {
	service := &corev1.Service{}
	err := r.client.Get(ctx, client.ObjectKey{Namespace: r.rollout.Namespace, Name: name}, service)
	if err != nil || service.Annotations[v1alpha1.AnnotationManagedBy] != r.rollout.Name {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(r.client.Patch(ctx, decide.Released(service), reconcile.MergeFrom(service)))
}

func (r *reconciliation) relabelPods(ctx context.Context, relabel decide.RelabelPods) error {
	pods, err := r.listPods(ctx, relabel.ReplicaSet.Namespace, relabel.ReplicaSet.Spec.Selector)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(concurrentPodPatches)
	for _, pod := range pods {
		before := pod
		if metav1.IsControlledBy(&pod, relabel.ReplicaSet) && revision.Relabel(&pod.ObjectMeta, relabel.From, relabel.To) {
			// Only our own keys are in the patch, so it needs no condition, which a kubelet's writes would keep failing.
			group.Go(func() error { return client.IgnoreNotFound(r.client.Patch(ctx, &pod, client.MergeFrom(&before))) })
		}
	}
	return group.Wait()
}

// evict takes a disruption budget's refusal for an answer: a later plan comes back to the pod.
func (r *reconciliation) evict(ctx context.Context, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
	if err := r.client.SubResource("eviction").Create(ctx, pod, eviction); !apierrors.IsTooManyRequests(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}

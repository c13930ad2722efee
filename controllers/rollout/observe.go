package rollout

import (
	"context"
	"errors"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

// observe gathers what a decision needs. For a settled Rollout all of it comes from caches.
func (r *reconciler) observe(ctx context.Context, stored *v1alpha1.Rollout, fault *v1alpha1.RolloutCondition, now time.Time) (o decide.Observed, err error) {
	resolved := *stored // a write replaces stored's contents and never edits them, so the two can share
	ro := &resolved
	o.Rollout, o.Fault = ro, fault
	var found rolloutspec.Resolved
	if fault == nil {
		found, err = r.rollouts.Resolve(ctx, ro)
	}
	if fault, ok := errors.AsType[rolloutspec.Fault](err); ok {
		return o, invalidSpec{fault}
	} else if err != nil {
		return o, unreadable{err}
	}
	if o.ReplicaSets, err = r.ownReplicaSets(ctx, ro, now); err != nil {
		return o, err
	}
	admit := func() (*corev1.PodTemplateSpec, error) { return r.admit(ctx, ro, o.Hashes.Label) }
	if fault != nil {
		admit = func() (*corev1.PodTemplateSpec, error) { return ro.Spec.Template.DeepCopy(), nil }
		if found, err = r.rollouts.Salvage(ctx, ro, o.ReplicaSets); err != nil {
			return o, err
		}
	}
	o.Workload, o.Services = (*decide.Workload)(found.Workload), found.Services
	if o.Routes, err = r.rollouts.Routes(ctx, ro, traffic.Inputs{}); err != nil && fault == nil {
		return o, unreadable{err}
	}

	o.Hashes = revision.Hash(&ro.Spec.Template, ro.Status.CollisionCount)
	o.Current, err = revision.Search{
		Rollout: ro, Hashes: o.Hashes, Admit: admit,
		Vouched: fault == nil && revision.Vouched(ro) &&
			(o.Workload == nil || strconv.FormatInt(o.Workload.Generation, 10) == ro.Status.WorkloadObservedGeneration),
	}.Among(o.ReplicaSets)
	if err != nil {
		return o, err
	}
	if o.Runs, err = r.runs.Of(ro); err != nil {
		return o, err
	}
	if o.Experiments, err = r.experiments.Of(ro); err != nil {
		return o, err
	}
	if len(o.ReplicaSets) > 0 && decide.NeedsPods(ro, o.ReplicaSets, now) {
		var pods corev1.PodList
		err = r.listSelected(ctx, &pods, ro.Namespace, ro.Spec.Selector)
		o.Pods = pods.Items
	}
	return o, err
}

func (r *reconciler) listSelected(ctx context.Context, list client.ObjectList, namespace string, selector *metav1.LabelSelector) error {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return err
	}
	return r.client.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: parsed})
}

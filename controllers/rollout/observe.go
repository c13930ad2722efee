package rollout

import (
	"context"
	"errors"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

// observe gathers what a decision needs. For a settled Rollout all of it comes from caches.
func (r *reconciliation) observe(ctx context.Context, now time.Time, tried plan.Outcomes) (decide.Observed, error) {
	if r.fault == nil {
		r.fault = decide.Refused(r.rollout, decide.FailedCreate(tried))
	}
	o, err := r.read(ctx, now, tried)
	if o.Fault != r.fault {
		// A halted Rollout is read in another way, which does without what has failed.
		r.fault = o.Fault
		return r.read(ctx, now, tried)
	}
	return o, err
}

// read stops at a fault that it finds, and at whatever must be done before the rest is worth reading.
func (r *reconciliation) read(ctx context.Context, now time.Time, tried plan.Outcomes) (o decide.Observed, err error) {
	ro := new(*r.rollout) // a write replaces the Rollout's contents and never edits them, so the two can share
	o.Rollout, o.Fault, o.Tried = ro, r.fault, tried
	if o.LacksReplicas() {
		return o, nil
	}
	halted := r.fault != nil
	if !halted {
		if o.Resolved, err = r.rollouts.Resolve(ctx, ro); err != nil {
			o.Fault = r.faultOf(ctx, err)
			return o, err
		}
	}
	if o.ReplicaSets, o.Orphans, err = r.readReplicaSets(ctx, ro, now, tried); err != nil || len(o.Orphans) > 0 {
		return o, err
	}
	if halted {
		if o.Resolved, err = r.rollouts.Salvage(ctx, ro, o.ReplicaSets); err != nil {
			return o, err
		}
	}
	if o.Runs, err = r.runs.Of(ro); err != nil {
		return o, err
	}
	if o.Experiments, err = r.experiments.Of(ro); err != nil {
		return o, err
	}
	if o.Routes, err = r.rollouts.Routes(ctx, ro, traffic.Inputs{Experiments: o.Experiments, Tried: tried}); err != nil && !halted {
		o.Fault = r.faultOf(ctx, err)
		return o, err
	}
	o.Hashes = revision.Hash(&ro.Spec.Template, ro.Status.CollisionCount)
	if o.Current, err = r.findCurrent(ctx, &o); err != nil {
		if apierrors.IsInvalid(err) {
			o.Fault = decide.Refused(r.rollout, err)
		}
		return o, err
	}
	if o.NeedsPods(now) {
		o.Pods, err = r.listPods(ctx, ro.Namespace, ro.Spec.Selector)
	}
	return o, err
}

// faultOf judges a failure to read what the Rollout names. The release then stands still, but neither an abort nor an
// autoscaler waits for the next try.
func (r *reconciliation) faultOf(ctx context.Context, err error) *decide.Fault {
	if invalid, ok := errors.AsType[rolloutspec.Fault](err); ok {
		return decide.Invalid(r.rollout, invalid)
	}
	if ctx.Err() != nil || shard.Interrupted(ctx, err) {
		return nil
	}
	return decide.Frozen(err)
}

// findCurrent returns the ReplicaSet that runs the template, or nil.
func (r *reconciler) findCurrent(ctx context.Context, o *decide.Observed) (*appsv1.ReplicaSet, error) {
	ro, hash, halted := o.Rollout, o.Hashes.Label, o.Fault != nil
	return revision.Search{
		Rollout: ro, Hashes: o.Hashes,
		Vouched: !halted && revision.Vouched(ro) &&
			(o.Workload == nil || strconv.FormatInt(o.Workload.Generation, 10) == ro.Status.WorkloadObservedGeneration),
		Admit: func() (*corev1.PodTemplateSpec, error) {
			if halted {
				return ro.Spec.Template.DeepCopy(), nil
			}
			return r.admit(ctx, revision.NewReplicaSet(ro, hash), ro.Name)
		},
	}.Among(o.ReplicaSets)
}

// admit has the API server default a ReplicaSet's template, and its webhooks change it, without storing anything.
func (r *reconciler) admit(ctx context.Context, rs *appsv1.ReplicaSet, rollout string) (*corev1.PodTemplateSpec, error) {
	rs.Name, rs.GenerateName = "", rollout+"-"
	if err := r.client.Create(ctx, rs, client.DryRunAll); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	// After a refusal by a quota or a policy this is the template as written, and creating it will say why.
	return &rs.Spec.Template, nil
}

func (r *reconciler) listPods(ctx context.Context, namespace string, selector *metav1.LabelSelector) ([]corev1.Pod, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = r.client.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: parsed})
	return pods.Items, err
}

package decide

import (
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// annotationWorkloadReplicas holds the size that a Deployment had, while a Rollout is taking over from it bit by bit.
const annotationWorkloadReplicas = "flotilla.dev/replicas-before-rollout"

func hasPods(workload *rolloutspec.Workload) bool {
	return workload != nil && workload.Deployment != nil && ptr.Deref(workload.Deployment.Spec.Replicas, 1) > 0
}

// scaleWorkload sizes the Deployment that a Rollout takes over from. That begins in the first revision, and ends when
// the Rollout is Healthy with pods of its own.
func scaleWorkload(r *release, o Observed) {
	if o.Workload == nil || o.Workload.Deployment == nil || r.stable == nil || !r.stable.fresh() || r.replicas == 0 {
		return
	}
	deployment, mode := o.Workload.Deployment, r.spec.WorkloadRef.ScaleDown
	have := ptr.Deref(deployment.Spec.Replicas, 1)
	recorded, begun := deployment.Annotations[annotationWorkloadReplicas]
	if !begun {
		recorded = strconv.Itoa(int(have))
	}
	want := int32(number(recorded))
	done := r.status.Phase == v1alpha1.RolloutPhaseHealthy && r.stable.serving() >= r.replicas
	switch {
	case mode != v1alpha1.ScaleDownOnSuccess && mode != v1alpha1.ScaleDownProgressively, !begun && r.current.revision() != 1:
		return
	case done:
		want = 0
	case mode == v1alpha1.ScaleDownProgressively && r.stable.serving() > 0:
		want = min(want, max(r.replicas-r.stable.serving(), 0))
	}
	if o.Current == nil || o.Current != r.stable.observed {
		want = min(want, have) // its template is not the stable one
	}
	if want == have && (!done || !begun) {
		return
	}
	scaled := deployment.DeepCopy()
	scaled.Spec.Replicas = &want
	if metav1.SetMetaDataAnnotation(&scaled.ObjectMeta, annotationWorkloadReplicas, recorded); done {
		delete(scaled.Annotations, annotationWorkloadReplicas)
	}
	r.plan.Before(plan.Patch{From: deployment, To: scaled}, fmt.Sprintf("workloadRef.scaleDown is %s, which leaves it %d pods", mode, want))
}

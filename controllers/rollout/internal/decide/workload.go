package decide

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// annotationWorkloadReplicas holds the size that a Deployment had, while a Rollout is taking over from it bit by bit.
const annotationWorkloadReplicas = "flotilla.dev/replicas-before-rollout"

func (p *pass) workloadHasPods() bool {
	return p.Workload != nil && p.Workload.Deployment != nil && ptr.Deref(p.Workload.Deployment.Spec.Replicas, 1) > 0
}

// scaleWorkload sizes the Deployment that a Rollout takes over from. That begins in the first revision, and ends when
// the Rollout is Healthy with pods of its own.
func (p *pass) scaleWorkload() {
	if p.Workload == nil || p.Workload.Deployment == nil || p.stable == nil || !p.stable.fresh() || p.replicas == 0 {
		return
	}
	deployment, mode := p.Workload.Deployment, p.spec.WorkloadRef.ScaleDown
	have := ptr.Deref(deployment.Spec.Replicas, 1)
	recorded, begun := deployment.Annotations[annotationWorkloadReplicas]
	if !begun {
		recorded = strconv.Itoa(int(have))
	}
	want := int32(number(recorded))
	done := p.Status.Phase == v1alpha1.RolloutPhaseHealthy && p.stable.serving() >= p.replicas
	switch {
	case mode != v1alpha1.ScaleDownOnSuccess && mode != v1alpha1.ScaleDownProgressively, !begun && p.current.revision() != 1:
		return
	case done:
		want = 0
	case mode == v1alpha1.ScaleDownProgressively && p.stable.serving() > 0:
		want = min(want, max(p.replicas-p.stable.serving(), 0))
	}
	if p.Current == nil || p.Current != p.stable.was {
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
	p.doQuietly(ScaleWorkload{From: deployment, To: scaled})
}

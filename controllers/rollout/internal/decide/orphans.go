package decide

import (
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// orphanedPodsPoll is how often to look for the pods of a deleted Rollout. Their end wakes nobody.
const orphanedPodsPoll = 10 * time.Second

// A Mark is what one Rollout has left on a Service or a route object.
type Mark struct {
	Object traffic.Ref
	// Holder is nil if the mark is for the Rollout itself to see to. One that is Gone has only its name. Any other may have
	// stopped naming the object under a controller that kept no record of it.
	Holder *v1alpha1.Rollout
	Gone   bool
	// Either Service or Routes has the object.
	Service *corev1.Service
	Routes  traffic.Routes
	// ReplicaSets are those of the revisions that the object may select, once the Rollout is Gone.
	ReplicaSets []appsv1.ReplicaSet
	// Err is a read that has failed. It holds up no other mark.
	Err error
}

// OnService reports that the object is no route.
func (m Mark) OnService() bool { return m.Object.Kind == "Service" }

// UnknownTo reports a Rollout of this fleet that has no record of the object, and so will never give it back itself.
func (m Mark) UnknownTo(ro metav1.Object, served labels.Selector) bool {
	recorded := slices.Contains(traffic.Recorded(ro), m.Object)
	if m.OnService() {
		recorded = slices.Contains(strings.Split(ro.GetAnnotations()[AnnotationServices], ","), m.Object.Key.Name)
	}
	return !recorded && served.Matches(labels.Set(ro.GetLabels()))
}

// LosingPods reports a Rollout whose pods are deleted before it is.
func LosingPods(ro metav1.Object) bool {
	return ro.GetDeletionTimestamp() != nil && slices.Contains(ro.GetFinalizers(), metav1.FinalizerDeleteDependents)
}

// Orphans decides to give back what Rollouts have done to an object that they no longer use.
func Orphans(marks []Mark, _ time.Time) (p plan.Plan[struct{}]) {
	for _, m := range marks {
		switch {
		case m.Err != nil || m.Holder == nil:
			p.Err = errors.Join(p.Err, m.Err)
		case m.podsRemain():
			p.WaitFor("OrphanedPods", "the pods that the deleted Rollout "+m.Holder.Name+" has left running")
			p.Within(orphanedPodsPoll)
		case m.Service != nil && m.Service.Annotations[v1alpha1.AnnotationManagedBy] == m.Holder.Name:
			p.After(plan.Patch{From: m.Service, To: Released(m.Service)}, "Rollout "+m.Holder.Name+" no longer uses it")
		case !m.OnService() && !slices.Contains(m.Routes.Named, m.Object):
			edits, err := m.Routes.Editor().Release(m.Object)
			p.Actions, p.Err = append(p.Actions, edits...), errors.Join(p.Err, err)
		}
	}
	return p
}

// podsRemain reports that a deleted Rollout has left its pods running. A Service or a subset that then stopped selecting its
// revision would lead to unpromoted and aborted pods too.
func (m Mark) podsRemain() bool {
	return slices.ContainsFunc(m.ReplicaSets, func(rs appsv1.ReplicaSet) bool {
		return revision.NamedAfter(m.Holder.Name, &rs) && metav1.GetControllerOf(&rs) == nil && rs.DeletionTimestamp == nil && *rs.Spec.Replicas > 0
	})
}

package rolloutspec

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// A Fault is something in a Rollout, or in what it refers to, that only the user can mend.
type Fault struct{ Err error }

func (f Fault) Error() string { return f.Err.Error() }
func (f Fault) Unwrap() error { return f.Err }

// Resolved holds the objects that a valid Rollout names.
type Resolved struct {
	// Workload is nil without a workloadRef.
	Workload *Workload
	Services map[string]*corev1.Service
	// Templates are those of all its analyses.
	Templates analysisrun.TemplateSet
}

// Check returns the Fault of a Rollout whose workloadRef, if it has one, is resolved, or nil.
func Check(ro *v1alpha1.Rollout) error {
	if errs := checkRollout(ro); len(errs) > 0 {
		return Fault{errs.ToAggregate()}
	}
	return nil
}

// Alone returns the Fault that a Rollout has whatever the objects that it names are like, or nil.
func Alone(ro *v1alpha1.Rollout) error {
	if ro.Spec.WorkloadRef != nil {
		if _, err := EmptyWorkload(ro); err != nil {
			return err
		}
		ro = ro.DeepCopy()
		ro.Spec.Template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"workload": "unknown"}}}
		ro.Spec.Selector = &metav1.LabelSelector{MatchLabels: ro.Spec.Template.Labels}
	}
	return Check(ro)
}

package rolloutspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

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

// ServiceRef is a Service that a Rollout names, and where.
type ServiceRef struct {
	Name string
	Path *field.Path
}

// Services lists the Services whose selectors the strategy sets.
func Services(ro *v1alpha1.Rollout) (refs []ServiceRef) {
	add := func(name string, path ...string) {
		if name != "" {
			refs = append(refs, ServiceRef{name, field.NewPath("spec").Child("strategy", path...)})
		}
	}
	if s := ro.Spec.Strategy.BlueGreen; s != nil {
		add(s.ActiveService, "blueGreen", "activeService")
		add(s.PreviewService, "blueGreen", "previewService")
	}
	if s := ro.Spec.Strategy.Canary; s != nil {
		add(s.StableService, "canary", "stableService")
		add(s.CanaryService, "canary", "canaryService")
		if s.PingPong != nil {
			add(s.PingPong.PingService, "canary", "pingPong", "pingService")
			add(s.PingPong.PongService, "canary", "pingPong", "pongService")
		}
	}
	return refs
}

// NamesService reports whether the strategy sets a Service's selector.
func NamesService(ro *v1alpha1.Rollout, name string) bool {
	return slices.ContainsFunc(Services(ro), func(ref ServiceRef) bool { return ref.Name == name })
}

package rolloutspec

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

// A Fault is something in a Rollout, or in what it refers to, that only the user can mend.
type Fault struct{ error }

func (f Fault) Unwrap() error { return f.error }

// A Resolver checks a Rollout together with the objects that it names. It writes nothing.
type Resolver struct {
	// Read returns NotFound for an object that is missing.
	Read      func(context.Context, client.ObjectKey, client.Object) error
	Templates analysisrun.Templates
	Routers   *traffic.Routers
}

// Resolved holds the objects that a valid Rollout names.
type Resolved struct {
	// Workload is nil without a workloadRef.
	Workload *Workload
	Services map[string]*corev1.Service
}

// Resolve fills in what ro takes from its workloadRef. It returns a Fault for a release that could not be finished.
func (r Resolver) Resolve(ctx context.Context, ro *v1alpha1.Rollout) (found Resolved, err error) {
	if found.Workload, err = r.workload(ctx, ro); err != nil {
		return found, err
	}
	if errs := checkRollout(ro); len(errs) > 0 {
		return found, Fault{errs.ToAggregate()}
	}
	if found.Services, err = r.services(ctx, ro); err != nil {
		return found, err
	}
	if err := r.Templates.CheckRollout(ctx, ro); analysisrun.IsInvalid(err) {
		return found, Fault{err}
	} else if err != nil {
		return found, err
	}
	errs, err := r.Routers.Check(ctx, ro)
	if len(errs) > 0 {
		return found, Fault{errs.ToAggregate()}
	}
	return found, err
}

// Alone returns the Fault that a Rollout has whatever the objects that it names are like, or nil.
func Alone(ctx context.Context, ro *v1alpha1.Rollout) error {
	if ro.Spec.WorkloadRef != nil {
		ro = ro.DeepCopy()
		blank := Resolver{Read: func(context.Context, client.ObjectKey, client.Object) error { return nil }}
		if _, err := blank.workload(ctx, ro); err != nil {
			return err
		}
		ro.Spec.Template.Labels = map[string]string{"workload": "unknown"}
		ro.Spec.Selector = &metav1.LabelSelector{MatchLabels: ro.Spec.Template.Labels}
	}
	if errs := checkRollout(ro); len(errs) > 0 {
		return Fault{errs.ToAggregate()}
	}
	return nil
}

// services reads the Services that the strategy names, and checks that they are the Rollout's to point.
func (r Resolver) services(ctx context.Context, ro *v1alpha1.Rollout) (map[string]*corev1.Service, error) {
	services := map[string]*corev1.Service{}
	for _, ref := range Services(ro) {
		service := &corev1.Service{}
		if err := r.need(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, service, ref.Path); err != nil {
			return nil, err
		}
		if err := checkService(&ro.Spec.Template, ref, service); err != nil {
			return nil, Fault{err}
		}
		if holder := service.Annotations[v1alpha1.AnnotationManagedBy]; holder != "" && holder != ro.Name {
			var other v1alpha1.Rollout
			if err := r.Read(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: holder}, &other); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if slices.ContainsFunc(Services(&other), func(theirs ServiceRef) bool { return theirs.Name == ref.Name }) {
				return nil, Fault{field.Invalid(ref.Path, ref.Name, fmt.Sprintf("Service %q is managed by another Rollout, %s", ref.Name, holder))}
			}
		}
		services[ref.Name] = service
	}
	return services, nil
}

// RunSpec builds the spec of a run for one of the Rollout's analyses.
func (r Resolver) RunSpec(ctx context.Context, ro *v1alpha1.Rollout, analysis *v1alpha1.RolloutAnalysis) (v1alpha1.AnalysisRunSpec, error) {
	args, err := analysisrun.RolloutArgs(ro, analysis.Args, ro.Status.StableRS, ro.Status.CurrentPodHash)
	if err != nil {
		return v1alpha1.AnalysisRunSpec{}, err
	}
	return r.Templates.Spec(ctx, ro.Namespace, analysisrun.Request{
		Templates: analysis.Templates, Args: args, DryRun: analysis.DryRun, MeasurementRetention: analysis.MeasurementRetention,
	})
}

package experiment

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/experiment/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (r *reconciler) observe(ctx context.Context, experiment *v1alpha1.Experiment, tried plan.Outcomes) (o decide.Observed, err error) {
	o = decide.Observed{Experiment: experiment, Faults: map[decide.Part]string{}, Specs: map[string]v1alpha1.AnalysisRunSpec{}}
	o.AddOutcomes(tried)
	if o.ReplicaSets, err = r.replicaSets.Of(experiment); err != nil {
		return o, err
	}
	if o.Runs, err = r.observeRuns(ctx, experiment); err != nil {
		return o, err
	}
	for _, name := range decide.ServiceNames(experiment, o.ReplicaSets) {
		service := &corev1.Service{}
		if err := r.fleet.Track(ctx, beside(experiment, name), service); err == nil {
			o.Services = append(o.Services, service)
		} else if !apierrors.IsNotFound(err) {
			return o, err
		}
	}
	if o.ServiceOwners, err = r.serviceOwners(ctx, o); err != nil {
		return o, err
	}
	if name := decide.RolloutName(experiment); name != "" {
		o.Rollout = &v1alpha1.Rollout{}
		if err := r.fleet.Track(ctx, beside(experiment, name), o.Rollout); client.IgnoreNotFound(err) != nil {
			return o, err
		}
	}
	for _, analysis := range decide.Unstarted(experiment, o.Runs) {
		request, err := decide.Request(experiment, o.ReplicaSets, analysis)
		if err == nil {
			o.Specs[analysis.Name], err = analysisclient.Confirmed(r.templates, r.client).Spec(ctx, experiment.Namespace, request)
		}
		if analysisrun.IsInvalid(err) {
			o.Faults[decide.Part{Analysis: analysis.Name}] = err.Error()
		} else if err != nil {
			return o, err
		}
	}
	return o, nil
}

func (r *reconciler) serviceOwners(ctx context.Context, o decide.Observed) (owners []*v1alpha1.Experiment, _ error) {
	experiment, services := o.Experiment, o.Services
	for _, object := range o.Namesakes {
		if service, ok := object.(*corev1.Service); ok {
			services = append(slices.Clip(services), service)
		}
	}
	for _, service := range services {
		ref := metav1.GetControllerOfNoCopy(service)
		if ref == nil || ref.Kind != "Experiment" || ref.UID == experiment.UID {
			continue
		}
		owner := &v1alpha1.Experiment{}
		if err := r.client.Get(ctx, beside(experiment, ref.Name), owner); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if owner.UID != ref.UID {
			owner = &v1alpha1.Experiment{ObjectMeta: metav1.ObjectMeta{UID: ref.UID}}
		}
		owners = append(owners, owner)
	}
	return owners, nil
}

// observeRuns reads a recorded run that no cache has, as its absence is a verdict.
func (r *reconciler) observeRuns(ctx context.Context, experiment *v1alpha1.Experiment) ([]*v1alpha1.AnalysisRun, error) {
	runs, err := r.runs.Of(experiment)
	if err != nil || experiment.Status.Phase.Completed() {
		return runs, err
	}
	for _, record := range experiment.Status.AnalysisRuns {
		if record.AnalysisRun == "" || record.Phase.Completed() ||
			slices.ContainsFunc(runs, func(run *v1alpha1.AnalysisRun) bool { return run.Name == record.AnalysisRun }) {
			continue
		}
		run := &v1alpha1.AnalysisRun{}
		if err := r.client.Get(ctx, beside(experiment, record.AnalysisRun), run); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if metav1.IsControlledBy(run, experiment) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func beside(experiment *v1alpha1.Experiment, name string) client.ObjectKey {
	return client.ObjectKey{Namespace: experiment.Namespace, Name: name}
}

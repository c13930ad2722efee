package experiment

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/experiment/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

// errLearned ends a plan that the API server's answer has shown to rest on too little.
var errLearned = errors.New("the Experiment is to be decided anew")

// A visit is one reconcile, with what the API server's refusals have taught it.
type visit struct {
	*reconciler
	experiment *v1alpha1.Experiment
	namesakes  []client.Object
	faults     map[decide.Part]string
	// current says that the Experiment is known not to have changed or gone.
	current bool
}

func (r *reconciler) reconcile(ctx context.Context, experiment *v1alpha1.Experiment) (time.Duration, error) {
	if experiment.DeletionTimestamp != nil {
		return 0, nil
	}
	v := &visit{reconciler: r, experiment: experiment, faults: map[decide.Part]string{}}
	for {
		observed, err := v.observe(ctx)
		if err != nil {
			return 0, err
		}
		plan := decide.Decide(observed, time.Now())
		if err := v.act(ctx, plan); !errors.Is(err, errLearned) {
			return plan.Again, err
		}
	}
}

func (v *visit) observe(ctx context.Context) (o decide.Observed, err error) {
	o = decide.Observed{Experiment: v.experiment, Namesakes: v.namesakes, Faults: maps.Clone(v.faults), Specs: map[string]v1alpha1.AnalysisRunSpec{}}
	if o.ReplicaSets, err = v.replicaSets.Of(v.experiment); err != nil {
		return o, err
	}
	if o.Runs, err = v.observeRuns(ctx); err != nil {
		return o, err
	}
	for _, name := range decide.ServiceNames(v.experiment, o.ReplicaSets) {
		service := &corev1.Service{}
		if err := v.fleet.Track(ctx, v.key(name), service); err == nil {
			o.Services = append(o.Services, service)
		} else if !apierrors.IsNotFound(err) {
			return o, err
		}
	}
	if o.ServiceOwners, err = v.serviceOwners(ctx, o.Services); err != nil {
		return o, err
	}
	if name := decide.RolloutName(v.experiment); name != "" {
		o.Rollout = &v1alpha1.Rollout{}
		if err := v.fleet.Track(ctx, v.key(name), o.Rollout); client.IgnoreNotFound(err) != nil {
			return o, err
		}
	}
	for _, analysis := range decide.Unstarted(v.experiment, o.Runs) {
		request, err := decide.Request(v.experiment, o.ReplicaSets, analysis)
		if err == nil {
			o.Specs[analysis.Name], err = analysisclient.Confirmed(v.templates, v.client).Spec(ctx, v.experiment.Namespace, request)
		}
		if analysisrun.IsInvalid(err) {
			o.Faults[decide.Part{Analysis: analysis.Name}] = err.Error()
		} else if err != nil {
			return o, err
		}
	}
	return o, nil
}

func (v *visit) serviceOwners(ctx context.Context, services []*corev1.Service) (owners []*v1alpha1.Experiment, _ error) {
	for _, object := range v.namesakes {
		if service, ok := object.(*corev1.Service); ok {
			services = append(slices.Clip(services), service)
		}
	}
	for _, service := range services {
		ref := metav1.GetControllerOfNoCopy(service)
		if ref == nil || ref.Kind != "Experiment" || ref.UID == v.experiment.UID {
			continue
		}
		owner := &v1alpha1.Experiment{}
		if err := v.client.Get(ctx, v.key(ref.Name), owner); client.IgnoreNotFound(err) != nil {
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
func (v *visit) observeRuns(ctx context.Context) ([]*v1alpha1.AnalysisRun, error) {
	runs, err := v.runs.Of(v.experiment)
	if err != nil || v.experiment.Status.Phase.Completed() {
		return runs, err
	}
	for _, record := range v.experiment.Status.AnalysisRuns {
		if record.AnalysisRun == "" || record.Phase.Completed() ||
			slices.ContainsFunc(runs, func(run *v1alpha1.AnalysisRun) bool { return run.Name == record.AnalysisRun }) {
			continue
		}
		run := &v1alpha1.AnalysisRun{}
		if err := v.client.Get(ctx, v.key(record.AnalysisRun), run); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if metav1.IsControlledBy(run, v.experiment) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func (v *visit) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: v.experiment.Namespace, Name: name}
}

func (v *visit) act(ctx context.Context, plan decide.Plan) error {
	for _, step := range plan.Early {
		if err := v.do(ctx, step); err != nil {
			return err
		}
	}
	if err := status.PatchInline(ctx, v.client, v.experiment, v.experiment.Status, plan.Status); err != nil {
		return client.IgnoreNotFound(err)
	}
	// Late steps do not depend on each other, so one that keeps failing holds up none of the rest.
	var errs []error
	for _, step := range plan.Late {
		errs = append(errs, v.do(ctx, step))
	}
	v.events.Record(ctx, v.experiment, plan.Events...)
	return errors.Join(errs...)
}

func (v *visit) do(ctx context.Context, step decide.Step) (err error) {
	switch {
	case step.To == nil:
		err = children.Delete(ctx, v.client, step.From)
	case step.From == nil:
		err = v.create(ctx, step)
	default:
		if metav1.GetControllerOfNoCopy(step.From) == nil {
			err = v.claim(ctx, step.To)
		}
		if err == nil {
			err = v.client.Patch(ctx, step.To, reconcile.MergeFrom(step.From))
		}
	}
	if err == nil && step.Event.Reason != "" {
		v.events.Record(ctx, v.experiment, step.Event)
	}
	return err
}

// claim readies an object to become a child, unless the Experiment is being deleted.
func (v *visit) claim(ctx context.Context, child client.Object) error {
	if !v.current {
		if err := children.ParentUnchanged(ctx, v.client, v.experiment); err != nil {
			return err
		}
		v.current = true
	}
	shard.Inherit(child, v.experiment)
	return nil
}

func (v *visit) create(ctx context.Context, step decide.Step) error {
	if err := v.claim(ctx, step.To); err != nil {
		return err
	}
	switch err := v.client.Create(ctx, step.To); {
	case plan.Refused(err):
		v.faults[step.Part] = err.Error()
	case apierrors.IsAlreadyExists(err):
		namesake, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(step.To).Elem()))
		if err := v.client.Get(ctx, v.key(step.To.GetName()), namesake); err != nil {
			return err
		}
		v.namesakes = append(v.namesakes, namesake)
	default:
		return err
	}
	return errLearned
}

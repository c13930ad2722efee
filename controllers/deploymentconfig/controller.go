// Package deploymentconfig serves OpenShift's DeploymentConfigs on plain Kubernetes.
package deploymentconfig

import (
	"cmp"
	"context"
	"errors"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/instance"
	"github.com/flotilla-dev/flotilla/internal/openshift/dcversion"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	// maxEffects is more than one reconcile ever needs, unless a webhook undoes what it writes.
	maxEffects = 8
	// leftoverPoll is how often to try a name that a deleted config's child still has. Its end wakes nobody.
	leftoverPoll = time.Second
)

// Options configures the controller.
type Options struct {
	// InstanceID picks the configs whose label flotilla.dev/instance-id has that value. Without it, those that lack the
	// label are served.
	InstanceID string
}

type reconciler struct {
	client   client.Client
	events   *events.Recorder
	tags     *imagetag.Lookup
	versions *shard.Children[*corev1.ReplicationController]
	pods     *shard.Children[*corev1.Pod]
}

// Register adds the controller to a fleet. It stays off on OpenShift.
func Register(fleet *shard.Fleet, opts Options) error {
	if err := errors.Join(dcv1.AddToScheme(fleet.Scheme()), isv1.AddToScheme(fleet.Scheme())); err != nil {
		return err
	}
	r := &reconciler{client: fleet.Client(), events: events.NewRecorder(fleet.Client(), "deploymentconfig"), tags: imagetag.NewLookup(fleet)}
	c := shard.NewController(fleet, shard.ControllerOptions[*dcv1.DeploymentConfig]{
		Name: "deploymentconfig", Selector: instance.Selector(opts.InstanceID), Reconcile: r.reconcile, Precondition: r.tags.Served,
	})
	r.versions = shard.Owns[*corev1.ReplicationController](c, shard.CacheOptions{Selector: dcversion.LabelConfig})
	r.pods = shard.Owns[*corev1.Pod](c, shard.CacheOptions{Selector: openshift.DeployerPodForDeploymentLabel, Trim: keepOutcome})
	return fleet.Registerer().Register(countConfigs(c.Each))
}

// keepOutcome drops the spec of a hook's pod, which stays as long as its version.
func keepOutcome(obj client.Object) {
	if pod, ok := obj.(*corev1.Pod); ok {
		pod.Spec, pod.Status.Conditions = corev1.PodSpec{}, nil
	}
}

func (r *reconciler) reconcile(ctx context.Context, dc *dcv1.DeploymentConfig) (time.Duration, error) {
	if dc.DeletionTimestamp != nil {
		return 0, nil
	}
	o, err := r.observe(ctx, dc)
	if err != nil {
		return 0, ignoreGone(err)
	}
	for range maxEffects {
		o.Now = time.Now()
		plan := decide.Next(o.Observed)
		if plan.Effect == nil {
			if err := r.act(ctx, o.Config, plan); err != nil {
				return 0, err
			}
			return again(o, plan)
		}
		if err := r.carryOut(ctx, o, plan.Effect); err != nil {
			return 0, ignoreGone(err)
		}
		if _, ok := plan.Effect.(decide.Create); ok && o.CreateError == nil {
			// The version is under way. When a tag wakes many configs, all start before any reports it.
			return time.Millisecond, nil
		}
	}
	return 0, errors.New("the config does not keep the images that its triggers write")
}

// again returns when to come back, and the failure to back off for. One that only a new spec can cure needs neither.
func again(o *observation, plan decide.Plan) (time.Duration, error) {
	for _, err := range []error{o.CreateError, o.LaunchError, o.ImagesError} {
		switch {
		case apierrors.IsAlreadyExists(err):
			return min(cmp.Or(plan.Again, leftoverPoll), leftoverPoll), nil
		case err != nil && !apierrors.IsInvalid(err):
			return plan.Again, err
		}
	}
	return plan.Again, nil
}

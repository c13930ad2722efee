// Package deploymentconfig serves OpenShift's DeploymentConfigs on plain Kubernetes.
package deploymentconfig

import (
	"context"
	"errors"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// maxPlans is more than one reconcile ever needs, unless a webhook undoes the images that it writes.
const maxPlans = 12

// Options configures the controller. The zero value works.
type Options struct {
	// InstanceID selects the configs whose label flotilla.dev/instance-id has that value. Without it, those that lack the
	// label are served.
	InstanceID string
}

type reconciler struct {
	client   client.Client
	runner   *reconcile.Runner
	tags     *imageclient.Lookup
	versions *shard.Children[*corev1.ReplicationController]
	pods     *shard.Children[*corev1.Pod]
}

// Register adds the controller to a fleet. It stays off on OpenShift.
func Register(fleet *shard.Fleet, opts Options) error {
	if err := errors.Join(dcv1.AddToScheme(fleet.Scheme()), isv1.AddToScheme(fleet.Scheme())); err != nil {
		return err
	}
	r := &reconciler{client: fleet.Client(), runner: reconcile.NewRunner(fleet, "deploymentconfig"), tags: imageclient.NewLookup(fleet)}
	controller := shard.NewController(fleet, shard.ControllerOptions[*dcv1.DeploymentConfig]{
		Name: "deploymentconfig", Selector: instance.Selector(instance.Label, opts.InstanceID), Reconcile: r.reconcile, Precondition: r.tags.Served,
		Quarantined: reconcile.Quarantined(r.runner, markQuarantined), Forget: r.runner.Forget,
	})
	r.versions = shard.Owns[*corev1.ReplicationController](controller, shard.CacheOptions{Selector: deployconfig.LabelConfig})
	r.pods = shard.Owns[*corev1.Pod](controller, shard.CacheOptions{Selector: openshift.DeployerPodForDeploymentLabel, Trim: keepOutcome})
	return fleet.Registerer().Register(countConfigs(controller.Each))
}

// A reconciliation keeps what its observations have read from the API server, so that none reads it twice.
type reconciliation struct {
	*reconciler
	dc *dcv1.DeploymentConfig
	// searches counts the lists for versions that no cache holds.
	searches    int
	liveImages  map[imagetag.Ref]string
	oldPodsGone bool
}

func (r *reconciler) reconcile(ctx context.Context, dc *dcv1.DeploymentConfig) (time.Duration, error) {
	if dc.DeletionTimestamp != nil {
		return 0, nil
	}
	c := &reconciliation{reconciler: r, dc: dc}
	return reconcile.Run(ctx, r.runner, dc, reconcile.Steps[decide.Observed, decide.Status]{
		Observe: c.observe, Decide: decide.Decide, Perform: c.perform, Store: c.store, MaxPlans: maxPlans,
	})
}

// keepOutcome drops the spec of a hook's pod, which stays as long as its version.
func keepOutcome(obj client.Object) {
	if pod, ok := obj.(*corev1.Pod); ok {
		pod.Spec, pod.Status.Conditions = corev1.PodSpec{}, nil
	}
}

func markQuarantined(dc *dcv1.DeploymentConfig, message string) {
	if dc.Status.Condition(plan.ReasonQuarantined) == nil {
		dc.Status.Conditions = append(dc.Status.Conditions, openshift.DeploymentCondition{
			Type: plan.ReasonQuarantined, Status: corev1.ConditionTrue, Reason: plan.ReasonQuarantined, Message: message, LastTransitionTime: metav1.Now(),
		})
	}
}

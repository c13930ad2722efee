// Package deploymentconfig serves OpenShift's DeploymentConfigs on plain Kubernetes.
package deploymentconfig

import (
	"errors"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

// Options configures the controller. The zero value works.
type Options struct {
	// InstanceID selects the configs whose label flotilla.dev/instance-id has that value. Without it, those that lack the
	// label are served.
	InstanceID string
}

type reconciler struct {
	client   client.Client
	events   *events.Recorder
	tags     *imageclient.Lookup
	versions *shard.Children[*corev1.ReplicationController]
	pods     *shard.Children[*corev1.Pod]
}

// Register adds the controller to a fleet. It stays off on OpenShift.
func Register(fleet *shard.Fleet, opts Options) error {
	if err := errors.Join(dcv1.AddToScheme(fleet.Scheme()), isv1.AddToScheme(fleet.Scheme())); err != nil {
		return err
	}
	r := &reconciler{client: fleet.Client(), events: events.NewRecorder(fleet.Client(), "deploymentconfig"), tags: imageclient.NewLookup(fleet)}
	controller := shard.NewController(fleet, shard.ControllerOptions[*dcv1.DeploymentConfig]{
		Name: "deploymentconfig", Selector: instance.Selector(instance.Label, opts.InstanceID), Reconcile: r.reconcile, Precondition: r.tags.Served,
		Quarantined: status.Quarantined(r.client, r.events, markQuarantined),
	})
	r.versions = shard.Owns[*corev1.ReplicationController](controller, shard.CacheOptions{Selector: deployconfig.LabelConfig})
	r.pods = shard.Owns[*corev1.Pod](controller, shard.CacheOptions{Selector: openshift.DeployerPodForDeploymentLabel, Trim: keepOutcome})
	return fleet.Registerer().Register(countConfigs(controller.Each))
}

// keepOutcome drops the spec of a hook's pod, which stays as long as its version.
func keepOutcome(obj client.Object) {
	if pod, ok := obj.(*corev1.Pod); ok {
		pod.Spec, pod.Status.Conditions = corev1.PodSpec{}, nil
	}
}

func markQuarantined(dc *dcv1.DeploymentConfig, message string) {
	if dc.Status.Condition(status.ReasonQuarantined) == nil {
		dc.Status.Conditions = append(dc.Status.Conditions, openshift.DeploymentCondition{
			Type: status.ReasonQuarantined, Status: corev1.ConditionTrue, Reason: status.ReasonQuarantined, Message: message, LastTransitionTime: metav1.Now(),
		})
	}
}

// Package rollout serves Argo Rollouts' Rollouts: canary and blue-green releases, with their analyses and traffic.
package rollout

import (
	"context"
	"time"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/notifications"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/tolerant"
	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// Options configures the controller. The zero value works.
type Options struct {
	// InstanceID selects the Rollouts whose label argo-rollouts.argoproj.io/controller-instance-id has that value.
	// Without it, those that lack the label are served.
	InstanceID string
	// ObjectMetrics exports series for each Rollout.
	ObjectMetrics bool
	// ControlNamespace holds the configuration of notifications. The default is the fleet's.
	ControlNamespace string
	// SharedRouteNamespaces hold routes that Rollouts of other namespaces may edit. "*" stands for all.
	SharedRouteNamespaces []string
	// SelfServiceNotificationNamespaces may configure notifications for their own Rollouts. "*" stands for all.
	SelfServiceNotificationNamespaces []string
	// NotificationEngine brings the services that notifications go to. Without it, none is sent, and subscribers get a warning.
	NotificationEngine notify.Engine
}

// AddFlags binds the controller's own options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.SharedRouteNamespaces, "shared-route-namespaces", nil, "namespaces whose routes a Rollout of any namespace may edit, or *")
	flags.StringSliceVar(&o.SelfServiceNotificationNamespaces, "self-service-notification-namespaces", nil, "namespaces whose own notification ConfigMap is served, or *")
}

type reconciler struct {
	fleet    *shard.Fleet
	client   client.Client
	runner   *reconcile.Runner
	metrics  *collector
	notifier *notifications.Notifier
	wake     func(client.ObjectKey)

	replicaSets *shard.Children[*appsv1.ReplicaSet]
	runs        *shard.Children[*v1alpha1.AnalysisRun]
	experiments *shard.Children[*v1alpha1.Experiment]
	rollouts    rolloutclient.Client
}

// A reconciliation is one reconcile of a Rollout.
type reconciliation struct {
	*reconciler
	rollout *v1alpha1.Rollout
	// fault, once found, holds for the rest of the reconcile.
	fault *decide.Fault
}

// Register adds the controller to a fleet.
func Register(fleet *shard.Fleet, opts Options) error {
	if err := v1alpha1.AddToScheme(fleet.Scheme()); err != nil {
		return err
	}
	selector := instance.Selector(v1alpha1.LabelInstanceID, opts.InstanceID)
	notifier, err := notifications.New(fleet, notifications.Options{
		Engine: opts.NotificationEngine, Namespace: opts.ControlNamespace, SelfServiceNamespaces: opts.SelfServiceNotificationNamespaces,
		ObjectMetrics: opts.ObjectMetrics,
	})
	if err != nil {
		return err
	}
	r := &reconciler{
		fleet: fleet, client: fleet.Client(), runner: reconcile.NewRunner(fleet, "rollout"), metrics: newMetrics(opts.ObjectMetrics),
		notifier: notifier,
	}
	// Templates are read whatever their instance id, so that a Rollout can change controllers without them.
	r.rollouts = rolloutclient.Client{
		Client: fleet.Client(), Read: fleet.Track, Templates: analysisclient.ShareTemplates(fleet, ""), SharedRouteNamespaces: opts.SharedRouteNamespaces,
	}
	controller := shard.NewController(fleet, shard.ControllerOptions[*v1alpha1.Rollout]{
		Name: "rollout", Selector: selector, Reconcile: notifier.After(r.reconcile, r.client), Invalid: r.refuseMalformed,
		Urgent: func(ro *v1alpha1.Rollout) bool { return ro.Status.Abort },
		Quarantined: reconcile.Quarantined(r.runner, func(ro *v1alpha1.Rollout, message string) {
			ro.Status.Phase, ro.Status.Message = v1alpha1.RolloutPhaseDegraded, message
		}),
		Forget: func(key client.ObjectKey) {
			r.runner.Forget(key)
			r.metrics.forget(key)
			notifier.Forget(key)
		},
	})
	r.replicaSets = shard.Owns[*appsv1.ReplicaSet](controller, shard.CacheOptions{Selector: v1alpha1.LabelPodTemplateHash})
	r.runs = shard.Owns[*v1alpha1.AnalysisRun](controller, shard.CacheOptions{Selector: selector})
	r.experiments = shard.Owns[*v1alpha1.Experiment](controller, shard.CacheOptions{Selector: selector})
	r.metrics.each, r.wake = controller.Each, controller.Enqueue
	notifier.Children, notifier.Wake = notifications.Children{ReplicaSets: r.replicaSets, Runs: r.runs, Experiments: r.experiments}, controller.Enqueue
	if err := r.releaseOrphans(selector); err != nil {
		return err
	}
	return fleet.Registerer().Register(r.metrics)
}

func (r *reconciler) reconcile(ctx context.Context, ro *v1alpha1.Rollout) (time.Duration, error) {
	if ro.DeletionTimestamp != nil {
		return 0, nil
	}
	var fault *decide.Fault
	if shard.UrgentOnly(ctx) {
		fault = decide.Frozen(nil)
	}
	start := time.Now()
	again, err := r.run(ctx, ro, fault)
	r.metrics.reconciles.Observe(client.ObjectKeyFromObject(ro), time.Since(start), err != nil && !apierrors.IsConflict(err))
	return again, err
}

// refuseMalformed halts a Rollout with a value that the CRD lets through and the types do not, such as a malformed quantity.
func (r *reconciler) refuseMalformed(ctx context.Context, root *metav1.PartialObjectMetadata, _ error) error {
	object, ro := tolerant.Blank(), &v1alpha1.Rollout{}
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(root), object); err != nil {
		return client.IgnoreNotFound(err)
	}
	faults, err := tolerant.Decode(object, ro)
	if err != nil || len(faults) == 0 || ro.DeletionTimestamp != nil { // it has been mended or deleted meanwhile
		return err
	}
	tolerating := *r
	tolerating.client = tolerant.Unwatched(r.client)
	tolerating.runner = r.runner.WithClient(tolerating.client)
	again, err := tolerating.run(ctx, ro, decide.Malformed(ro, faults.ToAggregate()))
	if key := client.ObjectKeyFromObject(ro); again > 0 {
		time.AfterFunc(again, func() { r.wake(key) })
	}
	return err
}

func (r *reconciler) run(ctx context.Context, ro *v1alpha1.Rollout, fault *decide.Fault) (time.Duration, error) {
	c := &reconciliation{reconciler: r, rollout: ro, fault: fault}
	return reconcile.Run(ctx, r.runner, ro, reconcile.Steps[decide.Observed, decide.Status]{
		Observe: c.observe, Decide: decide.Decide, Perform: c.perform, Store: c.store, Tell: c.tell,
	})
}

// Package notifications sends a Rollout's notifications, as Argo Rollouts' ConfigMap and the Rollout's annotations ask.
package notifications

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/notify/notifyclient"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// Reconcile is that of the Rollout controller. It must leave the Rollout as the API server has it.
type Reconcile = func(context.Context, *v1alpha1.Rollout) (time.Duration, error)

// A Notifier serves the Rollouts of one replica. Set its fields before the fleet runs.
type Notifier struct {
	Children Children
	// Wake has a Rollout reconciled.
	Wake func(client.ObjectKey)

	client  *notifyclient.Client
	runner  *reconcile.Runner
	metrics *collector

	mu sync.Mutex
	// told has the Events whose messages have yet to be stored.
	told map[client.ObjectKey][]decide.Occasion
}

// Children reads what a Rollout controls.
type Children struct {
	ReplicaSets *shard.Children[*appsv1.ReplicaSet]
	Runs        *shard.Children[*v1alpha1.AnalysisRun]
	Experiments *shard.Children[*v1alpha1.Experiment]
}

// Options configures a Notifier.
type Options struct {
	Engine notify.Engine
	// Namespace holds the configuration for all Rollouts. The default is the fleet's.
	Namespace string
	// SelfServiceNamespaces may have one of their own as well. "*" stands for all.
	SelfServiceNamespaces []string
	ObjectMetrics         bool
}

// New returns the Notifier of a fleet.
func New(fleet *shard.Fleet, opts Options) (*Notifier, error) {
	n := &Notifier{runner: reconcile.NewRunner(fleet, "rollout-notifications"), told: map[client.ObjectKey][]decide.Occasion{}}
	n.client = notifyclient.New(fleet, notifyclient.Options{
		Engine: opts.Engine, ConfigMap: "argo-rollouts-notification-configmap", Secret: "argo-rollouts-notification-secret",
		Namespace: cmp.Or(opts.Namespace, fleet.Namespace()), SelfServiceNamespaces: opts.SelfServiceNamespaces,
		Wake: func(key client.ObjectKey) { n.Wake(key) },
	})
	if !opts.ObjectMetrics {
		return n, nil
	}
	n.metrics = newMetrics()
	return n, fleet.Registerer().Register(n.metrics)
}

// Forget drops what is kept for a Rollout.
func (n *Notifier) Forget(key client.ObjectKey) {
	n.forgetEvents(key)
	n.client.Forget(key)
	n.runner.Forget(key)
	n.metrics.forget(key)
}

func (n *Notifier) forgetEvents(key client.ObjectKey) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.told, key)
}

// Tell notes Events of the Rollout that is being reconciled.
func (n *Notifier) Tell(ro *v1alpha1.Rollout, events []plan.Event) {
	key := client.ObjectKeyFromObject(ro)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, event := range events[:min(len(events), notify.MaxWaiting-len(n.told[key]))] {
		n.told[key] = append(n.told[key], decide.Occasion{Event: event, ID: rand.Uint32()})
	}
}

// After returns a reconciler that notifies once the given one has done its work. It writes the Rollout through c.
func (n *Notifier) After(first Reconcile, c client.Writer) Reconcile {
	return func(ctx context.Context, ro *v1alpha1.Rollout) (time.Duration, error) {
		experiment := ro.Status.Canary.CurrentExperiment
		again, err := first(ctx, ro)
		if ro.DeletionTimestamp != nil {
			return again, err
		}
		retry, unsent := reconcile.Run(ctx, n.runner, ro, reconcile.Steps[decide.NotificationsObserved, notify.Status]{
			Observe: func(ctx context.Context, now time.Time, _ plan.Outcomes) (decide.NotificationsObserved, error) {
				return n.observe(ctx, ro, experiment, now)
			},
			Decide: decide.Notifications,
			Store:  func(ctx context.Context, status *notify.Status) error { return n.store(ctx, c, ro, status) },
			Perform: func(_ context.Context, change plan.Change) error {
				n.client.Start(ro, change.(notify.Send))
				return nil
			},
		})
		if retry > 0 && (again <= 0 || again > retry) {
			again = retry
		}
		return again, errors.Join(err, client.IgnoreNotFound(unsent))
	}
}

func (n *Notifier) observe(ctx context.Context, ro *v1alpha1.Rollout, experiment string, now time.Time) (decide.NotificationsObserved, error) {
	n.mu.Lock()
	o := decide.NotificationsObserved{Rollout: ro, Told: n.told[client.ObjectKeyFromObject(ro)], Experiment: experiment, Random: rand.Uint32()}
	n.mu.Unlock()
	var err error
	if o.Observed, err = n.client.Observe(ctx, ro, o.Updated(), now); err != nil || len(o.Configs)+len(o.Outbox) == 0 {
		return o, err
	}
	var errs [3]error
	o.ReplicaSets, errs[0] = n.Children.ReplicaSets.Of(ro)
	o.Runs, errs[1] = n.Children.Runs.Of(ro)
	o.Experiments, errs[2] = n.Children.Experiments.Of(ro)
	return o, errors.Join(errs[:]...)
}

// store keeps the Events after a failure, so that they give their messages again.
func (n *Notifier) store(ctx context.Context, c client.Writer, ro *v1alpha1.Rollout, status *notify.Status) error {
	if err := n.client.Store(ctx, c, ro, status); err != nil {
		return err
	}
	key := client.ObjectKeyFromObject(ro)
	n.forgetEvents(key)
	for _, outcome := range status.Outcomes {
		n.metrics.count(key, outcome)
	}
	return nil
}

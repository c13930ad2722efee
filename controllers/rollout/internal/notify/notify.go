// Package notify sends a Rollout's notifications through argoproj/notifications-engine, as Argo Rollouts' ConfigMap and
// the Rollout's annotations ask.
//
// Sends run in the background. A message is kept in an annotation until it has arrived, so a new owner finds it.
package notify

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/shard"
)

// Reconcile is that of the Rollout controller. It must leave the Rollout as the API server has it.
type Reconcile = func(context.Context, *v1alpha1.Rollout) (time.Duration, error)

// A Notifier serves the Rollouts of one replica. Set its fields before the fleet runs.
type Notifier struct {
	Children Children
	// Wake has a Rollout reconciled.
	Wake func(client.ObjectKey)

	events     *events.Recorder
	source     *source
	teams      *teams
	metrics    *collector
	unreadable sync.Once

	mu    sync.Mutex
	desks map[client.ObjectKey]*desk
}

// Options configures a Notifier.
type Options struct {
	// Namespace holds the configuration for all Rollouts. The default is the fleet's.
	Namespace string
	// SelfServiceNamespaces may have one of their own as well. "*" stands for all.
	SelfServiceNamespaces []string
	ObjectMetrics         bool
}

// New returns the Notifier of a fleet.
func New(fleet *shard.Fleet, opts Options) (*Notifier, error) {
	n := &Notifier{
		events: events.NewRecorder(fleet.Client(), "rollout"), desks: map[client.ObjectKey]*desk{},
		teams: &teams{reader: fleet.Client(), allowed: opts.SelfServiceNamespaces, read: map[string]reading{}},
	}
	n.source = newSource(fleet, cmp.Or(opts.Namespace, fleet.Namespace()), n.teams)
	if !opts.ObjectMetrics {
		return n, nil
	}
	n.metrics = newMetrics()
	return n, n.metrics.register(fleet.Registerer())
}

func (n *Notifier) deskOf(key client.ObjectKey) *desk {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.desks[key] == nil {
		n.desks[key] = &desk{sending: map[receiver]bool{}}
	}
	return n.desks[key]
}

func (n *Notifier) clear(key client.ObjectKey) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.desks, key)
}

// Forget drops what is kept for a Rollout. Sends that are under way go on.
func (n *Notifier) Forget(key client.ObjectKey) {
	n.clear(key)
	n.metrics.forget(key)
}

// Tell notes Events of the Rollout that is being reconciled.
func (n *Notifier) Tell(ro *v1alpha1.Rollout, told []events.Event) {
	d := n.deskOf(client.ObjectKeyFromObject(ro))
	for _, event := range told[:min(len(told), maxWaiting-len(d.occasions))] {
		d.occasions = append(d.occasions, occasion{Event: event, id: rand.Uint32()})
	}
}

// After returns a reconciler that notifies once the given one has done its work. It writes the Rollout through c.
func (n *Notifier) After(reconcile Reconcile, c client.Writer) Reconcile {
	return func(ctx context.Context, ro *v1alpha1.Rollout) (time.Duration, error) {
		key, experiment := client.ObjectKeyFromObject(ro), ro.Status.Canary.CurrentExperiment
		again, err := reconcile(ctx, ro)
		if ro.DeletionTimestamp != nil {
			return again, err
		}
		v := &visit{Notifier: n, client: c, ro: ro, experiment: experiment, desk: n.deskOf(key), now: time.Now()}
		err = errors.Join(err, v.notify(ctx))
		if v.again > 0 && (again <= 0 || again > v.again) {
			again = v.again
		}
		if v.desk.idle() {
			n.clear(key)
		}
		return again, err
	}
}

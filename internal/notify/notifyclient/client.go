// Package notifyclient reads the configuration of notifications, stores their state on an object, and sends them in the background.
package notifyclient

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// Options configures a Client.
type Options struct {
	// Without an Engine, every configuration has a fault that says so.
	Engine notify.Engine
	// ConfigMap and Secret name the configuration. That in Namespace is for all objects.
	ConfigMap, Secret, Namespace string
	// SelfServiceNamespaces may have one of their own as well. "*" stands for all.
	SelfServiceNamespaces []string
	// Wake has an object reconciled.
	Wake func(client.ObjectKey)
}

// A Client serves the objects of one kind on one replica.
type Client struct {
	opts       Options
	log        logr.Logger
	fleet      *fleetConfig
	teams      *teamConfigs
	unreadable sync.Once
	tries      reconcile.Background[notify.Try, notify.Outcome]

	mu sync.Mutex
	// stored has each object's outbox as it was stored last.
	stored map[client.ObjectKey]notify.Outbox
}

// New returns a Client whose sends end with the fleet.
func New(fleet *shard.Fleet, opts Options) *Client {
	c := &Client{opts: opts, log: fleet.Logger().WithName("notifications"), stored: map[client.ObjectKey]notify.Outbox{}}
	c.fleet, c.teams = newFleetConfig(fleet, opts, c.log), &teamConfigs{opts: opts, reader: fleet.Client(), read: map[string]reading{}}
	c.tries.Wake = opts.Wake
	fleet.Go(c.tries.Run)
	return c
}

// Observe reads the state of an object's notifications. With explain, it reads its namespace's configuration even if that
// is not served, so that the team can be told so.
func (c *Client) Observe(ctx context.Context, object client.Object, explain bool, now time.Time) (o notify.Observed, _ error) {
	fleets, err := c.fleet.get(ctx)
	if err != nil && (notify.Subscribes(object) || ctx.Err() != nil) {
		return o, fmt.Errorf("notifications: %w", err)
	} else if err != nil {
		c.unreadable.Do(func() { c.log.Error(err, "cannot read the configuration of notifications") })
	}
	var own *config
	if namespace := object.GetNamespace(); namespace != c.opts.Namespace && (c.teams.allows(namespace) || explain) {
		if own, err = c.teams.get(ctx, namespace, now); err != nil && c.teams.allows(namespace) {
			return o, fmt.Errorf("notifications: %w", err)
		}
	}
	o.Configs, o.ConfigMap = observeConfigs(fleets, own), client.ObjectKey{Namespace: c.opts.Namespace, Name: c.opts.ConfigMap}
	o.Finished, o.Running = c.tries.Observe(object)
	c.mu.Lock()
	last := c.stored[client.ObjectKeyFromObject(object)]
	c.mu.Unlock()
	o.Load(object.GetAnnotations(), last)
	return o, nil
}

// Store writes a status to an object's annotations, and logs the failures that it reports.
func (c *Client) Store(ctx context.Context, writer client.Writer, object client.Object, status *notify.Status) error {
	if err := annotate(ctx, writer, object, status.Annotations()); err != nil {
		return err
	}
	key := client.ObjectKeyFromObject(object)
	for _, outcome := range status.Outcomes {
		if outcome.Reported {
			c.log.Error(outcome.Err, "cannot send a notification", "object", key.String(), "trigger", outcome.Trigger, "service", outcome.To.Service, "retry", outcome.Retry)
		}
	}
	c.tries.Keep(object, status.Running.Has)
	c.remember(key, status.Outbox)
	return nil
}

// annotate has no resourceVersion to lose to, since the owner alone writes these annotations.
func annotate(ctx context.Context, writer client.Writer, object client.Object, annotations map[string]string) error {
	changes := map[string]*string{}
	for key, value := range annotations {
		if old := object.GetAnnotations()[key]; value == "" && old != "" {
			changes[key] = nil
		} else if value != old {
			changes[key] = &value
		}
	}
	if len(changes) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": object.GetUID(), "annotations": changes}})
	if err != nil {
		return err
	}
	return writer.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

// Start sends a message, and wakes the object when there is an outcome.
func (c *Client) Start(object client.Object, send notify.Send) {
	c.tries.Start(object, send.Try, func(ctx context.Context) notify.Outcome {
		retry, err := send.Through.Send(ctx, send.Message)
		return notify.Outcome{Message: send.Message, Err: err, Retry: retry, Took: time.Since(send.Try.Started)}
	})
}

// Forget drops what is kept for an object.
func (c *Client) Forget(key client.ObjectKey) {
	c.tries.Forget(key)
	c.remember(key, nil)
}

func (c *Client) remember(key client.ObjectKey, outbox notify.Outbox) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stored[key] = outbox; len(outbox) == 0 {
		delete(c.stored, key)
	}
}

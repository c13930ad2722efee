package application

import (
	"context"

	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/webhook"
	"github.com/flotilla-dev/flotilla/shard"
)

// receivePushes serves the webhook, and follows the pushes that any replica has received.
func (r *reconciler) receivePushes(fleet *shard.Fleet) error {
	core, err := coreclient.NewForConfig(fleet.Config())
	if err != nil {
		return err
	}
	relay, secrets := webhook.Relay{Client: core, Namespace: fleet.Namespace()}, webhook.NewSecrets(core.Secrets(r.opts.ControlNamespace))
	secret := func(ctx context.Context, key string) (string, error) {
		value, err := secrets.Get(ctx, key)
		if err != nil {
			fleet.Logger().Error(err, "cannot read the webhook's secret", "key", key)
		}
		return value, err
	}
	r.opts.Routes.Handle(webhook.Path, webhook.Handler{Secret: secret, Publish: relay.Publish}.Routes())
	fleet.Go(func(ctx context.Context) { relay.Watch(ctx, r.pushed) })
	return nil
}

// pushed refreshes the Applications that follow what was pushed, first those whose files have changed.
func (r *reconciler) pushed(push webhook.Push) {
	for _, url := range push.URLs {
		r.renderer.Invalidate(url)
	}
	var first, later []client.ObjectKey
	unaffected := r.renderer.Unaffected(push.Files)
	r.refreshes.Each(func(app *v1alpha1.Application) {
		switch {
		case !push.Concerns(app.Spec.AllSources()):
		case unaffected[app.InstanceName(r.opts.ControlNamespace)]:
			later = append(later, client.ObjectKeyFromObject(app))
		default:
			first = append(first, client.ObjectKeyFromObject(app))
		}
	})
	for _, key := range append(first, later...) {
		r.refreshes.Enqueue(key)
	}
}

package application

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/ui"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/shard"
)

// serveUI sets up publishing to Argo CD's Redis, if that is asked for.
func (r *reconciler) serveUI(fleet *shard.Fleet) (err error) {
	if r.opts.ui.Address == "" {
		return nil
	}
	host := ui.Host{Refresh: r.compareInFull, Credentials: r.redisCredentials, Log: fleet.Logger(), Memory: fleet.Memory().Size() / 16}
	// Beside a fleet with an instance id, Argo CD's own controller still describes the clusters.
	if r.opts.InstanceID == "" {
		host.Clusters = r.clusters.Describe
	}
	if r.ui, err = ui.New(r.opts.ui, host); err != nil {
		return err
	}
	fleet.Go(r.ui.Run)
	return fleet.Registerer().Register(r.ui.Metric())
}

func (r *reconciler) compareInFull(key client.ObjectKey) {
	if state := r.states.find(key); state != nil {
		state.view.Invalidate()
	}
	r.refreshes.Enqueue(key)
}

// redisCredentials reads the Secret for each connection, so that a new password needs no restart.
func (r *reconciler) redisCredentials(ctx context.Context) (user, password string, err error) {
	var secret corev1.Secret
	if name := r.opts.ui.Secret; name != "" {
		err = client.IgnoreNotFound(r.client.Get(ctx, client.ObjectKey{Namespace: r.opts.ControlNamespace, Name: name}, &secret))
	}
	return strings.TrimSpace(string(secret.Data["auth_username"])), strings.TrimSpace(string(secret.Data["auth"])), err
}

func (f *refresh) show(ctx context.Context, update *decide.Update) {
	o := f.observed
	shown := cmp.Or(o.Comparison, o.Owned)
	if shown == nil {
		return
	}
	key, snapshot := client.ObjectKeyFromObject(f.app), &ui.Snapshot{
		Subject: f.subject, Items: shown.Items, Unrendered: o.Comparison == nil, Orphans: o.Warnings.Orphans,
		Cluster: f.session.Reader(), Assess: f.health.Assess, Mask: argocd.NewSecretMask(f.sources.Config), Size: f.session.Memory.Used(),
	}
	if o.Demand.Requested && !update.Starts(f.app) {
		f.ui.ShowNow(ctx, key, snapshot)
	} else {
		f.ui.Show(key, snapshot)
	}
}

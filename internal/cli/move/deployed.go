package move

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/destination"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// unmarkDeployed takes the app-slot label off what a released Application has deployed. The label means nothing to
// Argo CD, so a failure is only noted.
func (t *transfer) unmarkDeployed(ctx context.Context) {
	objects := deployed(t.app)
	if len(objects) == 0 {
		return
	}
	c, err := t.destination(ctx)
	// A replica may be labelling them still.
	if err = errors.Join(err, sleep(ctx, t.settle/2)); err == nil {
		for _, obj := range objects {
			failure := c.Get(ctx, client.ObjectKeyFromObject(obj), obj)
			if failure == nil {
				failure = edit(ctx, c, obj, func(meta *metav1.ObjectMeta) { delete(meta.Labels, applications.LabelAppSlot) })
			}
			if !meta.IsNoMatchError(failure) {
				err = errors.Join(err, client.IgnoreNotFound(failure))
			}
		}
	}
	if err != nil {
		t.note(t.obj, fmt.Sprintf("some of its objects may keep the label %s, which does no harm: %v", applications.LabelAppSlot, err))
	}
}

// deployed includes the hooks of the last sync.
func deployed(app *applications.Application) (objects []*object) {
	add := func(kind schema.GroupVersionKind, namespace, name string) {
		if name != "" {
			obj := &object{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
			obj.SetGroupVersionKind(kind)
			objects = append(objects, obj)
		}
	}
	for _, r := range app.Status.Resources {
		add(schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind}, r.Namespace, r.Name)
	}
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil {
		for _, r := range state.SyncResult.Resources {
			if r.HookType != "" {
				add(schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind}, r.Namespace, r.Name)
			}
		}
	}
	return objects
}

func (t *transfer) destination(ctx context.Context) (client.Client, error) {
	if home, err := settings.ResolveCluster(t.app.Spec.Destination, nil, true); err == nil && home.Server == applications.InClusterServer {
		return t.client, nil
	}
	var list corev1.SecretList
	if err := t.client.List(ctx, &list, client.InNamespace(t.argoCDNamespace), client.MatchingLabels{applications.LabelSecretType: "cluster"}); err != nil {
		return nil, err
	}
	var secrets []*corev1.Secret
	for i := range list.Items {
		secrets = append(secrets, &list.Items[i])
	}
	cluster, err := settings.ResolveCluster(t.app.Spec.Destination, secrets, true)
	if err != nil {
		return nil, err
	}
	config, err := destination.RESTConfig(cluster, t.config)
	if err != nil {
		return nil, err
	}
	config.Timeout, config.WarningHandlerWithContext = t.timeout, rest.NoWarnings{}
	return client.New(config, client.Options{})
}

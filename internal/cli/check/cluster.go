package check

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/cli/inspect"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

const (
	workers  = 8
	pageSize = 500
)

func (c *checker) checkCluster(ctx context.Context) error {
	api, err := c.cluster.Client(clientgoscheme.AddToScheme, rollouts.AddToScheme, applications.AddToScheme)
	if err != nil {
		return err
	}
	c.inspector = inspect.InCluster(ctx, api, c.controlNamespace)
	c.inspector.SharedRouteNamespaces = c.sharedRoutes
	// passed holds the Applications that are fit to compare, and apps says whether there are any Applications.
	var passed []client.ObjectKey
	var apps bool
	for _, kind := range c.inspector.Kinds() {
		var group errgroup.Group
		group.SetLimit(workers)
		err := c.each(ctx, api, kind, func(obj *unstructured.Unstructured) {
			c.note(obj)
			apps = apps || kind.Kind == "Application"
			group.Go(func() error {
				if c.checkObject(ctx, obj, "") && kind.Kind == "Application" {
					c.mu.Lock()
					defer c.mu.Unlock()
					passed = append(passed, client.ObjectKeyFromObject(obj))
				}
				return nil
			})
		})
		_ = group.Wait() // Its functions return no error.
		if apierrors.IsForbidden(err) {
			c.add(&c.Unchecked, finding{Kind: kind.Kind}, err.Error())
		} else if err != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
		}
	}
	if apps {
		c.checkSettings(ctx, api)
		c.checkSecrets(ctx, api)
	}
	if c.compare && len(passed) > 0 {
		return c.compareAll(ctx, api, passed)
	}
	return nil
}

// each is a page ahead at most. The objects stay unstructured, so that one that does not decode hides no other.
func (c *checker) each(ctx context.Context, api client.Client, kind schema.GroupVersionKind, handle func(*unstructured.Unstructured)) error {
	empty := &unstructured.UnstructuredList{}
	empty.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	for page, err := range reconcile.Pages(ctx, api, empty, client.InNamespace(c.namespace), client.Limit(pageSize)) {
		if err != nil {
			return err
		}
		for i := range page.Items {
			handle(&page.Items[i])
		}
	}
	return nil
}

func (c *checker) checkSettings(ctx context.Context, api client.Client) {
	cm := &unstructured.Unstructured{}
	cm.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	switch err := api.Get(ctx, client.ObjectKey{Namespace: c.controlNamespace, Name: settings.ConfigMap}, cm); {
	case err == nil:
		c.note(cm)
		c.checkObject(ctx, cm, "")
	case !apierrors.IsNotFound(err):
		c.add(&c.Unchecked, finding{Kind: "ConfigMap", Namespace: c.controlNamespace, Name: settings.ConfigMap}, err.Error())
	}
}

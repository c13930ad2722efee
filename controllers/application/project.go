package application

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// projects holds a deleted AppProject that has the resources finalizer for as long as Applications use it.
type projects struct {
	client client.Client
	opts   Options
	// namespaces are where Applications are looked for; "" is all.
	namespaces []string
}

func registerProjects(fleet *shard.Fleet, opts Options) {
	p := projects{client: fleet.Client(), opts: opts, namespaces: []string{opts.ControlNamespace}}
	if len(opts.Namespaces) > 0 {
		if p.namespaces = fleet.WatchNamespaces(); len(p.namespaces) == 0 {
			p.namespaces = []string{""}
		}
	}
	shard.NewController(fleet, shard.ControllerOptions[*v1alpha1.AppProject]{
		Name: "application-project", Namespaces: []string{opts.ControlNamespace}, Workers: 1, Reconcile: p.reconcile,
	})
}

func (p projects) reconcile(ctx context.Context, project *v1alpha1.AppProject) (time.Duration, error) {
	if project.DeletionTimestamp == nil || !slices.Contains(project.Finalizers, v1alpha1.FinalizerResources) {
		return 0, nil
	}
	for _, namespace := range p.namespaces {
		if used, err := p.used(ctx, project.Name, namespace); used || err != nil {
			return retryPause, err
		}
	}
	patch := reconcile.MergeFrom(project.DeepCopy())
	project.Finalizers = without(project.Finalizers, func(name string) bool { return name == v1alpha1.FinalizerResources })
	return 0, client.IgnoreNotFound(p.client.Patch(ctx, project, patch))
}

// used reads live, since the project's Applications are spread over all replicas.
func (p projects) used(ctx context.Context, name, namespace string) (bool, error) {
	for page, err := range reconcile.Pages(ctx, p.client, &v1alpha1.ApplicationList{}, client.InNamespace(namespace), client.Limit(200)) {
		if err != nil {
			return false, err
		}
		for _, app := range page.Items {
			if app.Spec.ProjectName() == name && p.opts.servesNamespace(app.Namespace) {
				return true, nil
			}
		}
	}
	return false, nil
}

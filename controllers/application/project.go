package application

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// projects holds a deleted AppProject that has the resources finalizer for as long as Applications use it.
type projects struct {
	client client.Client
	runner *reconcile.Runner
	opts   Options
	// namespaces are where Applications are looked for; "" is all.
	namespaces []string
}

func registerProjects(fleet *shard.Fleet, opts Options) {
	p := projects{client: fleet.Client(), runner: reconcile.NewRunner(fleet, "application-project"), opts: opts, namespaces: []string{opts.ControlNamespace}}
	if len(opts.Namespaces) > 0 {
		if p.namespaces = fleet.WatchNamespaces(); len(p.namespaces) == 0 {
			p.namespaces = []string{""}
		}
	}
	shard.NewController(fleet, shard.ControllerOptions[*v1alpha1.AppProject]{
		Name: "application-project", Namespaces: []string{opts.ControlNamespace}, Workers: 1, Reconcile: p.reconcile, Forget: p.runner.Forget,
	})
}

func (p projects) reconcile(ctx context.Context, project *v1alpha1.AppProject) (time.Duration, error) {
	again, err := reconcile.Run(ctx, p.runner, project, reconcile.Steps[decide.ObservedProject, struct{}]{
		Observe: func(ctx context.Context, _ time.Time, _ plan.Outcomes) (decide.ObservedProject, error) {
			return p.observe(ctx, project)
		},
		Decide: decide.Project,
	})
	return again, client.IgnoreNotFound(err)
}

// observe reads live, since the project's Applications are spread over all replicas.
func (p projects) observe(ctx context.Context, project *v1alpha1.AppProject) (decide.ObservedProject, error) {
	o := decide.ObservedProject{Project: project}
	if !decide.ProjectHeld(project) {
		return o, nil
	}
	uses := func(app v1alpha1.Application) bool {
		return app.Spec.ProjectName() == project.Name && p.opts.servesNamespace(app.Namespace)
	}
	for _, namespace := range p.namespaces {
		for page, err := range reconcile.Pages(ctx, p.client, &v1alpha1.ApplicationList{}, client.InNamespace(namespace), client.Limit(200)) {
			if o.Used = slices.ContainsFunc(page.Items, uses); o.Used || err != nil {
				return o, err
			}
		}
	}
	return o, nil
}

// createDefaultProject makes an unrestricted project at the start, if there is none of its name. A chart cannot do
// that: most tools that deploy one would write over the project. A create changes nothing that exists, so it needs no gate.
func createDefaultProject(fleet *shard.Fleet, namespace string) error {
	api, err := client.New(fleet.Config(), client.Options{Scheme: fleet.Scheme()})
	if err != nil {
		return err
	}
	project := &v1alpha1.AppProject{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: v1alpha1.DefaultProject},
		Spec: v1alpha1.AppProjectSpec{
			SourceRepos: []string{"*"}, Destinations: []v1alpha1.ApplicationDestination{{Server: "*", Namespace: "*"}},
			ClusterResourceWhitelist: []v1alpha1.ClusterResourceRule{{Group: "*", Kind: "*"}},
		},
	}
	fleet.Go(func(ctx context.Context) {
		_ = wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) {
			err := api.Get(ctx, client.ObjectKeyFromObject(project), &v1alpha1.AppProject{})
			if apierrors.IsNotFound(err) {
				err = client.IgnoreAlreadyExists(api.Create(ctx, project))
			}
			if err != nil && ctx.Err() == nil {
				fleet.Logger().Error(err, "cannot create the default project; trying again")
			}
			return err == nil, nil
		})
	})
	return nil
}

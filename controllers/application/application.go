// Package application serves Argo CD's Applications and AppProjects.
//
// Two queues share each Application. The refresh queue compares it with its sources, writes its status and
// starts automated syncs. The operation queue carries out syncs and deletions, a step at a time. Both begin in reconcile.go.
//
// A refresh runs observe.go, decide.Decide and act.go. An operation runs observe_operation.go, decide.Operation and act.go,
// once for each batch of writes, which act_write.go makes. act_store.go writes the Application itself.
package application

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/ui"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
	"github.com/flotilla-dev/flotilla/internal/argocd/health"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/worker"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/shard"
)

// Options configures the controller. The zero value works. The limits of rendering, and publishing to
// Argo CD's Redis, are set only through the flags of [Options.AddFlags].
type Options struct {
	// ControlNamespace holds the settings, projects and credentials. It defaults to "argocd".
	ControlNamespace string
	// Namespaces are globs or /regular expressions/ for the other namespaces in which Applications are served.
	Namespaces []string
	// InstanceID selects the Applications whose label flotilla.dev/instance-id has that value, and that Argo CD has
	// been told to skip. Without it, those that Argo CD would reconcile are served.
	InstanceID string
	// ServerSideDiff is the default for Applications that do not choose.
	ServerSideDiff bool
	// SyncTimeout terminates an operation that has run for so long. Zero means never.
	SyncTimeout time.Duration
	// DefaultProject creates an unrestricted project "default" at the start, if there is none.
	DefaultProject bool
	// HealthFolder holds health rules, as <group>/<Kind>/health.lua or health.cel.
	HealthFolder string
	// ObjectMetrics exports series for each Application.
	ObjectMetrics bool
	// MetricLabels and MetricConditions choose what argocd_app_labels and argocd_app_condition show.
	MetricLabels, MetricConditions []string
	// Routes, if set, gets the push webhook.
	Routes *http.ServeMux

	source source.Options
	ui     ui.Options
}

// AddFlags binds the controller's own options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.ControlNamespace, "argocd-namespace", "argocd", "namespace of argocd-cm, projects, and repository and cluster Secrets")
	flags.StringSliceVar(&o.Namespaces, "application-namespaces", nil, "other namespaces whose Applications are served, as globs or /regular expressions/")
	flags.BoolVar(&o.ServerSideDiff, "server-side-diff", false, "diff by dry runs on the server, unless an Application says ServerSideDiff=false")
	flags.DurationVar(&o.SyncTimeout, "sync-timeout", 0, "terminate an operation that has run for this long, retries included; 0 means never")
	flags.BoolVar(&o.DefaultProject, "default-project", false, "create an unrestricted project \"default\" at the start, if there is none")
	flags.StringVar(&o.HealthFolder, "health-rules", "", "folder of health rules in Lua or CEL, laid out as Argo CD's resource_customizations")
	flags.StringSliceVar(&o.MetricLabels, "metrics-application-labels", nil, "labels of Applications to export in argocd_app_labels")
	flags.StringSliceVar(&o.MetricConditions, "metrics-application-conditions", nil, "condition types to export in argocd_app_condition")
	o.source.AddFlags(flags)
	o.ui.AddFlags(flags)
}

type reconciler struct {
	opts     Options
	client   client.Client
	configs  *configReader
	renderer *source.Renderer
	clusters *live.Clusters
	states   appStates
	metrics  *collector
	// ui is nil without --argocd-redis.
	ui *ui.Publisher

	refreshes, operations          *shard.Controller[*v1alpha1.Application]
	refreshRunner, operationRunner *reconcile.Runner
}

// RunWorkerIfAsked must come first in main: the controller runs Helm, Kustomize, Jsonnet, Lua, CEL and jq in copies of the program.
// In such a copy it never returns, and otherwise it returns at once.
func RunWorkerIfAsked() {
	worker.RunIfAsked()
	confine.ServeIfAsked(health.Lua(), health.CEL())
}

// Register adds the controller to a fleet. The program must have called [RunWorkerIfAsked].
func Register(fleet *shard.Fleet, opts Options) error {
	if err := v1alpha1.AddToScheme(fleet.Scheme()); err != nil {
		return err
	}
	if opts.ControlNamespace == "" {
		opts.ControlNamespace = "argocd"
	}
	opts.source.Metrics, opts.source.Budget = &metrics.Set{}, fleet.Memory()
	r := &reconciler{
		opts: opts, client: fleet.Client(), configs: newConfigReader(fleet, opts), renderer: source.New(opts.source),
		refreshRunner: reconcile.NewRunner(fleet, "application"), operationRunner: reconcile.NewRunner(fleet, "application-operation"),
	}
	r.refreshRunner.InlineStatus = true
	r.clusters, r.metrics = live.New(fleet, r.wakeIn), newMetrics(r)

	queue := shard.ControllerOptions[*v1alpha1.Application]{Workers: live.Workers, Forget: r.forget}
	watched := fleet.WatchNamespaces()
	servesControl := len(watched) == 0 || slices.Contains(watched, opts.ControlNamespace)
	if len(opts.Namespaces) == 0 && servesControl {
		queue.Namespaces = []string{opts.ControlNamespace}
	} else if len(watched) == 0 {
		queue.Claims = append([]string{opts.ControlNamespace}, opts.Namespaces...)
	}
	queue.Quarantined = reconcile.Quarantined(r.refreshRunner, func(app *v1alpha1.Application, message string) {
		decide.MarkQuarantined(app, message, time.Now())
	})
	if opts.InstanceID != "" {
		queue.Selector = v1alpha1.LabelInstanceID + "=" + opts.InstanceID
	} else if servesControl {
		registerProjects(fleet, opts)
	}
	queue.Name, queue.Reconcile = "application", r.refresh
	r.refreshes = shard.NewController(fleet, queue)
	queue.Name, queue.Reconcile = "application-operation", r.operate
	r.operations = shard.NewController(fleet, queue)
	fleet.Go(func(ctx context.Context) {
		<-ctx.Done()
		r.renderer.Close()
		r.clusters.Close()
		r.configs.rules.Close()
	})
	if opts.DefaultProject {
		if err := createDefaultProject(fleet, opts.ControlNamespace); err != nil {
			return err
		}
	}
	if opts.Routes != nil && servesControl {
		if err := r.receivePushes(fleet); err != nil {
			return err
		}
	}
	if err := r.serveUI(fleet); err != nil {
		return err
	}
	return errors.Join(fleet.Registerer().Register(opts.source.Metrics), fleet.Registerer().Register(r.metrics))
}

func (r *reconciler) forget(key client.ObjectKey) {
	r.states.forget(key)
	r.refreshRunner.Forget(key)
	r.operationRunner.Forget(key)
	if r.ui != nil {
		r.ui.Forget(key)
	}
}

func (r *reconciler) wake(key client.ObjectKey) {
	r.refreshes.Enqueue(key)
	r.operations.Enqueue(key)
}

func (r *reconciler) wakeIn(queue live.Queue, key client.ObjectKey) {
	if queue == live.Refreshes {
		r.refreshes.Enqueue(key)
	} else {
		r.operations.Enqueue(key)
	}
}

// serves reports whether app is this fleet's. skip-reconcile is the only way to make Argo CD let go of an
// Application, so a fleet with an instance id takes just those that carry it along with the fleet's label.
func (o *Options) serves(app *v1alpha1.Application) bool {
	return argocd.Skipped(app) == (o.InstanceID != "") && o.servesNamespace(app.Namespace)
}

func (o *Options) servesNamespace(namespace string) bool {
	return namespace == o.ControlNamespace || argocd.MatchNamespace(o.Namespaces, namespace)
}

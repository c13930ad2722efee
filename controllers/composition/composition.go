// Package composition serves Eno's Compositions: it runs their Synthesizers, at a pace that the whole fleet
// shares, and keeps the resulting objects applied.
//
// It has two main queues. One decides when to synthesize, and alone writes a Composition's status. The other
// applies the slices in force, and alone writes theirs. So a slow or failing synthesis holds up no resource,
// and a slow resource no rollout.
package composition

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// The reconciler runs syntheses, and writes Compositions.
type reconciler struct {
	config  decide.Config
	client  client.Client
	track   getter
	runner  *reconcile.Runner
	metrics *collector
	checker *resource.Checker
	// namespaces are those that the fleet may list. The empty name stands for all.
	namespaces []string

	synthesizers *shard.Shared[*enov1.Synthesizer]
	slices       *shard.Children[*enov1.ResourceSlice]
	pods         *shard.Children[*corev1.Pod]
	secrets      *shard.Children[*corev1.Secret]

	ledger *ledgerClient
	queues *queues
}

type reconciliation struct {
	*reconciler

	observed decide.Observed
	// queued says that the Composition has joined a queue for a ticket.
	queued bool
}

// Register adds the controller to a fleet.
func Register(fleet *shard.Fleet, opts Options) error {
	opts = opts.withDefaults()
	if err := opts.validate(); err != nil {
		return err
	}
	if err := enov1.AddToScheme(fleet.Scheme()); err != nil {
		return err
	}
	checker, err := resource.NewChecker()
	if err != nil {
		return err
	}
	registerResources(fleet, opts, checker)

	r := &reconciler{
		client: fleet.Client(), track: fleet.Track, runner: reconcile.NewRunner(fleet, "composition"), checker: checker,
		config:       decide.Config{Namespace: opts.SynthesisNamespace, ServiceAccount: opts.ServiceAccount, ExecutorImage: opts.ExecutorImage, PodTimeout: opts.PodTimeout},
		synthesizers: shard.Share[*enov1.Synthesizer](fleet, shard.CacheOptions{}),
	}
	if r.namespaces = fleet.WatchNamespaces(); len(r.namespaces) == 0 {
		r.namespaces = []string{corev1.NamespaceAll}
	}
	controller := shard.NewController(fleet, shard.ControllerOptions[*enov1.Composition]{
		Name: "composition", Selector: opts.selector(), Reconcile: r.reconcile,
		Forget: func(key client.ObjectKey) { r.queues.leave(key); r.runner.Forget(key) },
		Quarantined: reconcile.Quarantined(r.runner, func(comp *enov1.Composition, message string) {
			comp.Status.Simplified = &enov1.SimplifiedStatus{Status: plan.ReasonQuarantined, Error: message}
		}),
	})
	own := []string{opts.SynthesisNamespace}
	r.queues = newQueues(controller.Enqueue)
	r.slices = shard.Owns[*enov1.ResourceSlice](controller, shard.CacheOptions{})
	r.pods = shard.Owns[*corev1.Pod](controller, shard.CacheOptions{Selector: decide.AttemptLabel, Namespaces: own})
	r.secrets = shard.Owns[*corev1.Secret](controller, shard.CacheOptions{Selector: decide.AttemptLabel, Namespaces: own})
	r.ledger = &ledgerClient{
		client: fleet.Client(), key: client.ObjectKey{Namespace: opts.SynthesisNamespace, Name: ledger.Name},
		cache:  shard.Share[*corev1.ConfigMap](fleet, shard.CacheOptions{Selector: ledger.Label, Namespaces: own}),
		policy: ledger.Policy{Concurrency: opts.Concurrency, Cooldown: opts.Cooldown, FailureLimit: opts.FailureLimit},
	}
	cleanup[decide.DeletedSymphony]{"composition-symphonies", symphonyKind, opts.selector(), r.observeSymphony, decide.ForSymphony}.register(fleet, r)
	cleanup[decide.DeletedSlice]{"composition-slices", "ResourceSlice", "", r.observeSlice, decide.ForSlice}.register(fleet, r)
	r.metrics, err = newMetrics(fleet.Registerer(), controller.Each, r.queues.len)
	return err
}

func (r *reconciler) reconcile(ctx context.Context, comp *enov1.Composition) (again time.Duration, err error) {
	c := &reconciliation{reconciler: r, observed: decide.Observed{Config: r.config, Composition: comp}}
	waits := false
	defer func() {
		// Also after a failure, or one Composition in back-off would stall all behind it. A conflict is soon over.
		if !waits {
			r.queues.leave(client.ObjectKeyFromObject(comp))
		}
	}()
	again, err = run(ctx, r.runner, comp, reconcile.Steps[decide.Observed, enov1.CompositionStatus]{
		Observe: c.observe, Decide: decide.Decide, Perform: r.perform,
		Store: func(ctx context.Context, status *enov1.CompositionStatus) error {
			return ignoreGone(comp, r.runner.PatchStatus(ctx, comp, comp.Status, status))
		},
	})
	if errors.Is(err, errNoTicket) {
		again, err = time.Second, nil // as a rule the cache wakes it sooner, by catching up
	}
	waits = c.queued && (err == nil || apierrors.IsConflict(err)) && !eno.Running(comp.Status.InFlightSynthesis)
	return again, err
}

// Package composition serves Eno's Compositions: it runs their Synthesizers, at a pace that the whole fleet
// shares, and keeps the resulting objects applied.
//
// It is two controllers. One decides when to synthesize, and alone writes a Composition's status. The other
// applies the slices in force, and alone writes theirs. So a slow or failing synthesis holds up no resource,
// and a slow resource no rollout.
package composition

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

// fieldManager is Eno's, so that a field that it applied is removed when an output drops it.
const fieldManager = "eno"

// The reconciler runs syntheses, and writes Compositions.
type reconciler struct {
	opts    Options
	client  client.Client
	track   getter
	events  *events.Recorder
	metrics *collector
	checker *resource.Checker
	// namespaces are those that the fleet may list. The empty name stands for all.
	namespaces []string

	synthesizers *shard.Shared[*enov1.Synthesizer]
	slices       *shard.Children[*enov1.ResourceSlice]
	pods         *shard.Children[*corev1.Pod]
	secrets      *shard.Children[*corev1.Secret]

	book  *book
	lines *lines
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
	registerKeeper(fleet, opts, checker)
	return registerReconciler(fleet, opts, checker)
}

func registerReconciler(fleet *shard.Fleet, opts Options, checker *resource.Checker) (err error) {
	r := &reconciler{
		opts: opts, client: fleet.Client(), track: fleet.Track, checker: checker,
		events:       events.NewRecorder(fleet.Client(), "composition"),
		synthesizers: shard.Share[*enov1.Synthesizer](fleet, shard.CacheOptions{}),
	}
	if r.namespaces = fleet.WatchNamespaces(); len(r.namespaces) == 0 {
		r.namespaces = []string{corev1.NamespaceAll}
	}
	controller := shard.NewController(fleet, shard.ControllerOptions[*enov1.Composition]{
		Name: "composition", Selector: opts.selector(), Reconcile: r.reconcile,
		Forget: func(key client.ObjectKey) { r.lines.leave(key) },
		Quarantined: status.Quarantined(r.client, r.events, func(comp *enov1.Composition, message string) {
			comp.Status.Simplified = &enov1.SimplifiedStatus{Status: status.ReasonQuarantined, Error: message}
		}),
	})
	own := []string{opts.SynthesisNamespace}
	r.lines = newLines(controller.Enqueue)
	r.slices = shard.Owns[*enov1.ResourceSlice](controller, shard.CacheOptions{})
	r.pods = shard.Owns[*corev1.Pod](controller, shard.CacheOptions{Selector: attemptLabel, Namespaces: own})
	r.secrets = shard.Owns[*corev1.Secret](controller, shard.CacheOptions{Selector: attemptLabel, Namespaces: own})
	r.book = &book{
		client: fleet.Client(), key: client.ObjectKey{Namespace: opts.SynthesisNamespace, Name: ledger.Name},
		cache:  shard.Share[*corev1.ConfigMap](fleet, shard.CacheOptions{Selector: ledger.Label, Namespaces: own}),
		policy: ledger.Policy{Concurrency: opts.Concurrency, Cooldown: opts.Cooldown, FailureLimit: opts.FailureLimit},
	}
	shard.Scan(fleet, enov1.GroupVersion.WithKind(symphonyKind), awaitsCleanup, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
		Name: "composition-symphonies", Selector: opts.selector(), Workers: 1, Reconcile: r.finalizeSymphony,
	})
	shard.Scan(fleet, enov1.GroupVersion.WithKind("ResourceSlice"), awaitsCleanup, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
		Name: "composition-slices", Workers: 1, Reconcile: r.finalizeSlice,
	})
	r.metrics, err = newMetrics(fleet.Registerer(), controller.Each, r.lines.len)
	return err
}

func registerKeeper(fleet *shard.Fleet, opts Options, checker *resource.Checker) {
	k := &keeper{client: fleet.Client(), applier: applier.New(fleet.Client(), fieldManager), checker: checker}
	controller := shard.NewController(fleet, shard.ControllerOptions[*enov1.Composition]{
		Name: "composition-resources", Selector: opts.selector(), Reconcile: k.reconcile, Forget: k.timetables.forget,
	})
	k.slices = shard.Owns[*enov1.ResourceSlice](controller, shard.CacheOptions{})
}

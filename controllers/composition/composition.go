// Package composition serves Eno's Compositions: it runs their Synthesizers, at a pace that the whole fleet
// shares, and keeps the resulting objects applied.
//
// It is two controllers. One decides when to synthesize, and alone writes a Composition's status. The other
// applies the slices in force, and alone writes theirs. So a slow or failing synthesis holds up no resource,
// and a slow resource no rollout.
package composition

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/instance"
	"github.com/flotilla-dev/flotilla/internal/synthesis/ledger"
	"github.com/flotilla-dev/flotilla/shard"
)

// fieldManager is Eno's, so that a field that it applied is removed when an output drops it.
const fieldManager = "eno"

// What the CRD fills in for a Synthesizer that gives no time limits. Eno stopped enforcing both fields, so
// synthesizers that take longer exist, and only a value that someone chose is a limit.
const (
	schemaExecTimeout = 10 * time.Second
	schemaPodTimeout  = 2 * time.Minute
)

// Options configures the controller. Start from the defaults that AddFlags sets: here a zero is taken at its word.
type Options struct {
	// InstanceID selects the Compositions whose label flotilla.dev/instance-id has that value. Without it,
	// those that lack the label are served.
	InstanceID string
	// SynthesisNamespace holds the synthesis pods, their Secrets and the ledger, and should hold nothing else.
	SynthesisNamespace string
	// ServiceAccount, in SynthesisNamespace, needs only to patch Secrets there.
	ServiceAccount string
	// ExecutorImage has the flotilla binary as its entrypoint.
	ExecutorImage string
	// PodTimeout limits one attempt at a synthesis.
	PodTimeout time.Duration
	// Concurrency caps the syntheses that run at once in the whole fleet.
	Concurrency int
	// Cooldown is the least time from one paced synthesis' start to that of its Synthesizer's next.
	Cooldown time.Duration
	// FailureLimit is how many failed Compositions halt a rollout. With 0 none do.
	FailureLimit int
}

// AddFlags binds the controller's own options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.SynthesisNamespace, "synthesis-namespace", "flotilla-synthesis", "namespace for synthesis pods")
	flags.StringVar(&o.ServiceAccount, "synthesis-service-account", "flotilla-synthesis", "service account with which synthesis pods deliver their output")
	flags.StringVar(&o.ExecutorImage, "executor-image", "", "image of this program, for synthesis pods")
	flags.DurationVar(&o.PodTimeout, "pod-timeout", schemaPodTimeout, "time limit of one attempt at a synthesis")
	flags.IntVar(&o.Concurrency, "concurrency-limit", 10, "most syntheses that run at once, in the whole fleet")
	flags.DurationVar(&o.Cooldown, "rollout-cooldown", time.Minute, "least time between two starts in a Synthesizer's rollout")
	flags.IntVar(&o.FailureLimit, "rollout-failure-limit", 3, "failed Compositions that halt a Synthesizer's rollout (0: never halt)")
}

// The reconciler runs syntheses, and writes Compositions.
type reconciler struct {
	opts    Options
	client  client.Client
	track   getter
	events  *events.Recorder
	metrics *metrics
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
	r.metrics, err = newMetrics(fleet.Registerer(), controller.Each, r.lines.len)
	return err
}

func registerKeeper(fleet *shard.Fleet, opts Options, checker *resource.Checker) {
	k := &keeper{client: fleet.Client(), applier: apply.New(fleet.Client(), fieldManager), checker: checker}
	controller := shard.NewController(fleet, shard.ControllerOptions[*enov1.Composition]{
		Name: "composition-resources", Selector: opts.selector(), Reconcile: k.reconcile, Forget: k.timetables.forget,
	})
	k.slices = shard.Owns[*enov1.ResourceSlice](controller, shard.CacheOptions{})
}

func (o Options) validate() error {
	switch faults := validation.IsDNS1123Label(o.SynthesisNamespace); {
	case len(faults) > 0:
		return fmt.Errorf("--synthesis-namespace %q: %s", o.SynthesisNamespace, strings.Join(faults, "; "))
	case o.PodTimeout <= 0:
		return errors.New("--pod-timeout must be positive")
	case o.Concurrency < 1:
		return errors.New("--concurrency-limit must be at least 1")
	case o.Cooldown < 0:
		return errors.New("--rollout-cooldown must not be negative")
	case o.FailureLimit < 0:
		return errors.New("--rollout-failure-limit must not be negative")
	}
	return nil
}

func (o Options) selector() string {
	return instance.Selector(instance.Label, o.InstanceID)
}

// timeout limits one attempt with a Synthesizer, which may be nil.
func (o Options) timeout(synth *enov1.Synthesizer) time.Duration {
	if synth != nil && chosen(synth.Spec.PodTimeout, schemaPodTimeout) {
		return synth.Spec.PodTimeout.Duration
	}
	return o.PodTimeout
}

func chosen(limit *metav1.Duration, schemaDefault time.Duration) bool {
	return limit != nil && limit.Duration > 0 && limit.Duration != schemaDefault
}

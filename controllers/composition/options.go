package composition

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
)

// Options configures the controller. A zero field takes the default of its flag. After AddFlags, which has set the
// defaults, a zero is taken at its word.
type Options struct {
	// InstanceID selects the Compositions whose label flotilla.dev/instance-id has that value. Without it,
	// those that lack the label are served.
	InstanceID string
	// SynthesisNamespace holds the synthesis pods, their Secrets and the ledger, and should hold nothing else.
	SynthesisNamespace string
	// ServiceAccount, in SynthesisNamespace, needs only to patch Secrets there.
	ServiceAccount string
	// ExecutorImage has the flotilla binary as its entrypoint. It has no default, and without it no synthesis starts.
	ExecutorImage string
	// PodTimeout limits one attempt at a synthesis.
	PodTimeout time.Duration
	// Concurrency caps the syntheses that run at once in the whole fleet.
	Concurrency int
	// Cooldown is the least time from one paced synthesis' start to that of its Synthesizer's next.
	Cooldown time.Duration
	// FailureLimit is how many failed Compositions halt a rollout.
	FailureLimit int

	defaulted bool
}

// AddFlags binds the controller's own options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	d := Options{}.withDefaults()
	o.defaulted = true
	flags.StringVar(&o.SynthesisNamespace, "synthesis-namespace", d.SynthesisNamespace, "namespace for synthesis pods")
	flags.StringVar(&o.ServiceAccount, "synthesis-service-account", d.ServiceAccount, "service account with which synthesis pods deliver their output")
	flags.StringVar(&o.ExecutorImage, "executor-image", "", "image of this program, for synthesis pods")
	flags.DurationVar(&o.PodTimeout, "pod-timeout", d.PodTimeout, "time limit of one attempt at a synthesis")
	flags.IntVar(&o.Concurrency, "concurrency-limit", d.Concurrency, "most syntheses that run at once, in the whole fleet")
	flags.DurationVar(&o.Cooldown, "rollout-cooldown", d.Cooldown, "least time between two starts in a Synthesizer's rollout")
	flags.IntVar(&o.FailureLimit, "rollout-failure-limit", d.FailureLimit, "failed Compositions that halt a Synthesizer's rollout (0: never halt)")
}

func (o Options) withDefaults() Options {
	if o.defaulted {
		return o
	}
	o.SynthesisNamespace = cmp.Or(o.SynthesisNamespace, "flotilla-synthesis")
	o.ServiceAccount = cmp.Or(o.ServiceAccount, "flotilla-synthesis")
	o.PodTimeout = cmp.Or(o.PodTimeout, decide.SchemaPodTimeout)
	o.Concurrency = cmp.Or(o.Concurrency, 10)
	o.Cooldown = cmp.Or(o.Cooldown, time.Minute)
	o.FailureLimit = cmp.Or(o.FailureLimit, 3)
	return o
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

package composition

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/instance"
)

// What the CRD fills in for a Synthesizer that gives no time limits. Eno stopped enforcing both fields, so
// synthesizers that take longer exist, and only a value that someone chose is a limit.
const (
	schemaExecTimeout = 10 * time.Second
	schemaPodTimeout  = 2 * time.Minute
)

// Options configure the controller. All replicas should have the same.
type Options struct {
	// InstanceID picks the Compositions whose label flotilla.dev/instance-id has that value. Without it,
	// those that lack the label are served. It has no flag of its own, as it is the whole fleet's.
	InstanceID string
	// Namespace holds the synthesis pods, their Secrets and the ledger, and should hold nothing else.
	Namespace string
	// ServiceAccount, in Namespace, needs only to patch Secrets there.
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

// AddFlags binds the options to flags, and sets their defaults.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Namespace, "synthesis-namespace", "flotilla-synthesis", "namespace for synthesis pods")
	fs.StringVar(&o.ServiceAccount, "synthesis-service-account", "flotilla-synthesis", "service account with which synthesis pods deliver their output")
	fs.StringVar(&o.ExecutorImage, "executor-image", "", "image of this program, for synthesis pods")
	fs.DurationVar(&o.PodTimeout, "pod-timeout", schemaPodTimeout, "time limit of one attempt at a synthesis")
	fs.IntVar(&o.Concurrency, "concurrency-limit", 10, "most syntheses that run at once, in the whole fleet")
	fs.DurationVar(&o.Cooldown, "rollout-cooldown", time.Minute, "least time between two starts in a Synthesizer's rollout")
	fs.IntVar(&o.FailureLimit, "rollout-failure-limit", 3, "failed Compositions that halt a Synthesizer's rollout (0: never halt)")
}

func (o Options) validate() error {
	switch faults := validation.IsDNS1123Label(o.Namespace); {
	case len(faults) > 0:
		return fmt.Errorf("--synthesis-namespace %q: %s", o.Namespace, strings.Join(faults, "; "))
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
	return instance.Selector(o.InstanceID)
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

// Package imagestream serves OpenShift's ImageStreams on plain Kubernetes, and the annotation by which other workloads
// follow their tags.
package imagestream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/registry"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	defaultInterval = 15 * time.Minute
	defaultHistory  = 10
)

// Options configures the controller. A zero field takes the default of its flag.
type Options struct {
	// InstanceID selects the streams and workloads whose label flotilla.dev/instance-id has that value. Without it, those
	// that lack the label are served.
	InstanceID string
	// ImportInterval is the time between the imports of a scheduled tag, and the longest between tries of a failed one.
	ImportInterval time.Duration
	// History is how many images a tag remembers.
	History int
}

// AddFlags binds the controller's own options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.ImportInterval, "image-import-interval", defaultInterval, "time between the imports of a scheduled image stream tag")
	flags.IntVar(&o.History, "image-history", defaultHistory, "images that an image stream tag remembers")
}

type reconciler struct {
	opts     Options
	client   client.Client
	runner   *reconcile.Runner
	tags     *imageclient.Lookup
	importer *registry.Importer
	imports  reconcile.Background[decide.Fetch, decide.Result]
}

// Register adds the controller to a fleet, and one for each kind of workload that can follow tags. They stay off on OpenShift.
func Register(fleet *shard.Fleet, opts Options) error {
	opts.ImportInterval, opts.History = cmp.Or(opts.ImportInterval, defaultInterval), cmp.Or(opts.History, defaultHistory)
	if opts.ImportInterval < time.Second || opts.History < 1 {
		return errors.New("--image-import-interval must be at least 1s, and --image-history at least 1")
	}
	if err := isv1.AddToScheme(fleet.Scheme()); err != nil {
		return err
	}
	r := &reconciler{opts: opts, client: fleet.Client(), runner: reconcile.NewRunner(fleet, "imagestream"), tags: imageclient.NewLookup(fleet)}
	controller := shard.NewController(fleet, shard.ControllerOptions[*isv1.ImageStream]{
		Name: "imagestream", Selector: instance.Selector(instance.Label, opts.InstanceID), Reconcile: r.reconcile, Precondition: r.tags.Served,
		Forget: func(key client.ObjectKey) {
			r.runner.Forget(key)
			r.imports.Forget(key)
		},
		Quarantined: reconcile.Quarantined(r.runner, func(stream *isv1.ImageStream, message string) { stream.Status.Summary = message }),
	})
	r.importer, r.imports.Wake = registry.NewImporter(fleet.Memory()), controller.Enqueue
	fleet.Go(r.imports.Run)
	r.registerWorkloads(fleet)
	return fleet.Registerer().Register(countTags(controller.Each))
}

func (r *reconciler) reconcile(ctx context.Context, stream *isv1.ImageStream) (time.Duration, error) {
	return reconcile.Run(ctx, r.runner, stream, reconcile.Steps[decide.Observed, decide.Status]{
		Observe: func(ctx context.Context, now time.Time, _ plan.Outcomes) (decide.Observed, error) {
			return r.observe(ctx, stream, now), nil
		},
		Decide:  decide.Decide,
		Perform: func(ctx context.Context, change plan.Change) error { return r.perform(ctx, stream, change) },
		Store:   reconcile.StatusOf(r.runner, stream, &stream.Status),
	})
}

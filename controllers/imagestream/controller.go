// Package imagestream serves OpenShift's ImageStreams on plain Kubernetes, and the annotation by which other workloads
// follow their tags.
package imagestream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/registry"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/instance"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	defaultInterval = 15 * time.Minute
	defaultHistory  = 10
)

// Options configures the controller. A zero field takes its default.
type Options struct {
	// InstanceID picks the streams and workloads whose label flotilla.dev/instance-id has that value. Without it, those
	// that lack the label are served.
	InstanceID string
	// ImportInterval is the time between the imports of a scheduled tag, and the longest between tries of a failed one.
	ImportInterval time.Duration
	// History is how many images a tag remembers.
	History int
}

// AddFlags binds the options.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.DurationVar(&o.ImportInterval, "image-import-interval", defaultInterval, "time between the imports of a scheduled image stream tag")
	fs.IntVar(&o.History, "image-history", defaultHistory, "images that an image stream tag remembers")
}

type reconciler struct {
	opts     Options
	client   client.Client
	events   *events.Recorder
	tags     *imagetag.Lookup
	importer *registry.Importer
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
	r := &reconciler{opts: opts, client: fleet.Client(), events: events.NewRecorder(fleet.Client(), "imagestream"), tags: imagetag.NewLookup(fleet)}
	c := shard.NewController(fleet, shard.ControllerOptions[*isv1.ImageStream]{
		Name: "imagestream", Selector: instance.Selector(opts.InstanceID), Reconcile: r.reconcile, Precondition: r.tags.Served,
		Forget: func(key client.ObjectKey) { r.importer.Collect(key, nil) },
	})
	r.importer = registry.NewImporter(c.Enqueue)
	r.registerWorkloads(fleet)
	return fleet.Registerer().Register(countTags(c.Each))
}

func (r *reconciler) reconcile(ctx context.Context, stream *isv1.ImageStream) (time.Duration, error) {
	if fresh := stream.DeepCopy(); imagetag.Refresh(fresh) {
		if err := r.client.Patch(ctx, fresh, client.MergeFromWithOptions(stream, client.MergeFromWithOptimisticLock{})); err != nil {
			return 0, client.IgnoreNotFound(err)
		}
		stream = fresh
	}
	o := decide.Observed{Stream: stream, Now: time.Now(), Interval: r.opts.ImportInterval, History: r.opts.History}
	fetches, copies := decide.Wanted(o)
	var fetchErr, copyErr error
	o.Fetched, fetchErr = r.fetch(ctx, stream, fetches)
	o.Copied, copyErr = r.copy(ctx, copies)
	plan := decide.Next(o)
	if err := status.Patch(ctx, r.client, stream, stream.Status, plan.Status); err != nil {
		return 0, err
	}
	for _, warning := range plan.Warnings {
		r.events.Warning(ctx, stream, "ImportFailed", warning)
	}
	return plan.Again, errors.Join(fetchErr, copyErr)
}

// fetch returns the answers that have come, and asks for the rest.
func (r *reconciler) fetch(ctx context.Context, stream *isv1.ImageStream, wanted []decide.Fetch) (map[decide.Fetch]decide.Result, error) {
	key := client.ObjectKeyFromObject(stream)
	results, missing := r.importer.Collect(key, wanted)
	if len(missing) == 0 {
		return results, nil
	}
	var secrets []corev1.Secret
	for _, kind := range []corev1.SecretType{corev1.SecretTypeDockerConfigJson, corev1.SecretTypeDockercfg} {
		var list corev1.SecretList
		if err := r.client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingFields{"type": string(kind)}); err != nil {
			return results, fmt.Errorf("reading pull secrets: %w", err)
		}
		secrets = append(secrets, list.Items...)
	}
	r.importer.Start(key, missing, registry.NewKeyring(secrets))
	return results, nil
}

func (r *reconciler) copy(ctx context.Context, wanted []decide.Copy) (map[decide.Copy]decide.Result, error) {
	results := map[decide.Copy]decide.Result{}
	var errs []error
	for _, c := range wanted {
		source, err := r.tags.Whole(ctx, c.Stream)
		if results[c] = c.From(source); err != nil {
			results[c] = decide.Result{Failure: &decide.Failure{Reason: "InternalError", Message: err.Error()}}
			errs = append(errs, err)
		}
	}
	return results, errors.Join(errs...)
}

package imagestream

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/registry"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/internal/status"
)

func (r *reconciler) reconcile(ctx context.Context, stream *isv1.ImageStream) (time.Duration, error) {
	if fresh := stream.DeepCopy(); imagetag.Refresh(fresh) {
		if err := r.client.Patch(ctx, fresh, reconcile.MergeFrom(stream)); err != nil {
			return 0, client.IgnoreNotFound(err)
		}
		stream = fresh
	}
	now := time.Now()
	o := decide.Observed{Stream: stream, Interval: r.opts.ImportInterval, History: r.opts.History}
	fetches, copies := decide.Wanted(o, now)
	var fetchErr, copyErr error
	o.Fetched, fetchErr = r.fetch(ctx, stream, fetches)
	o.Copied, copyErr = r.copy(ctx, stream.Namespace, copies)
	plan := decide.Decide(o, now)
	if err := status.Patch(ctx, r.client, stream, stream.Status, plan.Status); err != nil {
		return 0, err
	}
	r.events.Record(ctx, stream, plan.Events...)
	return plan.Again, errors.Join(fetchErr, copyErr, r.noteImages(ctx, stream, plan.Images))
}

func (r *reconciler) noteImages(ctx context.Context, stream *isv1.ImageStream, images string) error {
	if stream.Annotations[imagetag.AnnotationImages] == images {
		return nil
	}
	noted := stream.DeepCopy()
	if metav1.SetMetaDataAnnotation(&noted.ObjectMeta, imagetag.AnnotationImages, images); images == "" {
		delete(noted.Annotations, imagetag.AnnotationImages)
	}
	return client.IgnoreNotFound(r.client.Patch(ctx, noted, reconcile.MergeFrom(stream)))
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

func (r *reconciler) copy(ctx context.Context, namespace string, wanted []decide.Copy) (map[decide.Copy]decide.Result, error) {
	results := map[decide.Copy]decide.Result{}
	var errs []error
	for _, c := range wanted {
		var err error
		if results[c], err = r.copyOne(ctx, namespace, c); err != nil {
			results[c] = decide.Result{Failure: &decide.Failure{Reason: "InternalError", Message: err.Error()}}
			errs = append(errs, err)
		}
	}
	return results, errors.Join(errs...)
}

func (r *reconciler) copyOne(ctx context.Context, namespace string, c decide.Copy) (decide.Result, error) {
	if refusal, err := r.refuseCopy(ctx, namespace, c.Stream); refusal != nil || err != nil {
		return decide.Result{Failure: refusal}, err
	}
	source, err := r.tags.Whole(ctx, c.Stream)
	return c.From(source), err
}

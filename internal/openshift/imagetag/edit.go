package imagetag

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	openshift "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// ErrUnreadable is for a stream that has to be mended by hand first.
var ErrUnreadable = errors.New("cannot edit the image stream")

// Edit changes a stream by compare-and-swap, since users and configs on any replica share it. A stream that does not
// exist is shown to change empty, with no resourceVersion, and is then created.
func Edit(ctx context.Context, c client.Client, key types.NamespacedName, change func(*isv1.ImageStream) error) (*isv1.ImageStream, error) {
	var stream *isv1.ImageStream
	backoff := wait.Backoff{Steps: 8, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(backoff, raced, func() error {
		stream = &isv1.ImageStream{}
		if err := c.Get(ctx, key, stream); client.IgnoreNotFound(err) != nil {
			return err
		}
		if problems := stream.Spec.Unreadable; len(problems) > 0 { // a patch replaces the whole list of tags, and would lose them
			return fmt.Errorf("%w %s: %s", ErrUnreadable, key, strings.Join(problems, "; "))
		}
		stream.Namespace, stream.Name = key.Namespace, key.Name
		before := stream.DeepCopy()
		if err := Change(stream, change); err != nil {
			return err
		}
		if stream.ResourceVersion == "" {
			return c.Create(ctx, stream)
		}
		return c.Patch(ctx, stream, reconcile.MergeFrom(before))
	})
	return stream, err
}

// Change is Edit in memory. change sees the added tags in the spec, and what it adds or removes is recorded.
func Change(stream *isv1.ImageStream, change func(*isv1.ImageStream) error) error {
	before, err := SpecTags(stream)
	if err != nil {
		return fmt.Errorf("%w %s/%s: %w", ErrUnreadable, stream.Namespace, stream.Name, err)
	}
	stream.Spec.Tags = slices.Clone(before)
	if err := change(stream); err != nil {
		return err
	}
	record(stream, before, stream.Spec.Tags)
	return nil
}

// SpecTag returns the spec's tag of that name, which it adds if need be.
func SpecTag(stream *isv1.ImageStream, name string) *openshift.TagReference {
	i := index(stream.Spec.Tags, name)
	if i < 0 {
		i = len(stream.Spec.Tags)
		stream.Spec.Tags = append(stream.Spec.Tags, openshift.TagReference{
			Name:            name,
			ReferencePolicy: openshift.TagReferencePolicy{Type: openshift.SourceTagReferencePolicy},
		})
	}
	return &stream.Spec.Tags[i]
}

package imageclient

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// Edit changes a stream by compare-and-swap, since users and configs on any replica share it. A stream that does not
// exist is shown to change empty, with no resourceVersion, and is then created.
func Edit(ctx context.Context, c client.Client, key types.NamespacedName, change func(*isv1.ImageStream) error) (*isv1.ImageStream, error) {
	var stream *isv1.ImageStream
	err := reconcile.RetryOnConflict(func() error {
		stream = &isv1.ImageStream{}
		if err := c.Get(ctx, key, stream); client.IgnoreNotFound(err) != nil {
			return err
		}
		if problems := stream.Spec.Unreadable; len(problems) > 0 { // a patch replaces the whole list of tags, and would lose them
			return fmt.Errorf("%w %s: %s", imagetag.ErrUnreadable, key, strings.Join(problems, "; "))
		}
		stream.Namespace, stream.Name = key.Namespace, key.Name
		before := stream.DeepCopy()
		if err := imagetag.Change(stream, change); err != nil {
			return err
		}
		if stream.ResourceVersion == "" {
			return c.Create(ctx, stream)
		}
		return c.Patch(ctx, stream, reconcile.MergeFrom(before))
	})
	return stream, err
}

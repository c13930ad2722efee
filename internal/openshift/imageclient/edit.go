package imageclient

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// Access is something that a service account would do to a stream.
type Access struct {
	Namespace, ServiceAccount string
	Verb, Subresource         string
	Stream                    types.NamespacedName
}

// User is the account's name in RBAC.
func (a Access) User() string { return "system:serviceaccount:" + a.Namespace + ":" + a.ServiceAccount }

// Allowed asks the API server, by a local review: a fleet that is confined to namespaces may ask for no other.
func (a Access) Allowed(ctx context.Context, c client.Writer) (bool, error) {
	review := &authorizationv1.LocalSubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Namespace: a.Stream.Namespace}}
	review.Spec = authorizationv1.SubjectAccessReviewSpec{
		User:   a.User(),
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + a.Namespace, "system:authenticated"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: a.Verb, Group: isv1.GroupVersion.Group, Resource: "imagestreams", Subresource: a.Subresource, Namespace: a.Stream.Namespace, Name: a.Stream.Name,
		},
	}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}

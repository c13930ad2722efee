package imagestream

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
)

// sharedNamespace holds the streams that OpenShift lets everybody use.
const sharedNamespace = "openshift"

// refuseCopy keeps a tag from borrowing the fleet's rights to read another namespace's stream. Who wrote the tag is not
// known, so it asks whether the namespace's pods may pull the stream's images, as OpenShift's system:image-puller lets them.
func (r *reconciler) refuseCopy(ctx context.Context, namespace string, source types.NamespacedName) (*decide.Failure, error) {
	if source.Namespace == namespace || source.Namespace == sharedNamespace {
		return nil, nil
	}
	access := imageclient.Access{Namespace: namespace, ServiceAccount: "default", Verb: "get", Subresource: "layers", Stream: source}
	if allowed, err := access.Allowed(ctx, r.client); allowed || err != nil {
		return nil, err
	}
	return &decide.Failure{Reason: decide.ReasonForbidden, Message: fmt.Sprintf("%s may not get imagestreams/layers of %s", access.User(), source)}, nil
}

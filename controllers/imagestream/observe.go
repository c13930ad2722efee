package imagestream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
)

// sharedNamespace holds the streams that OpenShift lets everybody use.
const sharedNamespace = "openshift"

func (r *reconciler) observe(ctx context.Context, stream *isv1.ImageStream, now time.Time) decide.Observed {
	o := decide.Observed{Stream: stream, Interval: r.opts.ImportInterval, History: r.opts.History, Copied: map[decide.Copy]decide.Result{}}
	fetches, copies := decide.Wanted(o, now)
	r.imports.Keep(stream, sets.New(fetches...).Has)
	o.Fetched, o.Fetching = r.imports.Observe(stream)
	for _, c := range copies {
		result, err := r.readCopy(ctx, stream.Namespace, c)
		if err != nil {
			result = decide.Result{Failure: &decide.Failure{Reason: "InternalError", Message: err.Error()}}
		}
		o.Copied[c], o.CopyError = result, errors.Join(o.CopyError, err)
	}
	return o
}

// readCopy keeps a tag from borrowing the fleet's rights to read another namespace's stream. Who wrote the tag is not
// known, so it asks whether the namespace's pods may pull the stream's images, as OpenShift's system:image-puller lets them.
func (r *reconciler) readCopy(ctx context.Context, namespace string, c decide.Copy) (decide.Result, error) {
	if c.Stream.Namespace != namespace && c.Stream.Namespace != sharedNamespace {
		access := imageclient.Access{Namespace: namespace, ServiceAccount: "default", Verb: "get", Subresource: "layers", Stream: c.Stream}
		if allowed, err := access.Allowed(ctx, r.client); !allowed || err != nil {
			message := fmt.Sprintf("%s may not get imagestreams/layers of %s", access.User(), c.Stream)
			return decide.Result{Failure: &decide.Failure{Reason: decide.ReasonForbidden, Message: message}}, err
		}
	}
	source, err := r.tags.Whole(ctx, c.Stream)
	return c.From(source), err
}

package deploymentconfig

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (c *reconciliation) perform(ctx context.Context, change plan.Change) error {
	switch change := change.(type) {
	case decide.ConfirmImages:
		return nil // the next observation reads them
	case decide.SetImages:
		return c.client.Patch(ctx, c.dc, plan.Fields(change))
	case decide.Retag:
		return c.retag(ctx, change)
	}
	return fmt.Errorf("no way to %s", change)
}

func (c *reconciliation) store(ctx context.Context, status *decide.Status) error {
	if c.dc.Status.ObservedGeneration == 0 {
		return c.runner.PatchStatus(ctx, c.dc, struct{}{}, status) // so that counts of zero are written too
	}
	return c.runner.PatchStatus(ctx, c.dc, c.dc.Status, status)
}

func (c *reconciliation) retag(ctx context.Context, moves decide.Retag) error {
	for _, move := range moves {
		if err := c.mayWrite(ctx, move.To); err != nil {
			return err
		}
		_, err := imageclient.Edit(ctx, c.client, move.To.Stream, func(stream *isv1.ImageStream) error {
			if id, ok := c.dc.Labels[instance.Label]; ok && stream.ResourceVersion == "" {
				stream.Labels = map[string]string{instance.Label: id}
			}
			tag := imagetag.SpecTag(stream, move.To.Tag)
			tag.From = &corev1.ObjectReference{Kind: imagetag.KindDocker, Name: move.Image}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mayWrite keeps a config from borrowing the fleet's rights to move the tags of another namespace.
func (c *reconciliation) mayWrite(ctx context.Context, to imagetag.Ref) error {
	if to.Stream.Namespace == c.dc.Namespace {
		return nil
	}
	access := imageclient.Access{Namespace: c.dc.Namespace, ServiceAccount: decide.DeployerAccount, Verb: "update", Stream: to.Stream}
	if allowed, err := access.Allowed(ctx, c.client); allowed || err != nil {
		return err
	}
	streams := isv1.GroupVersion.WithResource("imagestreams").GroupResource()
	return apierrors.NewForbidden(streams, to.Stream.Name, fmt.Errorf("%s may not update it in namespace %s", access.User(), to.Stream.Namespace))
}

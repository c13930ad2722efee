package deploymentconfig

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

// carryOut performs an effect and puts its outcome into the observation. An error that it returns is no outcome.
func (r *reconciler) carryOut(ctx context.Context, o *observation, effect decide.Effect) error {
	switch effect := effect.(type) {
	case decide.SetImages:
		if !o.liveImages {
			return r.confirmImages(ctx, o)
		}
		reverts := effect.Reverts(o.Config)
		err := r.client.Patch(ctx, o.Config, plan.Fields(effect))
		if err == nil && reverts {
			r.events.Warning(ctx, o.Config, "ImageRestored", "An image trigger put the deployed image back: remove the trigger to set the image by hand")
		}
		// A webhook that refuses the write must not hold up a cancellation, or scaling. A request gets no answer by chance.
		if refusal, _ := split(err); refusal != nil || apierrors.IsInternalError(err) && o.Config.OpenRequest() == "" {
			o.ImagesError, err = fmt.Errorf("writing the images: %w", err), nil
		}
		return err
	case decide.Create:
		return r.create(ctx, o, effect.Version)
	case decide.Launch:
		shard.Inherit(effect.Pod, o.Config)
		err := r.client.Create(ctx, effect.Pod)
		if err == nil {
			o.Pods = append(o.Pods, effect.Pod)
		}
		o.LaunchError, err = split(err)
		return err
	case decide.Retag:
		var err error
		o.Retagged = true
		o.RetagError, err = split(r.retag(ctx, o.Config, effect))
		return err
	case decide.FindOldPods:
		return r.findOldPods(ctx, o, effect.Except)
	}
	return fmt.Errorf("unknown effect %T", effect)
}

// split tells the server's refusal, which the user should read, from a failure that says nothing about the config.
func split(err error) (refusal, failure error) {
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) ||
		apierrors.IsAlreadyExists(err) || apierrors.IsRequestEntityTooLargeError(err) || errors.Is(err, imagetag.ErrUnreadable) {
		return err, nil
	}
	return nil, err
}

func (r *reconciler) create(ctx context.Context, o *observation, rc *corev1.ReplicationController) (err error) {
	if deployconfig.Version(rc) <= o.Config.Status.LatestVersion {
		if err := r.confirmAlive(ctx, o.Config); err != nil {
			return err
		}
	}
	shard.Inherit(rc, o.Config)
	if err = r.client.Create(ctx, rc); err == nil {
		o.Versions = append(o.Versions, rc)
		return nil
	}
	if apierrors.IsInternalError(err) { // as from a webhook that is down, which must not hold up the rest
		o.CreateError = err
		return nil
	}
	if o.CreateError, err = split(err); !apierrors.IsAlreadyExists(o.CreateError) {
		return err
	}
	if adopted, err := r.adoptByLabel(ctx, o.Config); err != nil || adopted > 0 {
		o.CreateError = nil
		if err == nil {
			o.Versions, err = r.versions.Of(o.Config)
		}
		return err
	}
	o.CreateError = fmt.Errorf("%w, and is not this config's: waiting for it to be deleted", o.CreateError)
	return nil
}

func (r *reconciler) retag(ctx context.Context, dc *dcv1.DeploymentConfig, moves decide.Retag) error {
	for _, move := range moves {
		if err := r.mayWrite(ctx, dc, move.To); err != nil {
			return err
		}
		_, err := imageclient.Edit(ctx, r.client, move.To.Stream, func(stream *isv1.ImageStream) error {
			if id, ok := dc.Labels[instance.Label]; ok && stream.ResourceVersion == "" {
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
func (r *reconciler) mayWrite(ctx context.Context, dc *dcv1.DeploymentConfig, to imagetag.Ref) error {
	if to.Stream.Namespace == dc.Namespace {
		return nil
	}
	access := imageclient.Access{Namespace: dc.Namespace, ServiceAccount: decide.DeployerAccount, Verb: "update", Stream: to.Stream}
	if allowed, err := access.Allowed(ctx, r.client); allowed || err != nil {
		return err
	}
	streams := isv1.GroupVersion.WithResource("imagestreams").GroupResource()
	return apierrors.NewForbidden(streams, to.Stream.Name, fmt.Errorf("%s may not update it in namespace %s", access.User(), to.Stream.Namespace))
}

func (r *reconciler) findOldPods(ctx context.Context, o *observation, except string) error {
	selector, err := labels.Parse(fmt.Sprintf("%s=%s,%s,%[3]s!=%s", deployconfig.LabelPodConfig, o.Config.Name, deployconfig.LabelPodDeployment, except))
	if err != nil {
		return err
	}
	var pods metav1.PartialObjectMetadataList
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	unfinished := fields.ParseSelectorOrDie("status.phase!=Succeeded,status.phase!=Failed")
	err = r.client.List(ctx, &pods, &client.ListOptions{Namespace: o.Config.Namespace, LabelSelector: selector, FieldSelector: unfinished})
	o.OldPods = new(len(pods.Items) > 0)
	return err
}

func (r *reconciler) act(ctx context.Context, dc *dcv1.DeploymentConfig, decided decide.Plan) error {
	for _, update := range decided.Updates {
		if err := r.client.Patch(ctx, update.To, reconcile.MergeFrom(update.From)); err != nil {
			return err
		}
	}
	var errs []error
	for _, pod := range decided.DeletePods {
		errs = append(errs, children.DeleteWithPods(ctx, r.client, pod))
	}
	for _, rc := range decided.DeleteVersions {
		errs = append(errs, children.DeleteWithPods(ctx, r.client, rc))
	}
	if decided.Deployed != "" {
		marked := dc.DeepCopy()
		metav1.SetMetaDataAnnotation(&marked.ObjectMeta, dcv1.AnnotationDeployed, decided.Deployed)
		if err := r.client.Patch(ctx, marked, reconcile.MergeFrom(dc)); err != nil {
			errs = append(errs, err)
		} else {
			dc = marked
		}
	}
	var before any = dc.Status
	if dc.Status.ObservedGeneration == 0 {
		before = struct{}{} // so that counts of zero are written too
	}
	if err := status.Patch[any](ctx, r.client, dc, before, decided.Status); err != nil {
		return err
	}
	r.events.Record(ctx, dc, decided.Events...)
	return errors.Join(errs...)
}

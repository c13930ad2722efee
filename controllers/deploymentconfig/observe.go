package deploymentconfig

import (
	"context"
	"errors"
	"slices"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

// errGone ends the reconcile of a config that the cache still shows, though it is being deleted.
var errGone = errors.New("the config is being deleted")

func ignoreGone(err error) error {
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

type observation struct {
	decide.Observed
	liveImages bool
}

func (r *reconciler) observe(ctx context.Context, dc *dcv1.DeploymentConfig) (o *observation, err error) {
	o = &observation{Observed: decide.Observed{Config: dc}}
	if err := r.adoptKnown(ctx, dc); err != nil {
		return nil, err
	}
	if dc.Status.ObservedGeneration == 0 {
		if _, err := r.adoptByLabel(ctx, dc); err != nil {
			return nil, err
		}
	}
	if err := r.verifyChildren(ctx, dc); err != nil {
		return nil, err
	}
	if o.Versions, err = r.versions.Of(dc); err != nil {
		return nil, err
	}
	if o.Pods, err = r.pods.Of(dc); err != nil {
		return nil, err
	}
	o.Images, o.ImagesError = r.tags.Cached(ctx, decide.Tags(dc))
	if o.ImagesError == nil && dc.OpenRequest() != "" { // the user may have moved a tag a moment ago
		return o, r.confirmImages(ctx, o)
	}
	return o, nil
}

// verifyChildren is for a config that arrives in mid-rollout: a hook that seems gone would fail its rollout, and a version would bring an older one back.
func (r *reconciler) verifyChildren(ctx context.Context, dc *dcv1.DeploymentConfig) error {
	versions, err := r.versions.Of(dc)
	atRest := slices.ContainsFunc(versions, func(rc *corev1.ReplicationController) bool {
		return deployconfig.Version(rc) == dc.Status.LatestVersion && deployconfig.Phase(rc) == openshift.DeploymentStatusComplete
	})
	if err != nil {
		return err
	}
	if atRest || dc.Status.LatestVersion == 0 || len(dc.Name) > deployconfig.MaxConfigName {
		r.versions.Trust(dc)
		r.pods.Trust(dc)
		return nil
	}
	if err := r.versions.Verify(ctx, dc, labels.SelectorFromSet(labels.Set{deployconfig.LabelConfig: dc.Name})); err != nil {
		return err
	}
	hooks, err := labels.Parse(openshift.DeployerPodForDeploymentLabel)
	if err != nil {
		return err
	}
	return r.pods.Verify(ctx, dc, hooks)
}

func (r *reconciler) confirmImages(ctx context.Context, o *observation) (err error) {
	o.liveImages = true
	o.Images, err = r.tags.Live(ctx, decide.Tags(o.Config))
	return err
}

// adoptKnown takes over the children that an earlier config of this name has left behind.
func (r *reconciler) adoptKnown(ctx context.Context, dc *dcv1.DeploymentConfig) error {
	versions, err := r.versions.Unowned(dc)
	if err != nil {
		return err
	}
	pods, err := r.pods.Unowned(dc)
	if err != nil {
		return err
	}
	var orphans []client.Object
	for _, rc := range versions {
		if adoptable(dc, rc) {
			orphans = append(orphans, rc)
		}
	}
	for _, pod := range pods {
		if pod.Namespace == dc.Namespace && pod.DeletionTimestamp == nil {
			orphans = append(orphans, pod)
		}
	}
	return r.adopt(ctx, dc, orphans)
}

// adoptByLabel finds versions that no cache holds, such as those restored from OpenShift. It returns how many it took.
func (r *reconciler) adoptByLabel(ctx context.Context, dc *dcv1.DeploymentConfig) (int, error) {
	if len(dc.Name) > deployconfig.MaxConfigName {
		return 0, nil
	}
	var list corev1.ReplicationControllerList
	if err := r.client.List(ctx, &list, client.InNamespace(dc.Namespace), client.MatchingLabels{deployconfig.LabelConfig: dc.Name}); err != nil {
		return 0, err
	}
	var orphans []client.Object
	for i := range list.Items {
		if adoptable(dc, &list.Items[i]) {
			orphans = append(orphans, &list.Items[i])
		}
	}
	return len(orphans), r.adopt(ctx, dc, orphans)
}

func adoptable(dc *dcv1.DeploymentConfig, rc *corev1.ReplicationController) bool {
	return metav1.GetControllerOf(rc) == nil && rc.DeletionTimestamp == nil && rc.Namespace == dc.Namespace &&
		rc.Labels[deployconfig.LabelConfig] == dc.Name && rc.Name == deployconfig.VersionName(dc.Name, deployconfig.Version(rc))
}

func (r *reconciler) adopt(ctx context.Context, dc *dcv1.DeploymentConfig, orphans []client.Object) error {
	if len(orphans) == 0 {
		return nil
	}
	if err := r.confirmAlive(ctx, dc); err != nil {
		return err
	}
	for _, orphan := range orphans {
		if err := children.Adopt(ctx, r.client, orphan, dc); err != nil {
			return err
		}
	}
	return nil
}

// confirmAlive is for when children are orphaned or missing, which the config's own deletion would explain.
func (r *reconciler) confirmAlive(ctx context.Context, dc *dcv1.DeploymentConfig) error {
	alive, err := children.ParentAlive(ctx, r.client, dc)
	if err == nil && !alive {
		return errGone
	}
	return err
}

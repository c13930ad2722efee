package deploymentconfig

import (
	"context"
	"fmt"
	"slices"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (c *reconciliation) observe(ctx context.Context, _ time.Time, tried plan.Outcomes) (o decide.Observed, err error) {
	o = decide.Observed{Config: c.dc}
	if o.Orphans, err = c.orphans(ctx, tried); err != nil || len(o.Orphans) > 0 {
		return o, err
	}
	if err := c.verifyChildren(ctx, c.dc); err != nil {
		return o, err
	}
	if o.Versions, err = c.versions.Of(c.dc); err != nil {
		return o, err
	}
	if o.Pods, err = c.pods.Of(c.dc); err != nil {
		return o, err
	}
	if err := c.observeImages(ctx, &o, tried); err != nil {
		return o, err
	}
	if next := decide.AwaitsOldPods(o.Versions); next != "" && !c.oldPodsGone {
		c.oldPodsGone, err = c.onlyPodsOf(ctx, next)
	}
	o.OldPodsGone = c.oldPodsGone
	o.AddOutcomes(tried)
	return o, err
}

func (c *reconciliation) observeImages(ctx context.Context, o *decide.Observed, tried plan.Outcomes) (err error) {
	tags := decide.Tags(c.dc)
	o.Images, o.ImagesError = c.tags.Cached(ctx, tags)
	confirm := o.ImagesError == nil && c.dc.OpenRequest() != "" // the user may have moved a tag a moment ago
	for range plan.Tried[decide.ConfirmImages](tried) {
		confirm = true
	}
	if confirm && c.liveImages == nil {
		c.liveImages, err = c.tags.Live(ctx, tags)
	}
	if o.ImagesLive = confirm; confirm {
		o.Images = c.liveImages
	}
	return err
}

// onlyPodsOf reports that no pod of the config still runs, but those of one version.
func (c *reconciliation) onlyPodsOf(ctx context.Context, version string) (bool, error) {
	selector, err := labels.Parse(fmt.Sprintf("%s=%s,%s,%[3]s!=%s", deployconfig.LabelPodConfig, c.dc.Name, deployconfig.LabelPodDeployment, version))
	if err != nil {
		return false, err
	}
	var pods metav1.PartialObjectMetadataList
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	unfinished := fields.ParseSelectorOrDie("status.phase!=Succeeded,status.phase!=Failed")
	err = c.client.List(ctx, &pods, &client.ListOptions{Namespace: c.dc.Namespace, LabelSelector: selector, FieldSelector: unfinished})
	return len(pods.Items) == 0, err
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

// orphans returns the children that an earlier config of this name has left behind. It searches for versions that no cache
// holds, such as those restored from OpenShift, when the config is new and whenever a version's name turns out to be taken.
func (c *reconciliation) orphans(ctx context.Context, tried plan.Outcomes) (orphans []client.Object, _ error) {
	versions, err := c.versions.Unowned(c.dc)
	if err != nil {
		return nil, err
	}
	pods, err := c.pods.Unowned(c.dc)
	if err != nil {
		return nil, err
	}
	for _, rc := range versions {
		if adoptable(c.dc, rc) {
			orphans = append(orphans, rc)
		}
	}
	for _, pod := range pods {
		if pod.Namespace == c.dc.Namespace && pod.DeletionTimestamp == nil {
			orphans = append(orphans, pod)
		}
	}
	if len(orphans) > 0 || c.searches >= searchesDue(c.dc, tried) || len(c.dc.Name) > deployconfig.MaxConfigName {
		return orphans, nil
	}
	c.searches++
	var list corev1.ReplicationControllerList
	err = c.client.List(ctx, &list, client.InNamespace(c.dc.Namespace), client.MatchingLabels{deployconfig.LabelConfig: c.dc.Name})
	for i := range list.Items {
		if adoptable(c.dc, &list.Items[i]) {
			orphans = append(orphans, &list.Items[i])
		}
	}
	return orphans, err
}

func searchesDue(dc *dcv1.DeploymentConfig, tried plan.Outcomes) (n int) {
	if dc.Status.ObservedGeneration == 0 {
		n++
	}
	for create, err := range plan.Tried[plan.Create](tried) {
		if _, version := create.Object.(*corev1.ReplicationController); version && apierrors.IsAlreadyExists(err) {
			n++
		}
	}
	return n
}

func adoptable(dc *dcv1.DeploymentConfig, rc *corev1.ReplicationController) bool {
	return metav1.GetControllerOf(rc) == nil && rc.DeletionTimestamp == nil && rc.Namespace == dc.Namespace &&
		rc.Labels[deployconfig.LabelConfig] == dc.Name && rc.Name == deployconfig.VersionName(dc.Name, deployconfig.Version(rc))
}

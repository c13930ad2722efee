package deployconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// Labels that OpenShift's API module does not name.
const (
	LabelConfig        = "openshift.io/deployment-config.name" // on a ReplicationController
	LabelPodConfig     = "deploymentconfig"                    // on its pods
	LabelPodDeployment = "deployment"
)

// ReasonCancelled is the status reason of a rollout that a user cancelled.
const ReasonCancelled = "cancelled by the user"

// MaxConfigName leaves room for "-1" in a label's value.
const MaxConfigName = 61

// VersionName returns the name of a config's ReplicationController.
func VersionName(config string, version int64) string {
	return config + "-" + strconv.FormatInt(version, 10)
}

// Version returns the version, or 0 if it cannot be read.
func Version(rc *corev1.ReplicationController) int64 {
	version, err := strconv.ParseInt(rc.Annotations[openshift.DeploymentVersionAnnotation], 10, 64)
	if err != nil {
		return 0
	}
	return version
}

// SortVersions puts the oldest version first.
func SortVersions(rcs []*corev1.ReplicationController) {
	slices.SortFunc(rcs, func(a, b *corev1.ReplicationController) int { return cmp.Compare(Version(a), Version(b)) })
}

// Phase returns how far the version's rollout has come.
func Phase(rc *corev1.ReplicationController) openshift.DeploymentStatus {
	return cmp.Or(openshift.DeploymentStatus(rc.Annotations[openshift.DeploymentStatusAnnotation]), openshift.DeploymentStatusNew)
}

// Ended reports whether the rollout is complete or has failed.
func Ended(rc *corev1.ReplicationController) bool {
	return Phase(rc) == openshift.DeploymentStatusComplete || Phase(rc) == openshift.DeploymentStatusFailed
}

// Cancelled reports whether the rollout was asked to stop.
func Cancelled(rc *corev1.ReplicationController) bool {
	return rc.Annotations[openshift.DeploymentCancelledAnnotation] == "true"
}

// Snapshot returns the config as it was when the version was made.
func Snapshot(rc *corev1.ReplicationController) (*dcv1.DeploymentConfig, error) {
	var dc dcv1.DeploymentConfig
	if err := json.Unmarshal([]byte(rc.Annotations[openshift.DeploymentEncodedConfigAnnotation]), &dc); err != nil || dc.Spec.Template == nil {
		return nil, fmt.Errorf("the annotation %s of %s holds no config", openshift.DeploymentEncodedConfigAnnotation, rc.Name)
	}
	return &dc, nil
}

// RequestID returns a value for dcv1.AnnotationDeploy that says which version was the latest when it was made.
func RequestID(name string, latest int64) string { return name + "@" + strconv.FormatInt(latest, 10) }

// Outdated reports a request for a version before the oldest one in the history, which can no longer show that it was served.
func Outdated(id string, oldest int64) bool {
	_, suffix, _ := strings.Cut(id, "@")
	latest, err := strconv.ParseInt(suffix, 10, 64)
	return err == nil && latest < oldest-1
}

const (
	// AnnotationHooksRan holds the ImageIDs for which a moved config's hooks ran in the cluster that it came from.
	// A version that has it runs none.
	AnnotationHooksRan = "flotilla.dev/hooks-ran"
	// MovedRequest starts the first version of a moved config that no trigger would start.
	MovedRequest = dcv1.UndoPrefix + "moved@0"
)

// ImageIDs names a config's images, by their digests where they have any, as those outlast a copy to another registry.
func ImageIDs(dc *dcv1.DeploymentConfig) string {
	var ids []string
	for _, container := range slices.Concat(dc.Spec.Template.Spec.InitContainers, dc.Spec.Template.Spec.Containers) {
		ids = append(ids, cmp.Or(imagetag.Digest(container.Image), container.Image))
	}
	return strings.Join(ids, ",")
}

// HooksRan reports whether the version that dc's status names only carries on what ran before a move.
func HooksRan(dc *dcv1.DeploymentConfig) bool {
	request := dc.Status.Request
	asked := request != nil && request.Version > 0 && request.ID != MovedRequest
	return dc.Status.LatestVersion == 1 && !asked && dc.Annotations[AnnotationHooksRan] == ImageIDs(dc)
}

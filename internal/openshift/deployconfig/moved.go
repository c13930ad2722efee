package deployconfig

import (
	"cmp"
	"slices"
	"strings"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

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

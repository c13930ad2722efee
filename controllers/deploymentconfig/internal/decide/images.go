package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

type imageTrigger = openshift.DeploymentTriggerImageChangeParams

// Tags returns the tags whose images Decide needs for dc as it stands.
func Tags(dc *dcv1.DeploymentConfig) []imagetag.Ref {
	var refs []imagetag.Ref
	for _, trigger := range deployconfig.ImageTriggers(dc) {
		if ref, err := imagetag.Parse(trigger.From, dc.Namespace); err == nil && (trigger.Automatic || dc.OpenRequest() != "") {
			refs = append(refs, ref)
		}
	}
	return refs
}

// resolve returns the writes that bring the spec in line with its triggers, or none and the tag that has no image yet.
// Triggers that are not automatic follow their tags only if manual is set. last is the latest version's config, or nil.
func (t triggers) resolve(last *dcv1.DeploymentConfig, manual bool) (writes SetImages, unresolved string) {
	if t.ImagesError != nil {
		return nil, t.ImagesError.Error()
	}
	wanted := map[string]string{} // by container; of two triggers for one container, the later wins
	for i, policy := range t.dc.Spec.Triggers {
		if policy.Type != openshift.DeploymentTriggerOnImageChange {
			continue
		}
		trigger, image := policy.ImageChangeParams, ""
		switch {
		case trigger.Automatic || manual:
			ref, _ := imagetag.Parse(trigger.From, t.dc.Namespace) // the spec is valid
			if image = cmp.Or(t.Images[ref], t.standIn(trigger, last)); image == "" {
				return nil, fmt.Sprintf("image stream tag %s has no image", ref)
			}
		case trigger.LastTriggeredImage == "":
			image = deployedImage(trigger, last)
		}
		if image == "" {
			continue
		}
		if image != trigger.LastTriggeredImage {
			writes = append(writes, plan.Field{Path: lastTriggeredPath(i), Value: image})
		}
		for _, name := range trigger.ContainerNames {
			wanted[name] = image
		}
	}
	pod := t.dc.Spec.Template.Spec
	return slices.Concat(writes, imageWrites("initContainers", pod.InitContainers, wanted), imageWrites("containers", pod.Containers, wanted)), ""
}

func (t triggers) setImages(writes SetImages) {
	action := plan.Action{Change: writes, Reason: "the spec lacks the images that its triggers resolve to"}
	switch {
	case !t.ImagesLive:
		action.Change = ConfirmImages{}
	case writes.reverts(t.Config):
		action.Event = plan.Event{Warning: true, Reason: "ImageRestored", Message: "An image trigger put the deployed image back: remove the trigger to set the image by hand"}
	}
	t.doFirst(action)
}

func lastTriggeredPath(trigger int) string {
	return fmt.Sprintf("/spec/triggers/%d/imageChangeParams/lastTriggeredImage", trigger)
}

// reverts reports whether the writes replace, unasked, an image that was applied over a trigger that is not automatic.
func (writes SetImages) reverts(dc *dcv1.DeploymentConfig) bool {
	if dc.OpenRequest() != "" || !slices.ContainsFunc(writes, func(f plan.Field) bool { return strings.HasSuffix(f.Path, "/image") }) {
		return false
	}
	for i, policy := range dc.Spec.Triggers {
		if slices.ContainsFunc(writes, func(f plan.Field) bool { return f.Path == lastTriggeredPath(i) }) && !policy.ImageChangeParams.Automatic {
			return true
		}
	}
	return false
}

func imageWrites(list string, containers []corev1.Container, wanted map[string]string) (writes SetImages) {
	for i, container := range containers {
		if image, ok := wanted[container.Name]; ok && image != container.Image {
			writes = append(writes, plan.Field{Path: fmt.Sprintf("/spec/template/spec/%s/%d/image", list, i), Value: image})
		}
	}
	return writes
}

// standIn returns the image to keep when a trigger's tag has none.
func (t triggers) standIn(trigger *imageTrigger, last *dcv1.DeploymentConfig) string {
	if t.dc.Status.LatestVersion == 0 {
		return "" // a lastTriggeredImage from before the first version was exported from another cluster
	}
	if trigger.LastTriggeredImage != "" || last == nil {
		return trigger.LastTriggeredImage
	}
	for _, earlier := range deployconfig.ImageTriggers(last) {
		if earlier.From == trigger.From {
			return earlier.LastTriggeredImage
		}
	}
	return ""
}

// deployedImage returns the image that a trigger gave the same containers in the latest version. Applying a manifest again
// wipes lastTriggeredImage and brings back the placeholder, which must not roll out.
func deployedImage(trigger *imageTrigger, last *dcv1.DeploymentConfig) string {
	if last == nil {
		return ""
	}
	for _, earlier := range deployconfig.ImageTriggers(last) {
		if earlier.LastTriggeredImage == "" {
			continue
		}
		for _, container := range allContainers(last) {
			if slices.Contains(earlier.ContainerNames, container.Name) && slices.Contains(trigger.ContainerNames, container.Name) {
				return container.Image
			}
		}
	}
	return ""
}

// newImages returns the images of the given containers that none of the earlier ones has.
func newImages(containers, earlier []corev1.Container) (images []string) {
	for _, container := range containers {
		known := slices.ContainsFunc(earlier, func(c corev1.Container) bool { return c.Image == container.Image })
		if !known && !slices.Contains(images, container.Image) {
			images = append(images, container.Image)
		}
	}
	return images
}

// hasPlaceholder reports whether a container that a trigger is to fill has an image that was never deployed.
func hasPlaceholder(dc, last *dcv1.DeploymentConfig) bool {
	triggered := slices.DeleteFunc(allContainers(dc), func(c corev1.Container) bool {
		return !slices.ContainsFunc(deployconfig.ImageTriggers(dc), func(t *imageTrigger) bool { return slices.Contains(t.ContainerNames, c.Name) })
	})
	return len(newImages(triggered, allContainers(last))) > 0
}

// blankImage names a container that has no image, or returns "".
func blankImage(dc *dcv1.DeploymentConfig) string {
	for _, container := range allContainers(dc) {
		if strings.TrimSpace(container.Image) == "" {
			return fmt.Sprintf("container %q has no image", container.Name)
		}
	}
	return ""
}

func allContainers(dc *dcv1.DeploymentConfig) []corev1.Container {
	return slices.Concat(dc.Spec.Template.Spec.InitContainers, dc.Spec.Template.Spec.Containers)
}

// movedImages returns the images that automatic triggers have given containers of any kind since the last version.
func movedImages(dc, last *dcv1.DeploymentConfig) (images []string) {
	earlier := allContainers(last)
	for _, container := range allContainers(dc) {
		triggered := slices.ContainsFunc(deployconfig.ImageTriggers(dc), func(t *imageTrigger) bool {
			return t.Automatic && slices.Contains(t.ContainerNames, container.Name)
		})
		if triggered && !slices.ContainsFunc(earlier, func(c corev1.Container) bool { return c.Name == container.Name && c.Image == container.Image }) {
			images = append(images, container.Image)
		}
	}
	return slices.Compact(images)
}

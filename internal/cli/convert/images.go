package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// export is what the input says about the images that a project runs. All of it is in what conversion removes.
type export struct {
	configs []exportedConfig
	// complete holds the newest complete version of each config.
	complete map[types.NamespacedName]*corev1.ReplicationController
	tags     map[imagetag.Ref]string
}

type exportedConfig struct {
	*dcv1.DeploymentConfig
	object *unstructured.Unstructured
}

// decode leaves out what it cannot read. The review names that.
func decode[T any](obj *unstructured.Unstructured) *T {
	data, _ := json.Marshal(obj.Object) // it was read from JSON
	typed := new(T)
	_ = json.Unmarshal(data, typed)
	return typed
}

func annotate(obj *unstructured.Unstructured, key, value string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: value}))
}

func inOpenShiftRegistry(text string) bool {
	return strings.Contains(text, "image-registry.openshift-image-registry.svc") || strings.Contains(text, "docker-registry.default.svc")
}

func (c *converter) check(obj *unstructured.Unstructured, format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf("check %s %s: ", obj.GetKind(), obj.GetName())+fmt.Sprintf(format, args...))
}

func (c *converter) noteVersion(obj *unstructured.Unstructured) {
	rc := decode[corev1.ReplicationController](obj)
	config := types.NamespacedName{Namespace: rc.Namespace, Name: rc.Annotations[openshift.DeploymentConfigAnnotation]}
	if known := c.export.complete[config]; deployconfig.Phase(rc) == openshift.DeploymentStatusComplete && (known == nil || deployconfig.Version(known) < deployconfig.Version(rc)) {
		c.export.complete[config] = rc
	}
}

func (c *converter) noteConfig(obj *unstructured.Unstructured) {
	if dc := decode[dcv1.DeploymentConfig](obj); dc.Status.LatestVersion > 0 && dc.Spec.Template != nil {
		c.export.configs = append(c.export.configs, exportedConfig{deployconfig.Defaulted(dc), obj})
	}
}

// carryTags takes the image of each tag from the status into an annotation.
func (c *converter) carryTags(obj *unstructured.Unstructured) {
	stream := decode[isv1.ImageStream](obj)
	specs, _ := imagetag.SpecTags(stream) // the controller reports the error
	exported := map[string]imagetag.Exported{}
	for _, history := range stream.Status.Tags {
		image := stream.Status.Image(history.Tag)
		if inOpenShiftRegistry(image) || stream.Status.DockerImageRepository != "" && strings.HasPrefix(image, stream.Status.DockerImageRepository+"@") {
			c.check(obj, "the tag %s is %s, in OpenShift's own registry: copy that image, and name the copy with `flotilla image tag`", history.Tag, image)
		} else if image != "" {
			exported[history.Tag] = imagetag.Exported{Image: image, From: imagetag.SourceName(stream, specs, history.Tag)}
			c.export.tags[imagetag.Ref{Stream: types.NamespacedName{Namespace: stream.Namespace, Name: stream.Name}, Tag: history.Tag}] = image
		}
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", imagetag.AnnotationImages)
	if len(exported) > 0 {
		text, _ := json.Marshal(exported) // plain data
		annotate(obj, imagetag.AnnotationExported, string(text))
	}
}

// keepImages has an exported config start with the images that it ran, or says why it may not.
func (c *converter) keepImages(dc exportedConfig) {
	progress := dc.Status.Condition(openshift.DeploymentProgressing)
	if rc := c.export.complete[types.NamespacedName{Namespace: dc.Namespace, Name: dc.Name}]; rc != nil {
		c.goBackTo(dc, rc)
		c.skipHooks(dc)
	} else if dc.Spec.Paused || progress != nil && progress.Reason != string(openshift.NewReplicationControllerAvailableReason) {
		c.unsure++
		c.check(dc.object, "it is paused or its latest rollout is not complete, so its template may not be what it runs: export its ReplicationControllers too")
	} else {
		c.skipHooks(dc)
	}
	manual := len(dc.Spec.Triggers) == 0
	for _, trigger := range deployconfig.ImageTriggers(dc.DeploymentConfig) {
		if manual = manual || !trigger.Automatic; trigger.Automatic {
			c.checkTrigger(dc, trigger)
		}
	}
	switch {
	case dc.Spec.Paused:
		c.check(dc.object, "it is paused, and gets no pods until you resume it")
	case manual: // no trigger would start it, and `flotilla dc latest` would take its tags' newest images
		annotate(dc.object, dcv1.AnnotationDeploy, deployconfig.MovedRequest)
	}
}

// skipHooks notes that the hooks have run for the config's images. They may change a database that the old project still uses.
func (c *converter) skipHooks(dc exportedConfig) {
	if len(deployconfig.Hooks(dc.Spec.Strategy)) > 0 {
		annotate(dc.object, deployconfig.AnnotationHooksRan, deployconfig.ImageIDs(dc.DeploymentConfig))
		c.check(dc.object, "its hooks have run for its images, and do not run again: if it starts with an empty database, run `flotilla dc latest`")
	}
}

// goBackTo does what `oc rollout undo` does, if the version that has the pods has other images than the config.
func (c *converter) goBackTo(dc exportedConfig, rc *corev1.ReplicationController) {
	var snapshot struct {
		Spec struct{ Template map[string]any }
	}
	running, err := deployconfig.Snapshot(rc)
	if err != nil || slices.Equal(images(running), images(dc.DeploymentConfig)) ||
		json.Unmarshal([]byte(rc.Annotations[openshift.DeploymentEncodedConfigAnnotation]), &snapshot) != nil {
		return
	}
	spec, _ := dc.object.Object["spec"].(map[string]any)
	spec["template"], dc.Spec.Template = snapshot.Spec.Template, running.Spec.Template
	triggers, _ := spec["triggers"].([]any)
	for _, trigger := range triggers {
		fields, _ := trigger.(map[string]any)
		if params, ok := fields["imageChangeParams"].(map[string]any); ok {
			params["automatic"] = false
		}
	}
	for _, trigger := range deployconfig.ImageTriggers(dc.DeploymentConfig) {
		trigger.Automatic = false
	}
	c.check(dc.object, "it runs version %d, with other images than its template has: it gets that version's template, and no image trigger stays automatic", deployconfig.Version(rc))
}

func images(dc *dcv1.DeploymentConfig) (all []string) {
	for _, container := range containers(dc) {
		all = append(all, container.Image)
	}
	return all
}

func containers(dc *dcv1.DeploymentConfig) []corev1.Container {
	return slices.Concat(dc.Spec.Template.Spec.InitContainers, dc.Spec.Template.Spec.Containers)
}

func (c *converter) checkTrigger(dc exportedConfig, trigger *openshift.DeploymentTriggerImageChangeParams) {
	const unnamed = "default" // for an input that names no namespace
	ref, err := imagetag.Parse(trigger.From, cmp.Or(dc.Namespace, unnamed))
	if err != nil {
		return
	}
	ref.Stream.Namespace = cmp.Or(trigger.From.Namespace, dc.Namespace)
	image := c.export.tags[ref]
	for _, container := range containers(dc.DeploymentConfig) {
		switch {
		case !slices.Contains(trigger.ContainerNames, container.Name):
		case image == "":
			c.check(dc.object, "it runs %s, and will run whatever you put into the tag %s, whose image is not carried over", container.Image, trigger.From.Name)
		case cmp.Or(imagetag.Digest(image), image) != cmp.Or(imagetag.Digest(container.Image), container.Image):
			c.unsure++
			c.check(dc.object, "it runs %s, but will run %s, which the tag %s holds", container.Image, image, trigger.From.Name)
		}
	}
}

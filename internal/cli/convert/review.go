package convert

import (
	"encoding/json"
	"fmt"
	"slices"

	openshift "github.com/openshift/api/image/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
)

// review notes what will apply, but relies on something that only OpenShift provides.
func (c *converter) review() {
	for _, obj := range c.objects {
		for _, concern := range concerns(obj) {
			c.check(obj, "%s", concern)
		}
	}
}

func concerns(obj *unstructured.Unstructured) (found []string) {
	spec, _ := json.Marshal(obj.Object["spec"]) // it was read from JSON
	if inOpenShiftRegistry(string(spec)) {
		found = append(found, "it names an image in OpenShift's own registry")
	}
	for _, key := range []string{"service.beta.openshift.io/serving-cert-secret-name", "service.alpha.openshift.io/serving-cert-secret-name", "service.beta.openshift.io/inject-cabundle"} {
		if obj.GetAnnotations()[key] != "" {
			found = append(found, "nothing here acts on the annotation "+key)
		}
	}
	switch obj.GetAPIVersion() {
	case dcv1.GroupVersion.String():
		found = append(found, configConcerns(spec)...)
	case isv1.GroupVersion.String():
		found = append(found, streamConcerns(spec)...)
	}
	return found
}

func configConcerns(data []byte) []string {
	var spec dcv1.DeploymentConfigSpec
	_ = spec.UnmarshalJSON(data) // it reports through Unreadable
	found := spec.Unreadable
	if custom := spec.Strategy.CustomParams; custom != nil && custom.Image == "" && len(custom.Command)+len(custom.Environment) > 0 {
		found = append(found, "spec.strategy.customParams needs an image, as OpenShift's deployer is not available")
	}
	for _, trigger := range spec.Triggers {
		if params := trigger.ImageChangeParams; params != nil && params.From.Namespace == "openshift" {
			found = append(found, fmt.Sprintf("it waits for openshift/%s, which you have to create with `flotilla image tag`", params.From.Name))
		}
	}
	return found
}

func streamConcerns(data []byte) []string {
	var spec isv1.ImageStreamSpec
	_ = spec.UnmarshalJSON(data) // it reports through Unreadable
	found := spec.Unreadable
	if spec.DockerImageRepository == "" && !slices.ContainsFunc(spec.Tags, func(tag openshift.TagReference) bool { return tag.From != nil }) {
		found = append(found, "no build or push will fill it here: give it a tag with `flotilla image tag`")
	}
	if spec.LookupPolicy.Local {
		found = append(found, "spec.lookupPolicy.local is not supported: use an image trigger")
	}
	return found
}

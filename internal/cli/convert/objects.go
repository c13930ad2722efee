package convert

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/manifest"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// converter collects the objects that can be carried over, and notes on the rest.
type converter struct {
	values   map[string]string // of parameters, from the user
	declared map[string]bool   // the parameters that some Template has
	budget   int               // bytes that parameters may still add

	objects []*unstructured.Unstructured
	notes   []string
	leftOut int
	export  export
	unsure  int // configs that may start with other images than they ran
}

func newConverter(values map[string]string) *converter {
	return &converter{values: values, declared: map[string]bool{}, budget: maxBytes, export: export{
		complete: map[types.NamespacedName]*corev1.ReplicationController{}, tags: map[imagetag.Ref]string{},
	}}
}

func (c *converter) addFile(data []byte) error {
	objects, err := manifest.Parse(data)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if obj.GetKind() != "Template" || !fromOpenShift(obj) {
			c.add(obj)
		} else if err := c.addTemplate(obj); err != nil {
			return fmt.Errorf("template %s: %w", obj.GetName(), err)
		}
	}
	return nil
}

func (c *converter) finish() error {
	if len(c.objects)+c.leftOut == 0 {
		return errors.New("the input holds no object")
	}
	for _, name := range slices.Sorted(maps.Keys(c.values)) {
		if !c.declared[name] {
			return fmt.Errorf("no Template has a parameter %q", name)
		}
	}
	for _, dc := range c.export.configs {
		c.keepImages(dc)
	}
	c.review()
	return nil
}

func (c *converter) add(obj *unstructured.Unstructured) {
	if obj.GetKind() == "ReplicationController" {
		c.noteVersion(obj)
	}
	if maker := makerOf(obj); maker != "" {
		c.notes = append(c.notes, fmt.Sprintf("skipped %s %s: %s makes it", obj.GetKind(), obj.GetName(), maker))
		return
	}
	if fromOpenShift(obj) {
		switch obj.GetKind() {
		case "DeploymentConfig":
			obj.SetAPIVersion(dcv1.GroupVersion.String())
			c.noteConfig(obj)
		case "ImageStream":
			obj.SetAPIVersion(isv1.GroupVersion.String())
			c.carryTags(obj)
		default:
			c.leftOut++
			c.notes = append(c.notes, fmt.Sprintf("left out %s %s: %s", obj.GetKind(), obj.GetName(), cmp.Or(remedy(obj.GetKind()), "only OpenShift serves it")))
			return
		}
	}
	clean(obj)
	c.objects = append(c.objects, obj)
}

// makerOf names what creates an object that is not the user's to carry over.
func makerOf(obj *unstructured.Unstructured) string {
	if owner := metav1.GetControllerOf(obj); owner != nil {
		return owner.Kind + " " + owner.Name
	}
	// It is in every namespace, and a copy would have pods trust the old cluster's API server in place of their own.
	if obj.GetKind() == "ConfigMap" && obj.GetName() == "kube-root-ca.crt" {
		return "each cluster"
	}
	return ""
}

// fromOpenShift also knows the kinds that OpenShift once served as if they were Kubernetes' own.
func fromOpenShift(obj *unstructured.Unstructured) bool {
	group := obj.GroupVersionKind().Group
	legacy := obj.GetKind() == "DeploymentConfig" || obj.GetKind() == "ImageStream" || remedy(obj.GetKind()) != ""
	return strings.HasSuffix(group, ".openshift.io") || obj.GetAPIVersion() == "v1" && legacy
}

func remedy(kind string) string {
	switch kind {
	case "Route":
		return "use an Ingress or an HTTPRoute"
	case "BuildConfig", "Build":
		return "build in your CI, push to a registry, and import the image with `flotilla image tag`"
	case "ImageStreamTag", "ImageStreamImage", "ImageStreamImport", "ImageStreamMapping", "Image":
		return "use `flotilla image tag`"
	case "Project", "ProjectRequest":
		return "use a Namespace"
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "Policy", "PolicyBinding":
		return "use the kinds of rbac.authorization.k8s.io/v1"
	case "SecurityContextConstraints":
		return "use Pod Security admission"
	case "Template":
		return "convert it by itself"
	case "User", "Group", "Identity", "OAuthClient", "ClusterResourceQuota", "EgressNetworkPolicy":
		return "only OpenShift serves it"
	}
	return ""
}

// clean removes what the cluster that an object was exported from had added.
func clean(obj *unstructured.Unstructured) {
	exported := obj.GetUID() != "" || obj.GetResourceVersion() != ""
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields", "ownerReferences"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	delete(obj.Object, "status")
	spec, _ := obj.Object["spec"].(map[string]any)
	switch obj.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Kind: "Service"}:
		if spec["portalIP"] == "None" { // the old name of clusterIP
			spec["clusterIP"] = "None"
		}
		delete(spec, "portalIP")
		if exported && spec["clusterIP"] != "None" {
			delete(spec, "clusterIP")
			delete(spec, "clusterIPs")
		}
	case schema.GroupKind{Group: dcv1.GroupVersion.Group, Kind: "DeploymentConfig"}:
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", dcv1.AnnotationDeploy)
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", dcv1.AnnotationDeployed)
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", deployconfig.AnnotationHooksRan)
		triggers, _ := spec["triggers"].([]any)
		for _, trigger := range triggers {
			fields, _ := trigger.(map[string]any)
			unstructured.RemoveNestedField(fields, "imageChangeParams", "lastTriggeredImage")
		}
	}
}

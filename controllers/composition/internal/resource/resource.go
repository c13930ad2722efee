// Package resource turns a synthesizer's output into slices, and decides what is done to each object in them, and when.
package resource

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Kinds that others build on come first and go last, unless their annotations say otherwise.
const foundationGroup = -100

var errDuplicate = errors.New("the output has it twice, with different contents")

// Resource is one object of an output.
type Resource struct {
	Key apply.Key
	// Object is what is applied: it has no status, and none of this API's labels and annotations.
	Object *unstructured.Unstructured
	// Checks are the CEL expressions that must all pass for it to be ready.
	Checks   []string
	FailOpen bool

	readinessGroup int
	deletionGroup  *int
	annotations    map[string]string
}

// parse reads a manifest. With an error, it still returns as much as it could make out.
func parse(manifest string) (Resource, error) {
	r := Resource{Object: &unstructured.Unstructured{}}
	if json.Unmarshal([]byte(manifest), &r.Object.Object) != nil || r.Object.Object == nil {
		return r, errors.New("not a JSON object")
	}
	r.Key = apply.KeyOf(r.Object)
	if err := r.identify(); err != nil {
		return r, err
	}
	unsupported := eno.CheckOutput(r.Object)
	var err error
	if r.annotations, err = r.strip("annotations"); err != nil {
		return r, err
	}
	if _, err := r.strip("labels"); err != nil {
		return r, err
	}
	delete(r.Object.Object, "status")
	return r, cmp.Or(unsupported, r.readAnnotations())
}

// alike compares two manifests, whatever the order of their keys.
func alike(a, b string) bool {
	var left, right map[string]any
	return json.Unmarshal([]byte(a), &left) == nil && json.Unmarshal([]byte(b), &right) == nil && reflect.DeepEqual(left, right)
}

func (r *Resource) identify() error {
	switch version, err := schema.ParseGroupVersion(r.Object.GetAPIVersion()); {
	case err != nil || version.Version == "":
		return errors.New("apiVersion is missing or malformed")
	case r.Key.Kind == "":
		return errors.New("kind is missing")
	case r.Key.Name == "":
		return errors.New("metadata.name is missing")
	case len(content.IsPathSegmentName(r.Key.Name))+len(content.IsPathSegmentName(r.Key.Namespace)) > 0:
		return errors.New("metadata.name or metadata.namespace is not a valid name")
	}
	return nil
}

// strip takes this API's keys out of the labels or annotations, and returns them without their prefix.
func (r *Resource) strip(field string) (map[string]string, error) {
	all, _, err := unstructured.NestedNullCoercingStringMap(r.Object.Object, "metadata", field)
	if err != nil {
		return nil, fmt.Errorf("metadata.%s must map strings to strings", field)
	}
	ours := map[string]string{}
	for key, value := range all {
		if name, ok := strings.CutPrefix(key, enov1.Prefix); ok {
			ours[name] = value
			delete(all, key)
		}
	}
	if len(all) == 0 {
		unstructured.RemoveNestedField(r.Object.Object, "metadata", field)
		return ours, nil
	}
	return ours, unstructured.SetNestedStringMap(r.Object.Object, all, "metadata", field)
}

func (r *Resource) readAnnotations() error {
	if isFoundation(r.Key.Kind) {
		r.readinessGroup, r.deletionGroup = foundationGroup, new(-foundationGroup)
	}
	for _, name := range slices.Sorted(maps.Keys(r.annotations)) {
		var err error
		switch value := r.annotations[name]; {
		case name == "fail-open":
			r.FailOpen, err = strconv.ParseBool(value)
		case name == "deletion-group":
			r.deletionGroup = new(int)
			*r.deletionGroup, err = strconv.Atoi(value)
		case name == "readiness-group":
			r.readinessGroup, err = strconv.Atoi(value)
		case name == "readiness" || strings.HasPrefix(name, "readiness-"):
			r.Checks = append(r.Checks, value)
		}
		if err != nil {
			return fmt.Errorf("the annotation %s%s cannot be %q", enov1.Prefix, name, r.annotations[name])
		}
	}
	return nil
}

func isFoundation(kind string) bool {
	switch kind {
	case "ClusterRole", "ClusterRoleBinding", "ConfigMap", "CustomResourceDefinition", "EtcdCluster", "LimitRange",
		"Namespace", "NetworkPolicy", "PersistentVolume", "PersistentVolumeClaim", "PodDisruptionBudget",
		"PodSecurityPolicy", "PriorityClass", "ResourceQuota", "Role", "RoleBinding", "Secret", "Service",
		"ServiceAccount", "StorageClass":
		return true
	}
	return false
}

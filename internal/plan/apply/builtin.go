package apply

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file holds what a merge must know of built-in kinds, and their Go types do not say.

// typeName returns the name of the Go type of a map, or of a list's items.
func (s Schema) typeName() string {
	switch {
	case s.is(reflect.Pointer), s.is(reflect.Slice):
		return s.goType.Elem().Name()
	case s.Known():
		return s.goType.Name()
	}
	return ""
}

// filledByCluster reports whether a field is one that manifests leave empty for the cluster to fill in.
func filledByCluster(fields map[string]any, name string, s Schema) bool {
	switch s.typeName() + "." + name {
	case "WebhookClientConfig.caBundle", "PersistentVolumeClaimSpec.volumeName", "ServiceAccount.imagePullSecrets", "Endpoints.subsets":
		return true
	case "ClusterRole.rules":
		return fields["aggregationRule"] != nil
	}
	return false
}

// alternatives returns the fields of a type of which the server accepts only one.
func alternatives(s Schema) []string {
	switch s.typeName() {
	case "EnvVar":
		return []string{"value", "valueFrom"}
	case "EnvVarSource":
		return []string{"configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"}
	case "Probe", "LifecycleHandler":
		return []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}
	case "VolumeMount":
		return []string{"subPath", "subPathExpr"}
	case "PodDisruptionBudgetSpec":
		return []string{"minAvailable", "maxUnavailable"}
	case "IngressBackend":
		return []string{"service", "resource"}
	case "ServiceBackendPort":
		return []string{"name", "number"}
	}
	return nil
}

// dropRivals removes from merged, in place, what the server would refuse beside the values of desired. That is a
// default for another choice, or what an edit by hand has put in their place.
func dropRivals(merged, desired map[string]any, s Schema) {
	chosen := func(name string) bool { return desired[name] != nil && desired[name] != "" }
	if names := alternatives(s); slices.ContainsFunc(names, chosen) {
		for _, name := range names {
			if desired[name] == nil {
				delete(merged, name)
			}
		}
	}
	if s.typeName() == "StatefulSetUpdateStrategy" && desired["type"] == "OnDelete" && !chosen("rollingUpdate") {
		delete(merged, "rollingUpdate")
	}
	for name, value := range desired {
		switch value := value.(type) {
		case map[string]any:
			if fields, ok := merged[name].(map[string]any); ok {
				dropRivals(fields, value, s.Field(name))
			}
		case []any:
			if items, ok := merged[name].([]any); ok && s.Field(name).MergeKey() != "" {
				merged[name] = dropRivalItems(items, value, s.Field(name))
			}
		}
	}
}

// dropRivalItems also drops a port that is one of the desired ones under another number.
func dropRivalItems(merged, desired []any, s Schema) []any {
	wanted, names := map[any]map[string]any{}, map[string]bool{}
	for _, item := range desired {
		fields, _ := item.(map[string]any)
		wanted[fields[idField]] = fields
	}
	for _, item := range merged {
		if fields, _ := item.(map[string]any); wanted[fields[idField]] != nil {
			dropRivals(fields, wanted[fields[idField]], s)
			name, _ := fields["name"].(string)
			names[name] = true
		}
	}
	return slices.DeleteFunc(merged, func(item any) bool {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		switch {
		case wanted[fields[idField]] != nil || len(desired) == 0:
		case s.typeName() == "ServicePort":
			// Only a Service's sole port may go without a name.
			return names[name] || names[""] || name == ""
		case s.typeName() == "ContainerPort":
			return names[name] && name != ""
		}
		return false
	})
}

// alignAccount keeps a pod template's serviceAccountName and its alias serviceAccount from undoing a change to
// each other: the server sets both from the first that has a value. It edits merged, and reports whether it did.
func alignAccount(merged, desired *unstructured.Unstructured) (edited bool) {
	const name, alias = "serviceAccountName", "serviceAccount"
	for _, path := range []string{"spec.template.spec", "spec.jobTemplate.spec.template.spec"} {
		podSpec := func(obj *unstructured.Unstructured) map[string]any {
			value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(path, ".")...)
			fields, _ := value.(map[string]any)
			return fields
		}
		have, want := podSpec(merged), podSpec(desired)
		text := func(fields map[string]any, key string) string { value, _ := fields[key].(string); return value }
		switch {
		case have == nil || text(want, name) != "":
		case text(want, alias) != "":
			edited = text(have, name) != want[alias]
			have[name], have[alias] = want[alias], want[alias]
		case (text(have, name) == "") != (text(have, alias) == ""):
			delete(have, name)
			delete(have, alias)
			edited = true
		}
	}
	return edited
}

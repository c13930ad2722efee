package argocd

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// A SecretMask replaces the values of Secrets, in such a way that a diff still shows which of them change.
type SecretMask struct{ annotations []string }

// NewSecretMask reads the data of argocd-cm.
func NewSecretMask(config map[string]string) SecretMask {
	// That mark has a digest of each generated field's text, against which a password in the text could be guessed.
	return SecretMask{append(Split(config["resource.sensitive.mask.annotations"]), v1alpha1.AnnotationGeneratedFor)}
}

// Hide takes states of one object, any of which may be nil. For a Secret it returns copies in which each value is a
// row of plus signs, which is valid base64. A key's rows are equally long where its values are equal.
func (m SecretMask) Hide(states ...*unstructured.Unstructured) []*unstructured.Unstructured {
	if !slices.ContainsFunc(states, isSecret) {
		return states
	}
	hidden, seen := make([]*unstructured.Unstructured, len(states)), values{}
	for i, state := range states {
		if state == nil {
			continue
		}
		hidden[i] = state.DeepCopy()
		object := hidden[i].Object
		// This one holds all the data again.
		unstructured.RemoveNestedField(object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		for _, section := range []string{"data", "stringData"} {
			fields, isMapping := object[section].(map[string]any)
			if !isMapping && object[section] != nil {
				object[section] = seen.hide(section, object[section])
			}
			for key, value := range fields {
				fields[key] = seen.hide(section+"/"+key, value)
			}
		}
		for _, key := range m.annotations {
			if value, found, _ := unstructured.NestedFieldNoCopy(object, "metadata", "annotations", key); found {
				_ = unstructured.SetNestedField(object, seen.hide(key, value), "metadata", "annotations", key) // the path was just read
			}
		}
	}
	return hidden
}

func isSecret(obj *unstructured.Unstructured) bool {
	return obj != nil && obj.GetKind() == "Secret" && obj.GroupVersionKind().Group == ""
}

// values holds the distinct values of each field.
type values map[string][]any

func (v values) hide(field string, value any) string {
	i := slices.IndexFunc(v[field], func(other any) bool { return reflect.DeepEqual(value, other) })
	if i < 0 {
		i, v[field] = len(v[field]), append(v[field], value)
	}
	return strings.Repeat("++++", 2+i)
}

package diff

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// off stands for a false that the server stores by leaving its field out.
type off struct{}

func isSecret(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "Secret" && obj.GetAPIVersion() == "v1"
}

// FoldSecret moves a Secret's stringData into its data, as the server does. Other objects are returned as they are.
func FoldSecret(obj *unstructured.Unstructured) *unstructured.Unstructured {
	plain, ok := obj.Object["stringData"].(map[string]any)
	if !ok || !isSecret(obj) {
		return obj
	}
	data := map[string]any{}
	maps.Copy(data, without(obj.Object["data"]))
	for key, value := range plain {
		text, ok := value.(string)
		if !ok && value != nil {
			return obj
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	folded := without(obj.Object, "stringData")
	assign(folded, "data", data)
	return &unstructured.Unstructured{Object: folded}
}

// goType returns an empty value of the Go type of a built-in kind, or nil.
func goType(obj *unstructured.Unstructured) runtime.Object {
	if _, crd := apply.Defines(obj); crd {
		return &apiextensionsv1.CustomResourceDefinition{}
	}
	typed, _ := scheme.Scheme.New(obj.GroupVersionKind())
	return typed
}

// MalformedError says that a manifest does not fit its kind.
type MalformedError struct{ cause error }

func (e MalformedError) Error() string { return e.cause.Error() }

// Check says why the server would fail to decode obj, as far as that can be told without asking it.
func Check(obj *unstructured.Unstructured) error {
	_, err := canonical(obj)
	return err
}

// canonical spells obj's values as the server will store them: 0.5 CPUs become "500m", and empty values go.
func canonical(obj *unstructured.Unstructured) (map[string]any, error) {
	typed, subject := goType(obj), obj.Object
	if typed == nil {
		typed, subject = &metav1.PartialObjectMetadata{}, map[string]any{"metadata": obj.Object["metadata"]}
	}
	data, err := json.Marshal(subject)
	if err == nil {
		err = kjson.Unmarshal(quantity.DefuseJSON(data), typed)
	}
	if err != nil && isSecret(obj) {
		err = errors.New("a Secret's data must hold base64, and its stringData, labels and annotations strings")
	}
	if err != nil {
		return nil, MalformedError{err}
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", obj.GetKind(), err)
	}
	out := maps.Clone(obj.Object)
	for name, value := range subject {
		out[name] = respell(value, stored[name])
	}
	return out, nil
}

// respell returns written with the values of stored. It adds no field, and keeps those that our types lack.
// A nil stands for a field that says nothing.
func respell(written, stored any) any {
	if written == nil || stored == nil {
		return unstored(written)
	}
	switch written := written.(type) {
	case map[string]any:
		fields, _ := stored.(map[string]any)
		out := make(map[string]any, len(written))
		for name, value := range written {
			out[name] = respell(value, fields[name])
		}
		return out
	case []any:
		items, _ := stored.([]any)
		if len(items) != len(written) {
			return written
		}
		out := make([]any, len(written))
		for i := range written {
			out[i] = respell(written[i], items[i])
		}
		return out
	}
	return stored
}

// unstored handles a value that decoding dropped. If it was empty the server will default it, so it says nothing.
func unstored(written any) any {
	switch written := written.(type) {
	case map[string]any:
		if len(written) == 0 {
			return nil
		}
	case []any:
		if len(written) == 0 {
			return nil
		}
	case bool:
		if !written {
			return off{}
		}
	case string, int64, float64:
		if written == "" || sameScalar(written, int64(0)) {
			return nil
		}
	}
	return written
}

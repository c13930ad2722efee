package diff

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/quantity"
)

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

// MalformedError says that a manifest does not fit its kind.
type MalformedError struct{ cause error }

func (e MalformedError) Error() string { return e.cause.Error() }

// Check says why the server would fail to decode obj, as far as that can be told without asking it.
func Check(obj *unstructured.Unstructured) error {
	_, err := decode(obj)
	return err
}

func decode(obj *unstructured.Unstructured) (runtime.Object, error) {
	typed, builtIn := apply.GoType(obj)
	subject := obj.Object
	if !builtIn {
		subject = map[string]any{"metadata": obj.Object["metadata"]}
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
	return typed, nil
}

// canonical spells obj's values as the server will store them: 0.5 CPUs become "500m", and empty values go.
// What it shares with live has been stored already.
func canonical(obj *unstructured.Unstructured, live map[string]any) (*unstructured.Unstructured, error) {
	if reflect.DeepEqual(obj.Object, live) {
		return obj, nil
	}
	typed, err := decode(obj)
	if err != nil {
		return nil, err
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", obj.GetKind(), err)
	}
	return object(respell(obj.Object, stored, live, apply.SchemaOf(obj))), nil
}

// respell returns written with the values of stored. It adds no field, and keeps those that the Go types lack.
func respell(written, stored, live any, s apply.Schema) any {
	if reflect.DeepEqual(written, live) || sameScalar(written, live) || sameScalar(stored, live) {
		return live
	}
	switch written := written.(type) {
	case map[string]any:
		storedFields, _ := stored.(map[string]any)
		liveFields, _ := live.(map[string]any)
		out := make(map[string]any, len(written))
		for name, value := range written {
			have, exists := liveFields[name]
			value = respell(value, storedFields[name], have, s.Field(name))
			empty := s.Field(name).Known() && isZero(value)
			switch {
			case empty && exists && have == nil:
				out[name] = nil
			case !empty || storedFields[name] != nil || reflect.DeepEqual(value, have) && exists:
				out[name] = value
			}
		}
		return out
	case []any:
		storedItems, liveItems := apply.Schema{}.Counterparts(written, stored), s.Counterparts(written, live)
		out := make([]any, len(written))
		for i := range written {
			out[i] = respell(written[i], storedItems[i], liveItems[i], s)
		}
		return out
	}
	if stored == nil {
		return written
	}
	return stored
}

func isZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || sameScalar(value, int64(0))
}

func isScalar(value any) bool {
	switch value.(type) {
	case string, int64, float64, bool:
		return true
	}
	return false
}

func sameScalar(a, b any) bool {
	if whole, ok := a.(int64); ok && b == float64(whole) {
		return true
	}
	if whole, ok := b.(int64); ok && a == float64(whole) {
		return true
	}
	return isScalar(a) && a == b
}

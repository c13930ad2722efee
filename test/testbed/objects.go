package testbed

import (
	"encoding/json"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// MergePatch reads a merge patch from YAML. JSON is sent to the letter.
func MergePatch(t testing.TB, text string) client.Patch {
	t.Helper()
	data := []byte(text)
	if !json.Valid(data) {
		var err error
		data, err = yaml.YAMLToJSON(data)
		Must(t, err)
	}
	return client.RawPatch(types.MergePatchType, data)
}

// Patch sends a [MergePatch], and leaves the result in object.
func (b *Bed) Patch(t testing.TB, object client.Object, text string) {
	t.Helper()
	Must(t, b.Client.Patch(t.Context(), object, MergePatch(t, text)))
}

// PatchStatus is [Bed.Patch] for the status subresource.
func (b *Bed) PatchStatus(t testing.TB, object client.Object, text string) {
	t.Helper()
	Must(t, b.Client.Status().Patch(t.Context(), object, MergePatch(t, text)))
}

// Absent returns a check that object does not exist.
func (b *Bed) Absent(t testing.TB, object client.Object) func() error {
	return func() error {
		err := b.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object)
		if err == nil {
			text, _ := json.Marshal(object)
			return fmt.Errorf("%s is still there: %s", object.GetName(), text)
		}
		return client.IgnoreNotFound(err)
	}
}

// Events lists a namespace's Events. Those of one object are in order.
func (b *Bed) Events(t testing.TB, namespace string, opts ...client.ListOption) []corev1.Event {
	t.Helper()
	var list corev1.EventList
	Must(t, b.Client.List(t.Context(), &list, append(opts, client.InNamespace(namespace))...))
	return list.Items
}

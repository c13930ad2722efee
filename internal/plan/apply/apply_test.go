package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func object(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := obj.UnmarshalJSON([]byte(`{"apiVersion":"v1","kind":"ConfigMap",` + fields + `}`)); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestDiffer(t *testing.T) {
	live := object(t, `"metadata":{"name":"a","uid":"1","resourceVersion":"7"},"data":{"k":"v"},"status":{"n":1}`)
	for fields, want := range map[string]bool{
		`"metadata":{"name":"a","resourceVersion":"8","managedFields":[{}]},"data":{"k":"v"}`: false,
		`"metadata":{"name":"a"},"data":{"k":"w"}`:                                            true,
		`"metadata":{"name":"a","labels":{"l":""}},"data":{"k":"v"}`:                          true,
	} {
		if got := Differ(live, object(t, fields)); got != want {
			t.Errorf("Differ from {%s} = %v, want %v", fields, got, want)
		}
	}
	if !Differ(nil, live) || Differ(nil, nil) {
		t.Error("an absent object must differ from a present one, and only from that")
	}
	if live.GetUID() != "1" || live.Object["status"] == nil {
		t.Error("Differ changed its argument")
	}
}

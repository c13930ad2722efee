package apply

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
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

func TestRejectionsDoNotQuoteSecrets(t *testing.T) {
	secret := Key{Kind: "Secret", Namespace: "prod", Name: "db"}
	invalid := apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "db",
		field.ErrorList{field.Invalid(field.NewPath("data"), "hunter2", "too plain")})
	for _, err := range []error{invalid, apierrors.NewBadRequest("hunter2"), apierrors.NewInternalError(errors.New("hunter2"))} {
		got := redact(secret, err)
		if strings.Contains(got.Error(), "hunter2") || !strings.Contains(got.Error(), "Secret prod/db") {
			t.Errorf("%q became %q", err, got)
		}
		if apierrors.ReasonForError(got) != apierrors.ReasonForError(err) {
			t.Errorf("%q lost its reason", err)
		}
	}
	if got := redact(secret, invalid).Error(); !strings.Contains(got, "data: FieldValueInvalid") {
		t.Errorf("the field at fault is missing from %q", got)
	}
	if got := redact(Key{Kind: "ConfigMap"}, invalid); !errors.Is(got, invalid) {
		t.Errorf("another kind's error became %q", got)
	}
}

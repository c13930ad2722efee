package applier

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

func TestRejectionsDoNotQuoteSecrets(t *testing.T) {
	secret := apply.Key{Kind: "Secret", Namespace: "prod", Name: "db"}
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
	if got := redact(apply.Key{Kind: "ConfigMap"}, invalid); !errors.Is(got, invalid) {
		t.Errorf("another kind's error became %q", got)
	}
}

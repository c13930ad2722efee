package act

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyAVerdictIsARefusal(t *testing.T) {
	plain := func(code int32, message string) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
	}
	for err, want := range map[error]bool{
		apierrors.NewBadRequest("no"):                                    true,
		apierrors.NewInternalError(errors.New("failed calling webhook")): true,
		plain(500, "failed to create typed patch object"):                true,
		plain(500, "etcdserver: request is too large"):                   true,
		plain(500, "etcdserver: leader changed"):                         false,
		apierrors.NewInternalError(errors.New("out of connections")):     false,
		apierrors.NewTooManyRequests("later", 1):                         false,
		apierrors.NewTimeoutError("slow", 1):                             false,
		plain(502, "bad gateway"):                                        false,
		errors.New("connection reset"):                                   false,
	} {
		if got := Refused(fmt.Errorf("applying: %w", err)); got != want {
			t.Errorf("%v: got %v", err, got)
		}
	}
}

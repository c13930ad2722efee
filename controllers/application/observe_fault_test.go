package application

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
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
		if got := refused(fmt.Errorf("applying: %w", err)); got != want {
			t.Errorf("%v: got %v", err, got)
		}
	}
}

func TestAFaultThatMayPassDoesNotEndAnAttempt(t *testing.T) {
	for _, c := range []struct {
		err   error
		final bool
	}{
		{apierrors.NewUnauthorized("expired"), false},
		{apierrors.NewResourceExpired("too old resource version"), false},
		{apierrors.NewGenericServerResponse(http.StatusRequestTimeout, "GET", schema.GroupResource{}, "a", "", 0, true), false},
		{apierrors.NewInternalError(errors.New("conversion webhook failed")), false},
		{renderError{render.ErrWorker}, false},
		{renderError{live.ErrDiscovery}, false},
		{renderError{errors.New("bad template")}, true},
		{apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("no")), true},
	} {
		if got := final(fmt.Errorf("syncing: %w", c.err)); got != c.final {
			t.Errorf("%v: final is %t", c.err, got)
		}
	}
}

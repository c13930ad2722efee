package application

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/gitops/render"
)

func TestAFaultThatMayPassDoesNotEndAnAttempt(t *testing.T) {
	for _, c := range []struct {
		err   error
		final bool
	}{
		{apierrors.NewUnauthorized("expired"), false},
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

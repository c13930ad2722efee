package application

import (
	"errors"
	"fmt"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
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

func TestANewOwnerGivesControllersTheirTimeAgain(t *testing.T) {
	app, now := &v1alpha1.Application{}, time.Now()
	app.Status.OperationState = &v1alpha1.OperationState{SyncResult: &v1alpha1.SyncOperationResult{}}
	if m := firstSight(app, now); !m.appliedAt.IsZero() || !m.redefinedAt.IsZero() {
		t.Error("an attempt that has written nothing waits")
	}
	app.Status.OperationState.SyncResult.Resources = []v1alpha1.ResourceResult{{Kind: "Thing"}}
	if m := firstSight(app, now); !m.appliedAt.Equal(now) || !m.redefinedAt.Equal(now) {
		t.Error("what the last owner wrote counts as settled")
	}
}

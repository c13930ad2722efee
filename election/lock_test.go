package election

import (
	"context"
	"errors"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// vanishing loses the reply to a create, and the Lease is deleted before the next read.
type vanishing struct{ Leases }

func (vanishing) Create(context.Context, *coordinationv1.Lease, metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return nil, context.DeadlineExceeded
}

func (vanishing) Get(_ context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), name)
}

func TestALeaseIsCreatedOnceUnderOneIdentity(t *testing.T) {
	l := memberOf(t, vanishing{}).newLock(t.Context(), "a_10s_x", names("fleet").successor("fleet.member.a", nil))
	if err := l.renew(t.Context()); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	if _, _, err := l.Get(t.Context()); !errors.Is(err, errLeaseLost) {
		t.Errorf("the Lease is reported as free: %v", err)
	}
	if err := l.renew(t.Context()); !errors.Is(err, errLeaseLost) {
		t.Errorf("it was created again: %v", err)
	}
}

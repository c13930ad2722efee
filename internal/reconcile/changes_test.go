package reconcile

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

// racing takes every patch, and has each name taken for a create and free again for the read that follows.
type racing struct{ client.Client }

func (racing) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	return apierrors.NewAlreadyExists(corev1.Resource("pods"), object.GetName())
}

func (racing) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
}

func (racing) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return nil
}

func TestANamesakeThatHasJustGoneIsAConflict(t *testing.T) {
	a := &actor{runner: &Runner{client: racing{}}, root: &corev1.ConfigMap{}}
	if err := a.change(t.Context(), plan.Create{Object: &corev1.Pod{}}); !apierrors.IsConflict(err) {
		t.Errorf("the error is %v", err)
	}
}

func TestARootThatIsOnlyMetadataCanBePatchedWhole(t *testing.T) {
	meta := metav1.ObjectMeta{Name: "web", UID: "1"}
	a := &actor{runner: &Runner{client: racing{}}, root: &metav1.PartialObjectMetadata{ObjectMeta: meta}}
	if err := a.change(t.Context(), plan.Patch{From: &corev1.Service{ObjectMeta: meta}, To: &corev1.Service{ObjectMeta: meta}}); err != nil {
		t.Error(err)
	}
}

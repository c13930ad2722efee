package composition

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

// ignoreGone takes the outcome of a write to obj, and drops the error if obj has gone.
//
// Older API servers update nothing in a namespace that was removed by force, so no deletion there could end. As under
// Eno, the namespace is created and deleted again, and then terminates for as long as the finalizers need it.
func (r *reconciler) ignoreGone(ctx context.Context, obj client.Object, err error) error {
	if obj.GetDeletionTimestamp() == nil || !namespaceMissing(err) {
		return client.IgnoreNotFound(err)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: obj.GetNamespace(), Annotations: map[string]string{enov1.Prefix + "recreation-reason": "OrphanedResources"},
	}}
	if err := r.client.Create(ctx, namespace); err != nil {
		return fmt.Errorf("creating the missing namespace, so that a deletion in it can end: %w", err)
	}
	// The write is to be tried again.
	return errors.Join(err, r.client.Delete(ctx, namespace, client.Preconditions{UID: &namespace.UID}))
}

func namespaceMissing(err error) bool {
	var refusal *apierrors.StatusError
	return apierrors.IsNotFound(err) && errors.As(err, &refusal) && refusal.ErrStatus.Details != nil && refusal.ErrStatus.Details.Kind == "namespaces"
}

package election

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

const ordersFinalizer = "flotilla.dev/frozen-until-thaw"

var errOrdersDeleted = errors.New("the Lease of the orders is being deleted")

// Orders is what a tool outside the fleet tells its members.
type Orders struct {
	// Text is what they see in [View.Orders].
	Text string
	// Lasting orders outlive the deletion of their Lease, until they are amended.
	Lasting bool
}

// AmendOrders changes a fleet's orders. amend is called again if someone else changes them at the same time.
func AmendOrders(ctx context.Context, leases Leases, fleet string, amend func(current string) (Orders, error)) error {
	n, text := names(fleet), ""
	again := func(err error) bool { return outdated(err) || errors.Is(err, errOrdersDeleted) }
	return retry.OnError(retry.DefaultRetry, again, func() error {
		current, err := leases.Get(ctx, n.orders(), metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			current = nil
		case err != nil:
			return fmt.Errorf("reading the fleet's orders: %w", err)
		default:
			text = note(current)
		}
		orders, err := amend(text)
		if err != nil {
			return err
		}
		lease := n.successor(n.orders(), current)
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, noteAnnotation, orders.Text)
		lease.Finalizers = slices.DeleteFunc(lease.Finalizers, func(name string) bool { return name == ordersFinalizer })
		if orders.Lasting {
			lease.Finalizers = append(lease.Finalizers, ordersFinalizer)
		}
		_, err = save(ctx, Options{Leases: leases, Timings: DefaultTimings()}, lease)
		switch {
		case !orders.Lasting && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			return nil // The fleet goes with its namespace.
		case err == nil && lease.DeletionTimestamp != nil && len(lease.Finalizers) == 0:
			// That write has completed a deletion, and no member has seen its text.
			return errOrdersDeleted
		}
		return err
	})
}

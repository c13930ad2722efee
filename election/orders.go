package election

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// AmendOrders changes the text that all members see in [View.Orders]. It is for tools outside
// the fleet. amend is called again if someone else changes the text at the same time.
func AmendOrders(ctx context.Context, leases Leases, fleet string, amend func(current string) (string, error)) error {
	n := names(fleet)
	return retry.OnError(retry.DefaultRetry, outdated, func() error {
		current, err := leases.Get(ctx, n.orders(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			current = nil
		} else if err != nil {
			return fmt.Errorf("reading the fleet's orders: %w", err)
		}
		orders, err := amend(note(current))
		if err != nil {
			return err
		}
		lease := n.successor(n.orders(), current)
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, noteAnnotation, orders)
		_, err = save(ctx, Options{Leases: leases, Timings: DefaultTimings()}, lease)
		return err
	})
}

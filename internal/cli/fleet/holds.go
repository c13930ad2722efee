package fleet

import (
	"context"
	"slices"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/shard"
)

// Except lets one root, named as "Kind namespace/name", through the present freeze while it is urgent.
// The fleet is looked for if namespace is empty.
func Except(ctx context.Context, cluster *kube.Flags, instanceID, namespace, root string) error {
	fleet, err := (&locator{cluster, instanceID, namespace}).locate(ctx)
	if err != nil {
		return err
	}
	return shard.AmendOrders(ctx, fleet.leases, fleet.name, func(orders *shard.Orders) error {
		if len(orders.Frozen) > 0 {
			orders.Excepted = union(orders.Excepted, root)
		}
		return nil
	})
}

// Hold returns why a controller does no work, or "" if it does.
func Hold(status shard.Status, controller string) string {
	if status.Orders.Freezes(controller) {
		return "the fleet is frozen, until `flotilla thaw`"
	}
	if i := slices.IndexFunc(status.Members, func(m shard.MemberStatus) bool { return !m.Expired && m.Held[controller] != "" }); i >= 0 {
		return "the fleet waits: " + status.Members[i].Held[controller]
	}
	return ""
}

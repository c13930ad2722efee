package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/shard"
)

// An order is a command that changes the fleet's orders, and waits until they are obeyed.
type order struct {
	amend func(orders *shard.Orders, status shard.Status) error
	// pending reports a live member that has yet to obey.
	pending func(shard.MemberStatus) bool
	done    string
}

func orderCommand(cmd *cobra.Command, cluster *kube.Flags, build func(args []string) (order, error)) *cobra.Command {
	where := &locator{cluster: cluster}
	where.addFlags(cmd.Flags())
	timeout := cmd.Flags().Duration("timeout", 30*time.Second, "how long to wait for the replicas to obey; the order stands either way")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := build(args)
		if err != nil {
			return err
		}
		fleet, err := where.locateFor(cmd)
		if err != nil {
			return err
		}
		if err := o.give(cmd.Context(), fleet, *timeout); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), o.done)
		return err
	}
	return cmd
}

func (o order) give(ctx context.Context, fleet located, timeout time.Duration) error {
	status, err := fleet.status(ctx)
	if err != nil {
		return err
	}
	if err := shard.AmendOrders(ctx, fleet.leases, fleet.name, func(orders *shard.Orders) error { return o.amend(orders, status) }); err != nil {
		return err
	}
	waiting := []string{"the API server"}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		if status, err := fleet.status(ctx); err == nil {
			waiting = nil
			for _, m := range status.Members {
				if !m.Expired && o.pending(m) {
					waiting = append(waiting, m.Name)
				}
			}
		}
		return len(waiting) == 0, nil
	})
	if err != nil {
		return &kube.ExitError{Code: kube.ExitTimeout, Err: fmt.Errorf("the order stands, but is not yet confirmed by %s", strings.Join(waiting, ", "))}
	}
	return nil
}

// FreezeCommand returns `flotilla freeze`.
func FreezeCommand(cluster *kube.Flags, controllers []run.Controller) *cobra.Command {
	cmd := &cobra.Command{Use: "freeze", Short: "Stop all writes to workloads, on every replica, until thaw", Args: cobra.NoArgs}
	chosen := controllerFlag(cmd, controllers)
	return orderCommand(cmd, cluster, func([]string) (order, error) {
		names, err := chosen()
		return order{
			amend: func(orders *shard.Orders, _ shard.Status) error {
				orders.Frozen, orders.Excepted = union(orders.Frozen, names...), nil
				return nil
			},
			pending: func(m shard.MemberStatus) bool {
				return slices.ContainsFunc(m.Controllers, func(c string) bool { return shard.Orders{Frozen: names}.Freezes(c) && m.Held[c] == "" })
			},
			done: "frozen",
		}, err
	})
}

// ThawCommand returns `flotilla thaw`.
func ThawCommand(cluster *kube.Flags, controllers []run.Controller) *cobra.Command {
	cmd := &cobra.Command{Use: "thaw", Short: "Let frozen controllers go on", Args: cobra.NoArgs}
	chosen := controllerFlag(cmd, controllers)
	return orderCommand(cmd, cluster, func([]string) (order, error) {
		names, err := chosen()
		thawed := shard.Orders{Frozen: names}.Freezes
		return order{
			amend: func(orders *shard.Orders, _ shard.Status) error {
				if orders.Freezes(shard.AllControllers) {
					orders.Frozen = run.Names(controllers)
				}
				if orders.Frozen = slices.DeleteFunc(orders.Frozen, thawed); len(orders.Frozen) == 0 {
					orders.Excepted = nil
				}
				return nil
			},
			pending: func(m shard.MemberStatus) bool {
				return slices.ContainsFunc(m.Controllers, func(c string) bool { return thawed(c) && m.Held[c] == "frozen" })
			},
			done: "thawed",
		}, err
	})
}

func controllerFlag(cmd *cobra.Command, controllers []run.Controller) (chosen func() ([]string, error)) {
	known := run.Names(controllers)
	names := cmd.Flags().StringSlice("controller", nil, "only these controllers, of "+strings.Join(known, ", "))
	_ = cmd.RegisterFlagCompletionFunc("controller", cobra.FixedCompletions(known, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return func() ([]string, error) {
		for _, name := range *names {
			if !slices.Contains(known, name) {
				return nil, fmt.Errorf("--controller: there is no controller %q; choose from %s", name, strings.Join(known, ", "))
			}
		}
		if len(*names) == 0 {
			return []string{shard.AllControllers}, nil
		}
		return *names, nil
	}
}

// DrainCommand returns `flotilla drain`.
func DrainCommand(cluster *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "drain MEMBER", Short: "Move a replica's slots to the others, until undrain", Args: cobra.ExactArgs(1)}
	return orderCommand(cmd, cluster, func(args []string) (order, error) {
		name := args[0]
		return order{
			amend: func(orders *shard.Orders, status shard.Status) error {
				orders.Drained = union(orders.Drained, name)
				switch {
				case !slices.ContainsFunc(status.Members, func(m shard.MemberStatus) bool { return m.Name == name }):
					return fmt.Errorf("there is no member %q; `flotilla status` lists them", name)
				case !slices.ContainsFunc(status.Members, func(m shard.MemberStatus) bool { return !m.Expired && !slices.Contains(orders.Drained, m.Name) }):
					return fmt.Errorf("no other member could take the slots of %s; to stop all work, use `flotilla freeze`", name)
				}
				return nil
			},
			pending: func(m shard.MemberStatus) bool { return m.Name == name && len(m.Slots)+len(m.Leaving) > 0 },
			done:    name + " drained",
		}, nil
	})
}

// UndrainCommand returns `flotilla undrain`.
func UndrainCommand(cluster *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "undrain MEMBER", Short: "Give a drained replica its share of the slots again", Args: cobra.ExactArgs(1)}
	return orderCommand(cmd, cluster, func(args []string) (order, error) {
		name := args[0]
		return order{
			amend: func(orders *shard.Orders, _ shard.Status) error {
				i := slices.Index(orders.Drained, name)
				if i < 0 {
					return fmt.Errorf("%q is not drained", name)
				}
				orders.Drained = slices.Delete(orders.Drained, i, i+1)
				return nil
			},
			pending: func(m shard.MemberStatus) bool { return m.Name == name && len(m.Slots) == 0 },
			done:    name + " undrained",
		}, nil
	})
}

func union(names []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(names, more...))))
}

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

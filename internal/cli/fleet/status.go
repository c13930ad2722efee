package fleet

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	barWidth    = 32
	watchPeriod = 500 * time.Millisecond
)

// StatusCommand returns `flotilla status`.
func StatusCommand(cluster *kube.Flags) *cobra.Command {
	where := &locator{cluster: cluster}
	var output kube.Output
	var watch bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the fleet's leader, its members' slots and objects, and moves under way",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			fleet, err := where.locateFor(cmd)
			if err != nil {
				return err
			}
			status, err := fleet.status(cmd.Context())
			if err != nil {
				return err
			}
			if watch {
				return fleet.watch(cmd, output, status)
			}
			return fleet.print(cmd.OutOrStdout(), output, status)
		},
	}
	where.addFlags(cmd.Flags())
	output.AddFlag(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "show it again whenever it changes")
	return cmd
}

func (f located) print(out io.Writer, output kube.Output, status shard.Status) error {
	if output != "" {
		return output.Encode(out, status)
	}
	_, err := io.WriteString(out, f.text(status))
	return err
}

// watch polls, since a member's silence is a change that no event reports.
func (f located) watch(cmd *cobra.Command, output kube.Output, status shard.Status) error {
	var failure error
	ctx, screen := cmd.Context(), kube.Screen{Out: cmd.OutOrStdout(), Format: output}
	for ; ctx.Err() == nil; status, failure = f.status(ctx) {
		switch {
		case !screen.Next(fmt.Sprint(f.text(status), failure)):
		case failure != nil:
			cmd.PrintErrln("cannot read the fleet's status; trying again:", failure)
		default:
			if err := f.print(screen.Out, output, status); err != nil {
				return err
			}
		}
		select {
		case <-time.After(watchPeriod):
		case <-ctx.Done():
		}
	}
	return nil // Ctrl-C is how a watch ends.
}

func (f located) text(status shard.Status) string {
	var text bytes.Buffer
	fmt.Fprintf(&text, "Fleet:   %s/%s (epoch %d)\n", f.namespace, f.name, status.Epoch)
	fmt.Fprintf(&text, "Leader:  %s\n", cmp.Or(status.Leader, "none"))
	fmt.Fprintf(&text, "Slots:   %d held, %d moving, %d unowned\n", shard.Slots-status.Moving-status.Unowned, status.Moving, status.Unowned)
	if status.Problem != "" {
		fmt.Fprintf(&text, "Waiting: %s\n", status.Problem)
	}
	for _, controller := range slices.Sorted(maps.Keys(status.Unserved)) {
		if count := status.Unserved[controller]; count > 0 {
			fmt.Fprintf(&text, "Warning: the holders of %d slots lack controller %s or a namespace; give all replicas the same flags\n", count, controller)
		}
	}
	for _, line := range notices(status) {
		fmt.Fprintln(&text, line)
	}
	if len(status.Members) == 0 {
		return text.String() + "\nNo replica is running.\n"
	}
	table := kube.Table{{}, {"MEMBER", "SLOTS", "", "STATE", "OBJECTS"}}
	for _, m := range status.Members {
		table.Add(m.Name, fmt.Sprint(len(m.Slots)), bar(m), state(m, status.Orders), objects(m))
	}
	return text.String() + table.Text(2)
}

// bar draws a member's share of all slots, with those that are leaving in a lighter shade.
func bar(m shard.MemberStatus) string {
	cells := func(slots int) int { return (slots*barWidth + shard.Slots - 1) / shard.Slots }
	held, all := cells(len(m.Slots)), cells(len(m.Slots)+len(m.Leaving))
	return strings.Repeat("█", held) + strings.Repeat("▒", all-held) + strings.Repeat("·", barWidth-all)
}

// notices says what is not being served, and why.
func notices(status shard.Status) (lines []string) {
	if frozen := status.Orders.Frozen; len(frozen) > 0 {
		lines = append(lines, "Frozen:  "+strings.ReplaceAll(strings.Join(frozen, ", "), shard.AllControllers, "all controllers")+"; `flotilla thaw` resumes")
	}
	for _, root := range status.Orders.Excepted {
		lines = append(lines, "Let through: the abort of "+root)
	}
	for _, m := range status.Members {
		for controller, reason := range m.Held {
			if !status.Orders.Freezes(controller) {
				lines = append(lines, fmt.Sprintf("Held:    %s waits: %s", controller, reason))
			}
		}
	}
	if lost := status.UnservedNamespaces; len(lost) > 0 {
		lines = append(lines, "Unserved: the fleet cannot read the namespaces "+strings.Join(lost, ", ")+"; they are served again once they exist and grant it its rights")
	}
	for _, object := range status.Quarantined {
		lines = append(lines, "Quarantined: "+object+", since its owners kept dying at it; a change to its spec frees it")
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func state(m shard.MemberStatus, orders shard.Orders) string {
	switch {
	case m.Expired:
		return "silent"
	case len(m.Leaving) > 0:
		return fmt.Sprintf("handing over %d", len(m.Leaving))
	case len(m.Slots) == 0 && slices.Contains(orders.Drained, m.Name):
		return "drained"
	case len(m.Slots) == 0:
		return "joining"
	}
	return "serving"
}

func objects(m shard.MemberStatus) string {
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(m.Objects)) {
		if m.Objects[kind] > 0 {
			counts = append(counts, fmt.Sprintf("%s=%d", kind, m.Objects[kind]))
		}
	}
	return cmp.Or(strings.Join(counts, " "), "none")
}

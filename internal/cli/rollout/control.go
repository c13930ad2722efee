package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/fleet"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/shard"
)

func abortCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "abort NAME", Short: "Stop the update and go back to the stable pods"}
	despite := cmd.Flags().Bool("despite-freeze", false, "carry this abort out although the fleet is frozen; needs the rights of `flotilla thaw`")
	home := cmd.Flags().String("fleet-namespace", "", "namespace of the fleet's Leases, if several fleets have the Rollout's instance id")
	return changeCommand(flags, cmd, change{
		place: revisionPlace,
		awaits: func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
			// No controller is going to take the spec in, and the abort is for the revision that runs.
			if *despite || ro.Status.Message == shard.QuarantineMessage {
				return "", nil
			}
			return unseenSpec(ctx, t, ro)
		},
		write: func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
			did, err := abort(ctx, t, ro)
			if err != nil || !*despite {
				return did, err
			}
			if err := fleet.Except(ctx, flags, ro.Labels[v1alpha1.LabelInstanceID], *home, t.root()); err != nil {
				return "", fmt.Errorf("the abort is stored, but cannot be let through the freeze: %w", err)
			}
			return did, nil
		},
	})
}

func abort(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	switch {
	case ro.Status.Abort:
		return "is already aborted", nil
	case !updating(ro):
		return "", fmt.Errorf("rollout %q has no update in progress; use undo to return to an earlier revision", ro.Name)
	}
	// A full promotion that is under way would lift the abort again.
	return "aborted", t.patchStatus(ctx, ro, fields{"abort": true, "promoteFull": nil})
}

// root is the Rollout's name in a fleet's orders.
func (t target) root() string { return "Rollout " + t.Key.String() }

// holdNotice says why nothing happens to the Rollout. It is empty if the user may not read the fleet's Leases.
func (t target) holdNotice(ctx context.Context, flags *kube.Flags) string {
	ro, err := t.Get(ctx)
	if err != nil {
		return ""
	}
	status, err := fleet.Status(ctx, flags, ro.Labels[v1alpha1.LabelInstanceID], "")
	switch hold := fleet.Hold(status, "rollout"); {
	case err != nil || hold == "":
		return ""
	case !ro.Status.Abort || !status.Orders.Freezes("rollout"):
		return "Nothing happens to this Rollout for now: " + hold + "."
	case slices.Contains(status.Orders.Excepted, t.root()):
		return "Nothing but the abort happens to this Rollout for now: " + hold + "."
	default:
		return "The abort is NOT carried out for now: " + hold + ". To let this one through, give abort --despite-freeze."
	}
}

func retryCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "retry NAME", Short: "Start an aborted update again from its first step"}
	return changeCommand(flags, cmd, change{awaits: unseenAbort, place: revisionPlace, write: retry})
}

func retry(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	if !ro.Status.Abort {
		return "", fmt.Errorf("rollout %q is not aborted, so there is nothing to retry", ro.Name)
	}
	return "retried", t.patchStatus(ctx, ro, fields{"abort": false})
}

func pauseCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "pause NAME", Short: "Hold the Rollout where it is, until promote"}
	return changeCommand(flags, cmd, change{write: func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
		return "paused", t.patchSpec(ctx, ro, fields{"paused": true})
	}})
}

func restartCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "restart NAME", Short: "Replace the pods a few at a time, without a new revision"}
	delay := cmd.Flags().DurationP("in", "i", 0, "restart after this long, such as 10m")
	return changeCommand(flags, cmd, change{write: func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
		if *delay < 0 {
			return "", fmt.Errorf("--in %s is in the past", *delay)
		}
		// Times are stored in whole seconds. Rounding down would miss the pods made in this one.
		at := time.Now().Add(*delay + time.Second).UTC().Format(time.RFC3339)
		return "restarts at " + at, t.patchSpec(ctx, ro, fields{"restartAt": at})
	}})
}

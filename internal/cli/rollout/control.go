package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

func retryCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "retry NAME", Short: "Start an aborted update again from its first step"}
	return changeCommand(flags, cmd, func([]string) (change, error) {
		return change{awaits: unseenAbort, place: revisionPlace, write: retry}, nil
	})
}

func retry(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	if !ro.Status.Abort {
		return "", fmt.Errorf("rollout %q is not aborted, so there is nothing to retry", ro.Name)
	}
	return "retried", t.patchStatus(ctx, ro, fields{"abort": false})
}

func pauseCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "pause NAME", Short: "Hold the Rollout where it is, until promote"}
	return changeCommand(flags, cmd, func([]string) (change, error) {
		return change{write: func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
			return "paused", t.patchSpec(ctx, ro, fields{"paused": true})
		}}, nil
	})
}

func restartCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "restart NAME", Short: "Replace the pods a few at a time, without a new revision"}
	delay := cmd.Flags().DurationP("in", "i", 0, "restart after this long, such as 10m")
	return changeCommand(flags, cmd, func([]string) (change, error) {
		if *delay < 0 {
			return change{}, fmt.Errorf("--in %s is in the past", *delay)
		}
		return change{write: func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
			// Times are stored in whole seconds. Rounding down would miss the pods made in this one.
			at := time.Now().Add(*delay + time.Second).UTC().Format(time.RFC3339)
			return "restarts at " + at, t.patchSpec(ctx, ro, fields{"restartAt": at})
		}}, nil
	})
}

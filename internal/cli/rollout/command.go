// Package rollout is the `flotilla rollout` command: it shows and steers Rollouts through their API objects.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/tolerant"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// Command returns `flotilla rollout` and its subcommands.
func Command(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rollout",
		Aliases: []string{"rollouts", "ro"},
		Short:   "Show and steer Rollouts",
	}
	resource := v1alpha1.GroupVersion.WithResource("rollouts")
	for _, build := range []func(*kube.Flags) *cobra.Command{
		getCommand, statusCommand, promoteCommand, abortCommand, retryCommand,
		pauseCommand, restartCommand, undoCommand, setImageCommand,
	} {
		sub := build(flags)
		sub.ValidArgsFunction = flags.CompleteNames(resource)
		cmd.AddCommand(sub)
	}
	return cmd
}

type target struct {
	kube.Target[*v1alpha1.Rollout]
}

// connect makes a RunE that hands run the Rollout named by the first argument, and the other arguments.
func connect(flags *kube.Flags, run func(ctx context.Context, t target, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		var t target
		if t.Target, err = kube.Connect[*v1alpha1.Rollout](cmd, flags, v1alpha1.AddToScheme, appsv1.AddToScheme, corev1.AddToScheme); err != nil {
			return err
		}
		t.Client = tolerant.Client(t.Client)
		if len(args) > 0 {
			if t.Key.Name, err = parseName(args[0]); err != nil {
				return err
			}
			args = args[1:]
		}
		err = run(cmd.Context(), t, args)
		if t.Key.Name != "" {
			if notice := t.holdNotice(cmd.Context(), flags); notice != "" {
				cmd.PrintErrln(notice)
			}
		}
		return kube.WithRemedy(err)
	}
}

// parseName takes NAME, or KIND/NAME as `-o name` prints it.
func parseName(arg string) (string, error) {
	name := arg
	if kind, rest, ok := strings.Cut(arg, "/"); ok {
		kind = strings.TrimSuffix(strings.ToLower(kind), ".argoproj.io")
		if !slices.Contains([]string{"rollout", "rollouts", "ro"}, kind) {
			return "", fmt.Errorf("%q is not a Rollout", arg)
		}
		name = rest
	}
	if name == "" {
		return "", fmt.Errorf("%q has no name", arg)
	}
	return name, nil
}

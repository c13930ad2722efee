// Package rollout is the `flotilla rollout` command: it shows and steers Rollouts through their API objects.
package rollout

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// target is the Rollout that a command was asked about. Its name is empty when the command lists.
type target struct {
	client client.WithWatch
	key    client.ObjectKey
	out    io.Writer
}

// connect makes a RunE that hands run the Rollout named by the first argument, and the other arguments.
func connect(flags *kube.Flags, run func(ctx context.Context, t target, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		t := target{out: cmd.OutOrStdout()}
		if len(args) > 0 {
			if t.key.Name, err = parseName(args[0]); err != nil {
				return err
			}
			args = args[1:]
		}
		if t.key.Namespace, err = flags.Namespace(); err != nil {
			return err
		}
		if t.client, err = flags.Client(v1alpha1.AddToScheme, appsv1.AddToScheme, corev1.AddToScheme); err != nil {
			return err
		}
		t.client = tolerant.Client(t.client)
		err = run(cmd.Context(), t, args)
		if t.key.Name != "" {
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

func (t target) get(ctx context.Context) (*v1alpha1.Rollout, error) {
	ro := &v1alpha1.Rollout{}
	return ro, t.client.Get(ctx, t.key, ro)
}

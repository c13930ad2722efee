// Package executor is the hidden command that synthesis pods run.
package executor

import (
	"github.com/spf13/cobra"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/eno/executor"
)

// Command returns `flotilla executor`.
func Command(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "executor", Short: "Run one step of a synthesis, inside its pod", Hidden: true}
	cmd.AddCommand(install(), run(), deliver(flags))
	return cmd
}

func install() *cobra.Command {
	return &cobra.Command{
		Use:   "install PATH",
		Short: "Copy this program to PATH",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return executor.Install(args[0]) },
	}
}

func run() *cobra.Command {
	var job executor.Job
	cmd := &cobra.Command{
		Use:   "run INPUT-DIR OUTPUT-DIR -- COMMAND...",
		Short: "Run a synthesizer's command",
		Args:  cobra.MinimumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.InputDir, job.OutputDir, job.Command, job.Stderr = args[0], args[1], args[2:], cmd.ErrOrStderr()
			return job.Run(cmd.Context())
		},
	}
	cmd.Flags().DurationVar(&job.Timeout, "exec-timeout", 0, "how long the command may run (0: no limit)")
	return cmd
}

func deliver(flags *kube.Flags) *cobra.Command {
	return &cobra.Command{
		Use:   "deliver OUTPUT-DIR NAMESPACE SECRET",
		Short: "Put a run's outcome into its Secret",
		Args:  cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := flags.RESTConfig()
			if err != nil {
				return err
			}
			core, err := corev1client.NewForConfig(config)
			if err != nil {
				return err
			}
			return executor.Deliver(cmd.Context(), core.Secrets(args[1]), args[2], args[0])
		},
	}
}

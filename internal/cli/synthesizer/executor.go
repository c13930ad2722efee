package synthesizer

import (
	"github.com/spf13/cobra"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/eno/executor"
)

// ExecutorCommand returns `flotilla executor`, the hidden command that synthesis pods run.
func ExecutorCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "executor", Short: "Run one step of a synthesis, inside its pod", Hidden: true}
	cmd.AddCommand(installCommand(), runCommand(), deliverCommand(flags))
	return cmd
}

func installCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install PATH",
		Short: "Copy this program to PATH",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return executor.Install(args[0]) },
	}
}

func runCommand() *cobra.Command {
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

func deliverCommand(flags *kube.Flags) *cobra.Command {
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

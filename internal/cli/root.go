// Package cli is the frame of the command line. Each command lives in a package below it.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// Main runs the command that the process's arguments name, and returns its exit code.
func Main(commands func(*kube.Flags) []*cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{
		Use:           "flotilla",
		Short:         "One controller fleet for releases, which scales by replicas=N",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cluster := kube.NewFlags()
	cluster.AddFlags(root.PersistentFlags())
	cluster.RegisterCompletions(root)
	for _, cmd := range append(commands(cluster), versionCommand()) {
		if !cmd.Runnable() {
			// Without these two, cobra answers a mistyped subcommand with help and exit code 0.
			cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		root.AddCommand(cmd)
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee `%s --help`", err, cmd.CommandPath())
	})
	err := root.ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
	}
	return kube.ExitCode(err)
}

// release is set by the linker in `make dist` and `make image`.
var release string

// Version returns the release, or else what Go recorded of the module or the checkout.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print this binary's version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "flotilla %s %s/%s %s\n", Version(), runtime.GOOS, runtime.GOARCH, runtime.Version())
			return err
		},
	}
}

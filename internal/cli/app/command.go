// Package app is the `flotilla app` command: it shows and steers Applications through their API objects.
package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

const controlFlag = "argocd-namespace"

// Command returns `flotilla app` and its subcommands.
func Command(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "app",
		Aliases: []string{"apps", "application", "applications"},
		Short:   "Show and sync Applications",
		Long: `Show and sync Applications.

They are looked for in the control namespace, unless --namespace, the context or NAMESPACE/NAME says otherwise.`,
	}
	cmd.PersistentFlags().String(controlFlag, "argocd", "the control namespace, which holds projects, settings and credentials")
	cmd.AddCommand(listCommand(flags))
	complete := flags.CompleteNames(v1alpha1.GroupVersion.WithResource("applications"))
	for _, build := range []func(*kube.Flags) *cobra.Command{
		getCommand, diffCommand, syncCommand, waitCommand, historyCommand, rollbackCommand, terminateCommand,
	} {
		sub := build(flags)
		sub.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if namespace, err := flags.Namespace(); err == nil {
				_ = cmd.Flags().Set("namespace", orControl(cmd, namespace)) // any text will do for this flag
			}
			return complete(cmd, args, prefix)
		}
		cmd.AddCommand(sub)
	}
	return cmd
}

type target struct {
	kube.Target[*v1alpha1.Application]
	flags *kube.Flags
	// control is the control namespace.
	control string
}

// connect makes a RunE that hands run the Application named by the first argument, and the other arguments.
func connect(flags *kube.Flags, run func(ctx context.Context, t target, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		t := target{flags: flags, control: cmd.Flag(controlFlag).Value.String()}
		if t.Target, err = kube.Connect[*v1alpha1.Application](cmd, flags, v1alpha1.AddToScheme, corev1.AddToScheme, authenticationv1.AddToScheme); err != nil {
			return err
		}
		if t.Key.Namespace = orControl(cmd, t.Key.Namespace); len(args) > 0 {
			if t.Key, err = parseName(args[0], t.Key.Namespace); err != nil {
				return err
			}
			args = args[1:]
		}
		return kube.WithRemedy(run(cmd.Context(), t, args))
	}
}

// orControl returns the control namespace unless the user has chosen another.
func orControl(cmd *cobra.Command, namespace string) string {
	if namespace == corev1.NamespaceDefault && !cmd.Flags().Changed("namespace") {
		return cmd.Flag(controlFlag).Value.String()
	}
	return namespace
}

// parseName takes NAME, NAMESPACE/NAME, or what `-o name` prints.
func parseName(arg, namespace string) (client.ObjectKey, error) {
	parts := strings.Split(strings.TrimPrefix(arg, "application.argoproj.io/"), "/")
	if len(parts) > 2 || slices.Contains(parts, "") {
		return client.ObjectKey{}, fmt.Errorf("%q is not NAME or NAMESPACE/NAME", arg)
	}
	if len(parts) == 2 {
		namespace = parts[0]
	}
	return client.ObjectKey{Namespace: namespace, Name: parts[len(parts)-1]}, nil
}

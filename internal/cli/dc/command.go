// Package dc is `flotilla dc`, which does for a DeploymentConfig what `oc rollout` does on OpenShift.
package dc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

// Command returns `flotilla dc` and its verbs.
func Command(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "dc", Aliases: []string{"deploymentconfig"}, Short: "Manage the rollouts of DeploymentConfigs"}
	cmd.AddCommand(
		latestCommand(flags),
		statusCommand(flags),
		historyCommand(flags),
		undoCommand(flags),
		subcommand(flags, "cancel", "Stop the running rollout and return to the last good version", cancel),
		subcommand(flags, "retry", "Run the latest rollout again after it has failed, hooks included", retryLatest),
		subcommand(flags, "pause", "Hold back new versions and scaling", setPaused(true)),
		subcommand(flags, "resume", "Let a paused config roll out and scale again", setPaused(false)),
	)
	return cmd
}

type target struct {
	kube.Target[*dcv1.DeploymentConfig]
}

func subcommand(flags *kube.Flags, name, short string, run func(context.Context, target) error) *cobra.Command {
	return &cobra.Command{
		Use:               name + " NAME",
		Short:             short,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: flags.CompleteNames(dcv1.GroupVersion.WithResource("deploymentconfigs")),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := kube.Connect[*dcv1.DeploymentConfig](cmd, flags, dcv1.AddToScheme, corev1.AddToScheme)
			if err != nil {
				return err
			}
			t.Key.Name = bareName(args[0])
			return kube.WithRemedy(run(cmd.Context(), target{t}))
		},
	}
}

// bareName takes names as oc's users type them, and as `-o name` prints them.
func bareName(arg string) string {
	kind, name, _ := strings.Cut(arg, "/")
	if kind, _, _ = strings.Cut(kind, "."); name != "" && slices.Contains([]string{"dc", "deploymentconfig", "deploymentconfigs"}, kind) {
		return name
	}
	return arg
}

func (t target) printf(format string, args ...any) {
	fmt.Fprintf(t.Out, "deploymentconfig %s: %s\n", t.Key.Name, fmt.Sprintf(format, args...))
}

// versions returns the config's ReplicationControllers, oldest first.
func (t target) versions(ctx context.Context, dc *dcv1.DeploymentConfig) ([]*corev1.ReplicationController, error) {
	var list corev1.ReplicationControllerList
	if err := t.Client.List(ctx, &list, client.InNamespace(dc.Namespace), client.MatchingLabels{deployconfig.LabelConfig: dc.Name}); err != nil {
		return nil, err
	}
	var versions []*corev1.ReplicationController
	for i := range list.Items {
		if metav1.IsControlledBy(&list.Items[i], dc) {
			versions = append(versions, &list.Items[i])
		}
	}
	deployconfig.SortVersions(versions)
	return versions, nil
}

func (t target) latest(ctx context.Context, dc *dcv1.DeploymentConfig) (*corev1.ReplicationController, error) {
	versions, err := t.versions(ctx, dc)
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("%s has never rolled out", dc.Name)
	}
	return versions[len(versions)-1], nil
}

// snapshot returns the config as it was at a version.
func (t target) snapshot(ctx context.Context, dc *dcv1.DeploymentConfig, version int64) (*dcv1.DeploymentConfig, error) {
	versions, err := t.versions(ctx, dc)
	if err != nil {
		return nil, err
	}
	for _, rc := range versions {
		if deployconfig.Version(rc) == version {
			return deployconfig.Snapshot(rc)
		}
	}
	return nil, fmt.Errorf("version %d is not in the history of %s", version, dc.Name)
}

package dc

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

// entry is a line of the history. Its JSON is what -o prints.
type entry struct {
	Revision int64    `json:"revision"`
	Status   string   `json:"status"`
	Reason   string   `json:"reason,omitempty"`
	Cause    string   `json:"cause,omitempty"`
	Images   []string `json:"images"`
}

func historyCommand(flags *kube.Flags) *cobra.Command {
	var revision int64
	var output kube.Output
	cmd := subcommand(flags, "history", "List the versions, with their outcomes, causes and images", func(ctx context.Context, t target) error {
		dc, err := t.Get(ctx)
		if err != nil {
			return err
		}
		if revision != 0 {
			snapshot, err := t.snapshot(ctx, dc, revision)
			if err != nil {
				return err
			}
			return new(cmp.Or(output, kube.YAML)).Encode(t.Out, snapshot.Spec.Template)
		}
		versions, err := t.versions(ctx, dc)
		if err != nil {
			return err
		}
		entries := make([]entry, len(versions))
		for i, rc := range versions {
			entries[i] = entryOf(rc)
		}
		if output != "" {
			return output.Encode(t.Out, entries)
		}
		table := kube.Table{{"REVISION", "STATUS", "CAUSE", "IMAGES", "REASON"}}
		for _, e := range entries {
			table.Add(fmt.Sprint(e.Revision), e.Status, e.Cause, strings.Join(e.Images, ","), e.Reason)
		}
		return table.Print(t.Out)
	})
	cmd.Flags().Int64Var(&revision, "revision", 0, "print the pod template of this version")
	output.AddFlag(cmd)
	return cmd
}

func entryOf(rc *corev1.ReplicationController) entry {
	e := entry{Revision: deployconfig.Version(rc), Status: string(deployconfig.Phase(rc)), Reason: rc.Annotations[openshift.DeploymentStatusReasonAnnotation]}
	if snapshot, err := deployconfig.Snapshot(rc); err == nil && snapshot.Status.Details != nil {
		e.Cause = snapshot.Status.Details.Message
	}
	if e.Reason == e.Cause { // the annotation holds the cause until there is a failure to explain
		e.Reason = ""
	}
	for _, container := range rc.Spec.Template.Spec.Containers {
		e.Images = append(e.Images, container.Image)
	}
	return e
}

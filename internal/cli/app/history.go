package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

func historyCommand(flags *kube.Flags) *cobra.Command {
	var output kube.Output
	cmd := &cobra.Command{Use: "history NAME", Short: "List an Application's past syncs", Args: kube.OneName("Application")}
	output.AddFlag(cmd)
	cmd.RunE = connect(flags, func(ctx context.Context, t target, _ []string) error {
		app, err := t.Get(ctx)
		if err != nil {
			return err
		}
		if output != "" {
			return output.Encode(t.Out, append([]v1alpha1.RevisionHistory{}, app.Status.History...))
		}
		rows := kube.Table{{"ID", "DEPLOYED", "REVISION", "BY", "SOURCE"}}
		for _, entry := range app.Status.History {
			var sources []string
			for _, source := range (&v1alpha1.ApplicationSpec{Source: &entry.Source, Sources: entry.Sources}).AllSources() {
				sources = append(sources, describeSource(source))
			}
			rows.Add(strconv.FormatInt(entry.ID, 10), entry.DeployedAt.UTC().Format(time.RFC3339),
				revisions(entry.Revision, entry.Revisions), describeInitiator(entry.InitiatedBy), strings.Join(sources, "; "))
		}
		return rows.Print(t.Out)
	})
	return cmd
}

func rollbackCommand(flags *kube.Flags) *cobra.Command {
	var o operationOptions
	cmd := &cobra.Command{
		Use:   "rollback NAME [ID]",
		Short: "Deploy a past sync again, without hooks",
		Long:  "Deploy a past sync again, without hooks. ID is from `flotilla app history`; the default is the one before the last.\n\n" + operationExits,
		Args:  cobra.RangeArgs(1, 2),
		RunE: connect(flags, func(ctx context.Context, t target, args []string) error {
			return o.run(ctx, t, func(app *v1alpha1.Application) (*v1alpha1.SyncOperation, error) { return rollbackTo(app, args) })
		}),
	}
	o.addFlags(cmd)
	return cmd
}

func rollbackTo(app *v1alpha1.Application, id []string) (*v1alpha1.SyncOperation, error) {
	if app.Spec.AutoSync() != nil {
		return nil, errors.New("automated sync would undo a rollback: revert the commit, or turn spec.syncPolicy.automated off first")
	}
	history := app.Status.History
	i := len(history) - 2
	if len(id) > 0 {
		if i = slices.IndexFunc(history, func(h v1alpha1.RevisionHistory) bool { return strconv.FormatInt(h.ID, 10) == id[0] }); i < 0 {
			return nil, fmt.Errorf("%q is not an ID in `flotilla app history %s`", id[0], app.Name)
		}
	}
	if i < 0 {
		return nil, fmt.Errorf("%s has no earlier sync in its history", app.Name)
	}
	entry := history[i]
	sync := &v1alpha1.SyncOperation{
		Revision: entry.Revision, Revisions: entry.Revisions, Sources: entry.Sources,
		SyncStrategy: &v1alpha1.SyncStrategy{Apply: &v1alpha1.SyncStrategyOptions{}},
	}
	if len(entry.Sources) == 0 {
		if sync.Source = &entry.Source; entry.Source.RepoURL == "" {
			return nil, fmt.Errorf("history entry %d does not record its source: use sync --revision %s", entry.ID, entry.Revision)
		}
	}
	return sync, nil
}

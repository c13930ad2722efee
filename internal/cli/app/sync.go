package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

type syncOptions struct {
	operationOptions
	revisions, resources []string
	force, noHooks       bool
}

func syncCommand(flags *kube.Flags) *cobra.Command {
	var o syncOptions
	cmd := &cobra.Command{
		Use:   "sync NAME",
		Short: "Apply an Application's sources to its destination",
		Long:  "Apply an Application's sources to its destination, and print each step.\n\n" + operationExits,
		Args:  kube.OneName("Application"),
		RunE:  connect(flags, func(ctx context.Context, t target, _ []string) error { return o.run(ctx, t, o.request) }),
	}
	o.addFlags(cmd)
	addRevisionFlag(cmd, &o.revisions)
	cmd.Flags().StringArrayVar(&o.resources, "resource", nil, "sync only this KIND/NAME or KIND/NAMESPACE/NAME, without hooks; may be repeated")
	cmd.Flags().BoolVar(&o.force, "force", false, "delete and create again what cannot be changed in place")
	cmd.Flags().BoolVar(&o.noHooks, "no-hooks", false, "run no hooks")
	return cmd
}

func addRevisionFlag(cmd *cobra.Command, revisions *[]string) {
	cmd.Flags().StringArrayVar(revisions, "revision", nil, "use this branch, tag, commit or version; with several sources, give it once for each")
}

func checkRevisions(app *v1alpha1.Application, revisions []string) error {
	if sources := len(app.Spec.AllSources()); len(revisions) > 0 && len(revisions) != sources {
		return fmt.Errorf(`give --revision once for each of the %d sources; "" keeps a source's own`, sources)
	}
	return nil
}

func (o *syncOptions) request(app *v1alpha1.Application) (*v1alpha1.SyncOperation, error) {
	if err := checkRevisions(app, o.revisions); err != nil {
		return nil, err
	}
	sources, strategy := app.Spec.AllSources(), &v1alpha1.SyncStrategyOptions{Force: o.force}
	for i, revision := range o.revisions {
		if revision != "" && revision != sources[i].TargetRevision && app.Spec.AutoSync() != nil && !o.dryRun {
			return nil, errors.New("automated sync would undo a sync to another revision: turn spec.syncPolicy.automated off first")
		}
	}
	sync := &v1alpha1.SyncOperation{SyncStrategy: &v1alpha1.SyncStrategy{Hook: strategy}}
	if o.noHooks {
		sync.SyncStrategy = &v1alpha1.SyncStrategy{Apply: strategy}
	}
	if app.Spec.MultiSource() {
		sync.Revisions = o.revisions
	} else if len(o.revisions) > 0 {
		sync.Revision = o.revisions[0]
	}
	for _, name := range o.resources {
		resource, err := findResource(app, name)
		if err != nil {
			return nil, err
		}
		sync.Resources = append(sync.Resources, resource)
	}
	return sync, nil
}

// findResource makes sure that a mistyped name is an error, and not a sync of nothing.
func findResource(app *v1alpha1.Application, name string) (none v1alpha1.SyncOperationResource, _ error) {
	kind, rest, _ := strings.Cut(name, "/")
	found := slices.DeleteFunc(slices.Clone(app.Status.Resources), func(r v1alpha1.ResourceStatus) bool {
		return !strings.EqualFold(kind, r.Kind) && !strings.EqualFold(kind, r.Kind+"."+r.Group) || rest != r.Name && rest != r.Namespace+"/"+r.Name
	})
	switch len(found) {
	case 0:
		return none, fmt.Errorf("--resource %s is not among the objects that `flotilla app get %s` shows", name, app.Name)
	case 1:
		return v1alpha1.SyncOperationResource{Group: found[0].Group, Kind: found[0].Kind, Namespace: found[0].Namespace, Name: found[0].Name}, nil
	}
	return none, fmt.Errorf("--resource %s matches %d objects: write KIND.GROUP/NAMESPACE/NAME", name, len(found))
}

package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

type listOptions struct {
	all      bool
	selector string
	projects []string
	output   kube.Output
}

func listCommand(flags *kube.Flags) *cobra.Command {
	var o listOptions
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List Applications", Args: cobra.NoArgs, RunE: connect(flags, o.run)}
	cmd.Flags().BoolVarP(&o.all, "all-namespaces", "A", false, "list those of every namespace")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "list only those with these labels")
	cmd.Flags().StringSliceVarP(&o.projects, "project", "p", nil, "list only those of these projects")
	o.output.AddFlag(cmd)
	return cmd
}

func (o *listOptions) run(ctx context.Context, t target, _ []string) error {
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	options, where := &client.ListOptions{Namespace: t.Key.Namespace, LabelSelector: selector}, "namespace "+t.Key.Namespace
	if o.all {
		options.Namespace, where = "", "any namespace"
	}
	var list v1alpha1.ApplicationList
	if err := t.Client.List(ctx, &list, options); err != nil {
		return err
	}
	list.Items = slices.DeleteFunc(list.Items, func(app v1alpha1.Application) bool {
		return len(o.projects) > 0 && !slices.Contains(o.projects, app.Spec.ProjectName())
	})
	if o.output != "" {
		return t.Print(o.output, &list)
	}
	rows := kube.Table{{"NAME", "PROJECT", "DESTINATION", "SYNC", "HEALTH", "REVISION", "POLICY", "CONDITIONS"}}
	for _, app := range list.Items {
		rows.Add(o.row(&app)...)
	}
	if len(list.Items) == 0 {
		rows = kube.Table{{"No Applications found in " + where + "."}}
	}
	return rows.Print(t.Out)
}

func (o *listOptions) row(app *v1alpha1.Application) []string {
	name := app.Name
	if o.all {
		name = app.Namespace + "/" + name
	}
	var conditions []string
	for _, condition := range app.Status.Conditions {
		conditions = append(conditions, string(condition.Type))
	}
	return []string{
		name, app.Spec.ProjectName(), describeDestination(app.Spec.Destination), syncOf(app), healthOf(app),
		revisions(app.Status.Sync.Revision, app.Status.Sync.Revisions), describePolicy(&app.Spec), strings.Join(slices.Compact(conditions), ","),
	}
}

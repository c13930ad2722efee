package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

type getOptions struct {
	refresh, hard bool
	timeout       time.Duration
	output        kube.Output
}

func getCommand(flags *kube.Flags) *cobra.Command {
	var o getOptions
	cmd := &cobra.Command{Use: "get NAME", Short: "Show an Application and its objects", Args: kube.OneName("Application"), RunE: connect(flags, o.run)}
	cmd.Flags().BoolVar(&o.refresh, "refresh", false, "have the repository looked at first")
	cmd.Flags().BoolVar(&o.hard, "hard-refresh", false, "have the sources rendered again first")
	cmd.Flags().DurationVarP(&o.timeout, "timeout", "t", 2*time.Minute, "how long to wait for the refresh; 0 is forever")
	o.output.AddFlag(cmd)
	return cmd
}

func (o *getOptions) run(ctx context.Context, t target, _ []string) error {
	app, err := t.Get(ctx)
	if err == nil && (o.refresh || o.hard) {
		app, err = o.refreshed(ctx, t, app)
	}
	if err != nil {
		return err
	}
	if o.output != "" {
		return t.Print(o.output, app)
	}
	return describe(t.Out, app)
}

func (o *getOptions) refreshed(ctx context.Context, t target, app *v1alpha1.Application) (*v1alpha1.Application, error) {
	mode := v1alpha1.RefreshNormal
	if o.hard || app.Annotations[v1alpha1.AnnotationRefresh] == v1alpha1.RefreshHard {
		mode = v1alpha1.RefreshHard
	}
	// The timestamp keeps a refresh that is already under way from counting as this one.
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q,%q:%q}}}`,
		v1alpha1.AnnotationRefresh, mode, v1alpha1.AnnotationRefreshTimestamp, time.Now().UTC().Format(time.RFC3339Nano))
	if err := t.Client.Patch(ctx, app, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return nil, err
	}
	err := t.Follow(ctx, o.timeout, func(now *v1alpha1.Application) (bool, error) {
		app = now
		return now.Annotations[v1alpha1.AnnotationRefresh] == "", nil
	})
	return app, err
}

func describe(out io.Writer, app *v1alpha1.Application) error {
	status := &app.Status
	summary := kube.Table{{"Name:", app.Namespace + "/" + app.Name}, {"Project:", app.Spec.ProjectName()}, {"Destination:", describeDestination(app.Spec.Destination)}}
	for _, source := range app.Spec.AllSources() {
		summary.Add("Source:", describeSource(source))
	}
	summary.Add("Policy:", describePolicy(&app.Spec))
	summary.Add("Revision:", revisions(status.Sync.Revision, status.Sync.Revisions))
	summary.Add("Sync:", syncOf(app))
	summary.Add("Health:", withMessage(healthOf(app), status.Health.Message))
	if state := status.OperationState; state != nil {
		summary.Add("Operation:", fmt.Sprintf("%s (%s, %s)", withMessage(state.Phase, state.Message),
			describeInitiator(state.Operation.InitiatedBy), state.StartedAt.UTC().Format(time.RFC3339)))
	}
	for _, condition := range status.Conditions {
		summary.Add("Condition:", withMessage(condition.Type, condition.Message))
	}
	if err := summary.Print(out); err != nil || len(status.Resources) == 0 {
		return err
	}
	objects := kube.Table{{}, {"KIND", "NAMESPACE", "NAME", "SYNC", "HEALTH", "MESSAGE"}}
	for _, r := range status.Resources {
		health := cmp.Or(r.Health, &v1alpha1.HealthStatus{})
		sync := string(r.Status)
		if r.Hook {
			sync = "Hook"
		} else if r.RequiresPruning {
			sync = "Surplus"
		}
		objects.Add(r.Kind, r.Namespace, r.Name, sync, string(health.Status), health.Message)
	}
	return objects.Print(out)
}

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

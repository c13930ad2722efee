package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

type getOptions struct {
	watch         bool
	allNamespaces bool
	output        kube.Output
}

func getCommand(flags *kube.Flags) *cobra.Command {
	var o getOptions
	cmd := &cobra.Command{
		Use:     "get [NAME]",
		Aliases: []string{"list"},
		Short:   "List Rollouts, or draw one with its revisions, pods and analyses",
		Args:    cobra.MaximumNArgs(1),
		RunE:    connect(flags, o.run),
	}
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "draw the Rollout again whenever it changes")
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "list the Rollouts of every namespace")
	o.output.AddFlag(cmd)
	return cmd
}

func (o *getOptions) run(ctx context.Context, t target, _ []string) error {
	switch {
	case t.Key.Name == "" && o.watch:
		return errors.New("--watch needs the name of a Rollout")
	case t.Key.Name == "":
		return o.list(ctx, t)
	case o.allNamespaces:
		return errors.New("a Rollout cannot be found by name across all namespaces")
	case o.output != "":
		return o.print(ctx, t)
	case o.watch:
		return t.watchHierarchy(ctx)
	}
	h, err := t.hierarchy(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(t.Out, h.draw(time.Now()))
	return err
}

func (o *getOptions) print(ctx context.Context, t target) error {
	if !o.watch {
		ro, err := t.Get(ctx)
		if err != nil {
			return err
		}
		return t.Print(o.output, ro)
	}
	return t.Follow(ctx, 0, func(ro *v1alpha1.Rollout) (bool, error) {
		if o.output == kube.YAML {
			if _, err := fmt.Fprintln(t.Out, "---"); err != nil {
				return false, err
			}
		}
		return false, t.Print(o.output, ro)
	})
}

func (o *getOptions) list(ctx context.Context, t target) error {
	if o.allNamespaces {
		t.Key.Namespace = ""
	}
	var list v1alpha1.RolloutList
	if err := t.Client.List(ctx, &list, client.InNamespace(t.Key.Namespace)); err != nil {
		return err
	}
	if o.output != "" {
		return t.Print(o.output, &list)
	}
	rows := kube.Table{strings.Fields("NAMESPACE NAME STRATEGY STATUS STEP WEIGHT READY UP-TO-DATE AGE")}
	for _, ro := range pointers(list.Items) {
		rows.Add(
			ro.Namespace, ro.Name, strategyOf(ro), orDash(string(ro.Status.Phase)), orDash(stepText(ro)), orDash(weightText(ro)),
			fmt.Sprintf("%d/%d", ro.Status.ReadyReplicas, desired(ro)), fmt.Sprint(ro.Status.UpdatedReplicas), age(ro, time.Now()),
		)
	}
	if !o.allNamespaces {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	_, err := fmt.Fprint(t.Out, rows.Text(2))
	return err
}

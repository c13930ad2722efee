package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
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

// frameInterval gathers a burst of changes into one drawing.
const frameInterval = 250 * time.Millisecond

// watchHierarchy draws the tree on every change until it is interrupted or the Rollout is deleted.
func (t target) watchHierarchy(interrupt context.Context) error {
	first, err := t.hierarchy(interrupt)
	if err != nil {
		return err
	}
	var changed atomic.Bool
	notify := func() { changed.Store(true) }
	notify()
	group, ctx := errgroup.WithContext(interrupt)
	group.Go(func() error {
		return t.Follow(ctx, 0, func(*v1alpha1.Rollout) (bool, error) { notify(); return false, nil })
	})
	group.Go(func() error { return t.watchKind(ctx, &appsv1.ReplicaSetList{}, podSelector(first.rollout), notify) })
	group.Go(func() error { return t.watchKind(ctx, &corev1.PodList{}, podSelector(first.rollout), notify) })
	group.Go(func() error { return t.watchKind(ctx, &v1alpha1.AnalysisRunList{}, anyRevision(), notify) })
	group.Go(func() error { return t.watchKind(ctx, &v1alpha1.ExperimentList{}, anyRevision(), notify) })
	group.Go(func() error { return t.redraw(ctx, &changed) })
	if err := group.Wait(); interrupt.Err() == nil {
		return err
	}
	return nil
}

// watchKind calls notify on each event, and each time that it has to watch again.
func (t target) watchKind(ctx context.Context, list client.ObjectList, selector labels.Selector, notify func()) error {
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		w, err := t.Client.Watch(ctx, list, t.matching(selector))
		if apierrors.IsForbidden(err) {
			return false, err
		}
		if err == nil {
			notify()
			for range w.ResultChan() {
				notify()
			}
		}
		return false, nil
	})
}

func (t target) redraw(ctx context.Context, changed *atomic.Bool) error {
	screen := kube.Screen{Out: t.Out}
	return wait.PollUntilContextCancel(ctx, frameInterval, true, func(ctx context.Context) (bool, error) {
		if !changed.Swap(false) {
			return false, nil
		}
		var frame string
		if h, err := t.hierarchy(ctx); err == nil {
			frame = h.draw(time.Now())
		} else {
			frame = fmt.Sprintf("Cannot read the Rollout: %v\n", err)
			changed.Store(true)
		}
		if ctx.Err() != nil || !screen.Next(frame) {
			return false, nil
		}
		_, err := fmt.Fprint(t.Out, frame)
		return false, err
	})
}

package rollout

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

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

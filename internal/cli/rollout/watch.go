package rollout

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

const (
	// frameInterval gathers a burst of changes into one drawing.
	frameInterval = 250 * time.Millisecond
	clearScreen   = "\x1b[H\x1b[2J"
)

// watchFamily draws the tree on every change until it is interrupted or the Rollout is deleted.
func (t target) watchFamily(interrupt context.Context) error {
	first, err := t.family(interrupt)
	if err != nil {
		return err
	}
	changed := make(chan struct{}, 1)
	notify := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	group, ctx := errgroup.WithContext(interrupt)
	group.Go(func() error {
		return kube.Follow(ctx, t.client, t.key, 0, func(*v1alpha1.Rollout) (bool, error) { notify(); return false, nil })
	})
	group.Go(func() error { return t.watchKind(ctx, &appsv1.ReplicaSetList{}, podSelector(first.rollout), notify) })
	group.Go(func() error { return t.watchKind(ctx, &corev1.PodList{}, podSelector(first.rollout), notify) })
	group.Go(func() error { return t.watchKind(ctx, &v1alpha1.AnalysisRunList{}, anyRevision(), notify) })
	group.Go(func() error { return t.watchKind(ctx, &v1alpha1.ExperimentList{}, anyRevision(), notify) })
	group.Go(func() error { return t.redraw(ctx, changed, notify) })
	if err := group.Wait(); interrupt.Err() == nil {
		return err
	}
	return nil
}

// watchKind calls notify on each event, and each time that it has to watch again.
func (t target) watchKind(ctx context.Context, list client.ObjectList, selector labels.Selector, notify func()) error {
	for {
		w, err := t.client.Watch(ctx, list, t.matching(selector))
		if apierrors.IsForbidden(err) {
			return err
		}
		if err == nil {
			notify()
			for range w.ResultChan() {
				notify()
			}
		}
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (t target) redraw(ctx context.Context, changed <-chan struct{}, again func()) error {
	start, end, shown := "", "\n", ""
	if isTerminal(t.out) {
		start, end = clearScreen, ""
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		}
		f, err := t.family(ctx)
		var frame string
		if err == nil {
			frame = f.draw(time.Now())
		} else {
			frame = fmt.Sprintf("Cannot read the Rollout: %v\n", err)
			again()
		}
		if frame != shown && ctx.Err() == nil {
			if _, err := fmt.Fprint(t.out, start, frame, end); err != nil {
				return err
			}
		}
		shown = frame
		if err := sleep(ctx, frameInterval); err != nil {
			return err
		}
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

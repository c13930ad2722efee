// Package canaries is a load of canary Rollouts, for tests and benchmarks of the fleet.
package canaries

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A Load is a namespace's Rollouts, each of 10 replicas with the weights 20, 40, 60 and 80.
// It follows them by watch, so that waiting costs the API server little.
type Load struct {
	Namespace string
	Names     []string

	t      testing.TB
	client client.WithWatch
	store  cache.Store

	mu      sync.Mutex
	changed map[string]chan struct{}
}

// New returns an empty load. The bed's client must know the Rollout kinds.
func New(t testing.TB, bed *testbed.Bed, namespace string) *Load {
	l := &Load{Namespace: namespace, t: t, client: bed.Client, changed: map[string]chan struct{}{}}
	options := func(opts metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{Namespace: namespace, Raw: &opts}
	}
	var informer cache.Controller
	l.store, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &v1alpha1.Rollout{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: l.notify, UpdateFunc: func(_, object any) { l.notify(object) }},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
				list := &v1alpha1.RolloutList{}
				return list, l.client.List(ctx, list, options(opts))
			},
			WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
				return l.client.Watch(ctx, &v1alpha1.RolloutList{}, options(opts))
			},
		},
	})
	go informer.RunWithContext(klog.NewContext(t.Context(), klog.Logger{}))
	return l
}

// Rollout returns one of the load's kind.
func Rollout(namespace, name string) *v1alpha1.Rollout {
	labels, canary := map[string]string{"app": name}, &v1alpha1.CanaryStrategy{}
	for _, weight := range []int32{20, 40, 60, 80} {
		canary.Steps = append(canary.Steps, v1alpha1.CanaryStep{SetWeight: &weight})
	}
	return &v1alpha1.Rollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: v1alpha1.RolloutSpec{
			Replicas: new(int32(10)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Strategy: v1alpha1.RolloutStrategy{Canary: canary},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
			},
		},
	}
}

// Create adds Rollouts. It does not wait for them.
func (l *Load) Create(count int) {
	first := len(l.Names)
	for i := range count {
		l.Names = append(l.Names, fmt.Sprint("web", first+i))
	}
	l.each(l.Names[first:], func(name string) error { return l.client.Create(l.t.Context(), Rollout(l.Namespace, name)) })
}

// Release gives every Rollout a new image. It does not wait for them.
func (l *Load) Release(image string) {
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, image))
	l.each(l.Names, func(name string) error { return l.client.Patch(l.t.Context(), Rollout(l.Namespace, name), patch) })
}

func (l *Load) each(names []string, do func(name string) error) {
	l.t.Helper()
	var group errgroup.Group
	group.SetLimit(16)
	for _, name := range names {
		group.Go(func() error { return do(name) })
	}
	testbed.Must(l.t, group.Wait())
}

// WaitHealthy waits until every Rollout has finished releasing the image. It gives up when one takes ten minutes.
func (l *Load) WaitHealthy(image string) {
	l.t.Helper()
	for _, name := range l.Names {
		ctx, cancel := context.WithTimeout(l.t.Context(), 10*time.Minute)
		err := l.Until(ctx, name, func(ro *v1alpha1.Rollout) bool {
			return ro.Spec.Template.Spec.Containers[0].Image == image && observed(ro) == ro.Generation && ro.Status.Phase == v1alpha1.RolloutPhaseHealthy
		})
		cancel()
		testbed.Must(l.t, err)
	}
}

// Poke changes a Rollout in a way that starts no release, and returns how long its controller took to answer.
func (l *Load) Poke(ctx context.Context, name string) (time.Duration, error) {
	ro, start := Rollout(l.Namespace, name), time.Now()
	patch := fmt.Appendf(nil, `{"spec":{"progressDeadlineSeconds":%d}}`, 600+start.UnixMicro()%1e6)
	if err := l.client.Patch(ctx, ro, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return 0, err
	}
	err := l.Until(ctx, name, func(seen *v1alpha1.Rollout) bool { return observed(seen) >= ro.Generation })
	return time.Since(start), err
}

func observed(ro *v1alpha1.Rollout) int64 {
	generation, _ := strconv.ParseInt(ro.Status.ObservedGeneration, 10, 64)
	return generation
}

// Until waits for a Rollout to be seen in a state.
func (l *Load) Until(ctx context.Context, name string, reached func(*v1alpha1.Rollout) bool) error {
	for {
		changed := l.next(name)
		object, _, _ := l.store.GetByKey(l.Namespace + "/" + name)
		ro, _ := object.(*v1alpha1.Rollout)
		if ro != nil && reached(ro) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			if ro == nil {
				return fmt.Errorf("%s was never seen: %w", name, ctx.Err())
			}
			return fmt.Errorf("%s is still %s (%s): %w", name, ro.Status.Phase, ro.Status.Message, ctx.Err())
		}
	}
}

func (l *Load) next(name string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed[name] == nil {
		l.changed[name] = make(chan struct{})
	}
	return l.changed[name]
}

func (l *Load) notify(object any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ro, ok := object.(*v1alpha1.Rollout); ok && l.changed[ro.Name] != nil {
		close(l.changed[ro.Name])
		delete(l.changed, ro.Name)
	}
}

// RootOf returns the Rollout that a request about it, its ReplicaSet or its Event concerns.
func RootOf(request testbed.Request) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(request.Name, ".", "-"), "-")
	return name
}

package bench

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// followChanges watches a kind from now until ctx ends. It resumes when the server drops it for falling behind.
func followChanges(ctx context.Context, b *testing.B, bed *testbed.Bed, list client.ObjectList) <-chan watch.Event {
	testbed.Must(b, bed.Client.List(ctx, list))
	w, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			return bed.Client.Watch(ctx, list, &client.ListOptions{Raw: &opts})
		},
	})
	testbed.Must(b, err)
	return w.ResultChan()
}

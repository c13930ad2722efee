package metrics

import (
	"context"
	"sync"
	"time"

	dto "github.com/prometheus/client_model/go"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Reconciles counts the time and the errors of each object's reconciles, in far less memory than a histogram of
// Prometheus' library takes. A nil one counts nothing.
type Reconciles struct {
	seconds, errors Series

	mu      sync.Mutex
	objects map[types.NamespacedName]reconcileCounts
}

type reconcileCounts struct {
	all, failed uint64
	seconds     float64
	within      [5]uint64
}

func objectBuckets() []float64 { return []float64{0.01, 0.15, 0.25, 0.5, 1} }

// NewReconciles returns the counts behind a histogram and a counter, or nil unless enabled.
func NewReconciles(seconds, errors Series, enabled bool) *Reconciles {
	if !enabled {
		return nil
	}
	return &Reconciles{seconds: seconds, errors: errors, objects: map[types.NamespacedName]reconcileCounts{}}
}

// Timed counts the calls of reconcile. A conflict is not an error.
func Timed[T metav1.Object](r *Reconciles, reconcile func(context.Context, T) (time.Duration, error)) func(context.Context, T) (time.Duration, error) {
	return func(ctx context.Context, object T) (time.Duration, error) {
		start, key := time.Now(), types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
		again, err := reconcile(ctx, object)
		r.Observe(key, time.Since(start), err != nil && !apierrors.IsConflict(err))
		return again, err
	}
}

// Observe counts one reconcile.
func (r *Reconciles) Observe(key types.NamespacedName, took time.Duration, failed bool) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := r.objects[key]
	counts.all++
	counts.seconds += took.Seconds()
	for i, bound := range objectBuckets() {
		if took.Seconds() <= bound {
			counts.within[i]++
		}
	}
	if failed {
		counts.failed++
	}
	r.objects[key] = counts
}

// Forget drops an object's counts.
func (r *Reconciles) Forget(key types.NamespacedName) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.objects, key)
}

// Collect adds an object's two samples.
func (r *Reconciles) Collect(out Samples, object metav1.Object) {
	r.mu.Lock()
	counts := r.objects[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}]
	r.mu.Unlock()

	out = out.Of(object.GetNamespace(), object.GetName())
	out.Add(r.errors, float64(counts.failed))
	s := out.sample(r.seconds, 0, nil)
	s.histogram = &dto.Histogram{SampleCount: &counts.all, SampleSum: &counts.seconds, Bucket: make([]*dto.Bucket, len(counts.within))}
	for i := range counts.within {
		s.histogram.Bucket[i] = &dto.Bucket{UpperBound: &s.series.Buckets[i], CumulativeCount: &counts.within[i]}
	}
	out.out <- s
}

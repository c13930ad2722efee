package analysis

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/decide"
)

// flights runs queries in the background, so that a slow provider holds up no worker, and keeps their measurements until
// they are stored. A run's flights are touched by one reconcile at a time.
type flights struct {
	wake func(client.ObjectKey)

	mu   sync.Mutex
	runs map[client.ObjectKey][]*flight
}

type flight struct {
	// run tells a run from an earlier one of the same name.
	run     types.UID
	attempt decide.Attempt
	cancel  context.CancelFunc
	result  *v1alpha1.Measurement
}

func (f *flights) finished(run *v1alpha1.AnalysisRun) map[decide.Attempt]v1alpha1.Measurement {
	f.mu.Lock()
	defer f.mu.Unlock()
	results := map[decide.Attempt]v1alpha1.Measurement{}
	for _, one := range f.runs[client.ObjectKeyFromObject(run)] {
		if one.run == run.UID && one.result != nil {
			results[one.attempt] = *one.result
		}
	}
	return results
}

// keep drops a run's flights but for those of the tasks, and returns the tasks that have none.
func (f *flights) keep(key client.ObjectKey, run types.UID, tasks []decide.Task) (missing []decide.Task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	missing = slices.Clone(tasks)
	f.runs[key] = slices.DeleteFunc(f.runs[key], func(one *flight) bool {
		i := slices.IndexFunc(missing, func(task decide.Task) bool { return one.run == run && one.attempt == task.Attempt })
		if i < 0 {
			one.cancel()
			return true
		}
		missing = slices.Delete(missing, i, i+1)
		return false
	})
	if len(f.runs[key]) == 0 {
		delete(f.runs, key)
	}
	return missing
}

func (f *flights) forget(key client.ObjectKey) { f.keep(key, "", nil) }

// start takes a measurement, and wakes the run when it has ended.
func (f *flights) start(run *v1alpha1.AnalysisRun, attempt decide.Attempt, take func(context.Context) v1alpha1.Measurement) {
	ctx, cancel := context.WithCancel(context.Background())
	key, one := client.ObjectKeyFromObject(run), &flight{run: run.UID, attempt: attempt, cancel: cancel}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.runs[key] = append(f.runs[key], one)
	go func() {
		result := take(ctx)
		f.mu.Lock()
		one.result = &result
		f.mu.Unlock()
		f.wake(key)
	}()
}

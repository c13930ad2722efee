package registry

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

// perRegistry is how many imports one replica sends to one registry at a time.
const perRegistry = 4

// Importer runs fetches in the background, so that a slow registry holds up no worker and no other registry.
type Importer struct {
	fetcher *fetcher
	lanes   *limit.Lanes // by registry
	wake    func(types.NamespacedName)

	mu   sync.Mutex
	jobs map[types.NamespacedName]map[decide.Fetch]*job
}

type job struct {
	cancel context.CancelFunc
	result *decide.Result // nil while it runs
}

// NewImporter returns an importer that calls wake with a stream's key whenever one of its fetches has ended.
func NewImporter(memory *limit.Memory, wake func(types.NamespacedName)) *Importer {
	return &Importer{fetcher: newFetcher(memory), wake: wake, jobs: map[types.NamespacedName]map[decide.Fetch]*job{}, lanes: limit.NewLanes(perRegistry)}
}

// Collect returns the results of the wanted fetches, and those that have yet to be started. It drops the stream's other
// fetches, so with none wanted it forgets the stream.
func (i *Importer) Collect(stream types.NamespacedName, wanted []decide.Fetch) (results map[decide.Fetch]decide.Result, missing []decide.Fetch) {
	i.mu.Lock()
	defer i.mu.Unlock()
	results = map[decide.Fetch]decide.Result{}
	kept := map[decide.Fetch]*job{}
	for _, fetch := range wanted {
		j := i.jobs[stream][fetch]
		if j == nil {
			missing = append(missing, fetch)
			continue
		}
		if kept[fetch] = j; j.result != nil {
			results[fetch] = *j.result
		}
	}
	for fetch, j := range i.jobs[stream] {
		if kept[fetch] == nil {
			j.cancel()
		}
	}
	if i.jobs[stream] = kept; len(kept) == 0 {
		delete(i.jobs, stream)
	}
	return results, missing
}

// Start begins the fetches. They outlive the reconcile that asks for them, until they time out or are dropped.
func (i *Importer) Start(stream types.NamespacedName, fetches []decide.Fetch, keys Keyring) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, fetch := range fetches {
		if i.jobs[stream] == nil {
			i.jobs[stream] = map[decide.Fetch]*job{}
		}
		if i.jobs[stream][fetch] != nil { // two tags of one source
			continue
		}
		ctx, cancel := context.WithCancel(context.Background())
		j := &job{cancel: cancel}
		i.jobs[stream][fetch] = j
		go func() {
			defer cancel()
			result := i.run(ctx, stream.Namespace, fetch.Remote, keys)
			i.mu.Lock()
			j.result = &result
			i.mu.Unlock()
			if ctx.Err() == nil {
				i.wake(stream)
			}
		}()
	}
}

func (i *Importer) run(ctx context.Context, namespace string, want decide.Remote, keys Keyring) (result decide.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result.Failure = &decide.Failure{Reason: "InternalError", Message: fmt.Sprint("panic: ", cause)}
		}
	}()
	leave, err := i.lanes.Enter(ctx, hostOf(want))
	if err != nil {
		return decide.Result{} // dropped, so nobody collects it
	}
	defer leave()
	return i.fetcher.fetch(ctx, namespace, want, keys)
}

package registry

import (
	"context"
	"fmt"

	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

// perRegistry is how many imports one replica sends to one registry at a time.
const perRegistry = 4

// Importer limits the requests to each registry, so that a slow one holds up no other.
type Importer struct {
	fetcher    *fetcher
	registries *limit.Semaphores
}

// NewImporter returns an importer whose replies count against the memory budget.
func NewImporter(memory *limit.Memory) *Importer {
	return &Importer{fetcher: newFetcher(memory), registries: limit.NewSemaphores(perRegistry)}
}

// Import waits for its turn with the registry, and asks it.
func (i *Importer) Import(ctx context.Context, namespace string, want decide.Remote, keys Keyring) (result decide.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result.Failure = &decide.Failure{Reason: "InternalError", Message: fmt.Sprint("panic: ", cause)}
		}
	}()
	leave, err := i.registries.Acquire(ctx, hostOf(want))
	if err != nil {
		return decide.Result{} // cancelled, so nobody reads it
	}
	defer leave()
	return i.fetcher.fetch(ctx, namespace, want, keys)
}

package source

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

const (
	inlineWait = 50 * time.Millisecond
	// keepUnclaimed outlasts the woken Application's wait in its queue.
	keepUnclaimed = 5 * time.Minute
)

// background keeps a slow repository or template from holding one of the controller's workers. It is no
// reconcile.Background, since two queues and the commands ask for the same render, and most get it within inlineWait.
type background struct {
	running limit.Tasks

	mu    sync.Mutex
	tasks map[cacheKey]*task
}

type task struct {
	request Request
	done    chan struct{}
	outcome outcome
	// These are guarded by background.mu.
	wakes  []func()
	pushed bool // one of its repositories has changed since it began
	expiry *time.Timer
}

// run takes the outcome of an earlier call only if it is still current.
func (b *background) run(request Request, render func(context.Context, Request) outcome, current func(outcome) bool) outcome {
	key := keyOf(request.App, request.Project, request.Namespace, request.Sources, request.Revisions)
	for {
		t, own := b.find(key, request, render)
		if own {
			select {
			case <-t.done:
			case <-time.After(inlineWait):
			}
		}
		finished, pushed := b.claim(key, t, request.Wake)
		if !finished {
			return outcome{err: ErrPending}
		}
		if own || t.serves(request) && current(t.outcome) {
			// Starting over instead would starve an Application whose repository changes faster than it renders.
			if pushed {
				request.Wake()
			}
			return t.outcome
		}
	}
}

func (t *task) serves(request Request) bool {
	if request.Hard {
		return t.request.Hard && !t.request.Since.Before(request.Since)
	}
	return !t.outcome.asOf.Before(request.Since)
}

func (b *background) find(key cacheKey, request Request, render func(context.Context, Request) outcome) (_ *task, own bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t, ok := b.tasks[key]; ok {
		return t, false
	}
	request.Sources, request.Revisions = copySources(request.Sources), slices.Clone(request.Revisions)
	request.Synced = Target{copySources(request.Synced.Sources), slices.Clone(request.Synced.Revisions)}
	t := &task{request: request, done: make(chan struct{})}
	b.tasks[key] = t
	b.running.Go(context.Background(), func(ctx context.Context) {
		t.outcome = render(ctx, request)
		for _, wake := range b.finish(key, t) {
			wake()
		}
	})
	return t, true
}

func (b *background) finish(key cacheKey, t *task) (wakes []func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t.expiry = time.AfterFunc(keepUnclaimed, func() { b.claim(key, t, nil) })
	close(t.done)
	return t.wakes
}

// claim takes a finished task out of the table. For one that still runs, it leaves wake behind.
func (b *background) claim(key cacheKey, t *task, wake func()) (finished, pushed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.expiry == nil {
		t.wakes = append(t.wakes, wake)
		return false, false
	}
	if t.expiry.Stop(); b.tasks[key] == t {
		delete(b.tasks, key)
	}
	return true, t.pushed
}

func (b *background) invalidate(repoURL string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	id := repository.Identity(repoURL)
	for _, t := range b.tasks {
		for _, source := range t.request.Sources {
			t.pushed = t.pushed || repository.Identity(source.RepoURL) == id
		}
	}
}

func copySources(sources []v1alpha1.ApplicationSource) []v1alpha1.ApplicationSource {
	copies := make([]v1alpha1.ApplicationSource, len(sources))
	for i := range sources {
		sources[i].DeepCopyInto(&copies[i])
	}
	return copies
}

package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/flotilla-dev/flotilla/internal/limit"
)

const (
	// idleLife is how long a worker waits for another job before it gives its memory back.
	idleLife = 3 * time.Second
	// firstAllowance is enough for most sources. A job that outgrows its allowance starts again with twice as much.
	firstAllowance = 96 << 20
	// idleOwner holds the memory of the workers that have no job.
	idleOwner = "idle render workers"
)

// Limits bound a Pool and each of its jobs.
type Limits struct {
	Workers     int
	Time        time.Duration
	MemoryBytes int64
	Budget      *limit.Memory
}

// Pool runs jobs in worker processes, which it starts as they are needed.
type Pool struct {
	limits Limits
	busy   chan struct{}
	// repositories keeps each one's jobs to half of the workers, so that its endless templates hold up no other.
	repositories *limit.Semaphores

	mu     sync.Mutex
	idle   []idleWorker
	closed bool
}

type idleWorker struct {
	*process
	release    func()
	retirement *time.Timer
}

// NewPool returns a Pool with no worker yet.
func NewPool(limits Limits) *Pool {
	return &Pool{limits: limits, busy: make(chan struct{}, limits.Workers), repositories: limit.NewSemaphores(max(1, limits.Workers/2))}
}

// Run returns a job's objects as JSON. The job may be begun more than once, so ask must remember its slow answers.
func (p *Pool) Run(ctx context.Context, job Job, ask Ask) ([][]byte, error) {
	answers := &answerer{ask: ask, awaited: map[Question]bool{}}
	for allowance := p.smallest(); ; {
		objects, err := p.attempt(ctx, job, answers, allowance)
		answers.finish()
		switch {
		case errors.Is(err, errSlowAnswer):
		case !errors.Is(err, errOutOfMemory):
			return objects, err
		case allowance < p.limits.MemoryBytes:
			allowance = min(2*allowance, p.limits.MemoryBytes)
		default:
			return nil, fmt.Errorf("rendering took more than %d MiB of memory", allowance>>20)
		}
	}
}

// smallest is more under a large budget, so that large jobs start over less often.
func (p *Pool) smallest() int64 {
	return min(max(firstAllowance, p.limits.Budget.Size()/16), p.limits.MemoryBytes, p.limits.Budget.Size()/3)
}

func (p *Pool) attempt(ctx context.Context, job Job, answers *answerer, allowance int64) ([][]byte, error) {
	releaseRepository, err := p.repositories.Acquire(ctx, job.Source.RepoURL)
	if err != nil {
		return nil, err
	}
	defer releaseRepository()
	// Memory comes before a worker, so that jobs which wait for much of it hold up no small one.
	release, err := p.limits.Budget.ReserveOutside(ctx, job.Namespace, allowance+transferBytes(allowance))
	if err != nil {
		return nil, err
	}
	defer release()
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	worker, err := p.take(allowance)
	if err != nil {
		return nil, err
	}
	defer p.put(worker)
	return worker.run(ctx, job, answers, p.limits.Time)
}

// Close ends the idle workers now, and the others when their jobs end.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, worker := range p.idle {
		worker.stop()
		worker.release()
	}
	p.idle, p.closed = nil, true
}

func (p *Pool) take(allowance int64) (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for allowance == p.smallest() && len(p.idle) > 0 {
		worker := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		worker.retirement.Stop()
		if worker.release(); !worker.ended() {
			return worker.process, nil
		}
	}
	return start(allowance)
}

// put keeps a small worker for the next job, if there is memory to spare.
func (p *Pool) put(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || worker.ended() || worker.allowance != p.smallest() {
		worker.stop()
		return
	}
	release, ok := p.limits.Budget.TryReserveOutside(idleOwner, worker.allowance)
	if !ok {
		worker.stop()
		return
	}
	p.idle = append(p.idle, idleWorker{worker, release, time.AfterFunc(idleLife, func() { p.retire(worker) })})
}

func (p *Pool) retire(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.idle, func(idle idleWorker) bool { return idle.process == worker }); i >= 0 {
		worker.stop()
		p.idle[i].release()
		p.idle = slices.Delete(p.idle, i, i+1)
	}
}

package render

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/flotilla-dev/flotilla/internal/lanes"
)

// idleLife is how long a worker waits for another job before it gives its memory back.
const idleLife = 30 * time.Second

// Limits bound a Pool and each of its jobs.
type Limits struct {
	Workers     int
	Time        time.Duration
	MemoryBytes int64
}

// Pool runs jobs in worker processes, which it starts as they are needed.
type Pool struct {
	limits Limits
	turns  chan struct{}
	// repositories keeps each one's jobs to half of the workers, so that its endless templates hold up no other.
	repositories *lanes.Lanes

	mu     sync.Mutex
	idle   []*process
	closed bool
}

// NewPool returns a Pool with no worker yet.
func NewPool(limits Limits) *Pool {
	return &Pool{limits: limits, turns: make(chan struct{}, limits.Workers), repositories: lanes.New(max(1, limits.Workers/2))}
}

// Run returns a job's objects as JSON.
func (p *Pool) Run(ctx context.Context, job Job, ask Ask) ([][]byte, error) {
	leave, err := p.repositories.Enter(ctx, job.Source.RepoURL)
	if err != nil {
		return nil, err
	}
	defer leave()
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	worker, err := p.take()
	if err != nil {
		return nil, err
	}
	objects, err := worker.run(ctx, job, ask)
	p.put(worker)
	return objects, err
}

// Close ends the idle workers now, and the others when their jobs end.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, worker := range p.idle {
		worker.stop()
	}
	p.idle, p.closed = nil, true
}

func (p *Pool) take() (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = slices.DeleteFunc(p.idle, (*process).ended); len(p.idle) == 0 {
		return start(p.limits)
	}
	worker := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	worker.retirement.Stop()
	return worker, nil
}

func (p *Pool) put(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || worker.ended() {
		worker.stop()
		return
	}
	p.idle = append(p.idle, worker)
	worker.retirement = time.AfterFunc(idleLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if slices.Contains(p.idle, worker) {
			worker.stop()
		}
	})
}

package election

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrGateClosed is wrapped by the error of every write that the gate has refused, and so was not sent.
var ErrGateClosed = errors.New("write refused")

// A Permit lets writes through a [Gate] until it is closed, and only while its term's
// Lease is fresh. Give each share of the work that can be handed over alone its own.
type Permit struct {
	term   *Term
	writes flights
}

// NewPermit returns an open permit.
func (t *Term) NewPermit() *Permit { return &Permit{term: t} }

type permitKey struct{}

// WithPermit returns a context whose requests are judged by the permit.
func WithPermit(ctx context.Context, permit *Permit) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

func permitOf(ctx context.Context) *Permit {
	permit, _ := ctx.Value(permitKey{}).(*Permit)
	return permit
}

// Close refuses further writes, and returns when those already sent have been
// answered or have timed out on the server. That takes at most one Lease duration.
func (p *Permit) Close() { p.writes.close() }

// CloseAll closes permits together, so that it takes no longer than closing one.
func CloseAll(permits []*Permit) {
	for _, p := range permits {
		p.writes.refuse()
	}
	for _, p := range permits {
		p.Close()
	}
}

// admit lets one write start, which must be over by the deadline. done is told whether its outcome is known.
func (p *Permit) admit() (deadline time.Time, done func(answered bool), err error) {
	if p == nil {
		return time.Time{}, nil, fmt.Errorf("%w: the context carries no permit", ErrGateClosed)
	}
	deadline = time.Now().Add(p.term.remaining())
	if time.Until(deadline) < p.term.lock.opts.Timings.shortestWrite() {
		return time.Time{}, nil, fmt.Errorf("%w: the Lease was not renewed in time", ErrGateClosed)
	}
	if !p.term.writes.begin() {
		return time.Time{}, nil, fmt.Errorf("%w: the term is ending", ErrGateClosed)
	}
	if !p.writes.begin() {
		p.term.writes.end(time.Time{})
		return time.Time{}, nil, fmt.Errorf("%w: the work has been handed over", ErrGateClosed)
	}
	return deadline, func(answered bool) {
		var mayLandUntil time.Time
		if !answered {
			mayLandUntil = deadline
		}
		p.writes.end(mayLandUntil)
		p.term.writes.end(mayLandUntil)
	}, nil
}

// flights counts writes that are under way.
type flights struct {
	running sync.WaitGroup

	mu           sync.Mutex
	closed       bool
	mayLandUntil time.Time
}

func (f *flights) begin() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.running.Add(1)
	}
	return !f.closed
}

func (f *flights) end(mayLandUntil time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if mayLandUntil.After(f.mayLandUntil) {
		f.mayLandUntil = mayLandUntil
	}
	f.running.Done()
}

func (f *flights) refuse() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
}

func (f *flights) close() {
	f.refuse()
	f.running.Wait()
	if left := time.Until(f.mayLandUntil); left > 0 {
		<-time.After(left)
	}
}

package election

import (
	"context"
	"errors"
	"fmt"
)

// ErrGateClosed is wrapped by the error of every write that the gate has refused, and so was not sent.
var ErrGateClosed = errors.New("write refused")

// A Permit lets writes through a [Gate] until it is closed, and only within its term's
// horizon. Give each share of the work that can be handed over alone its own.
type Permit struct {
	term  *Term
	share int
	// closed is guarded by the mutex of the term's writes.
	closed bool
}

// NewPermit returns an open permit. Others learn of its slow writes by the number of its share, from [View.Ended].
func (t *Term) NewPermit(share int) *Permit { return &Permit{term: t, share: share} }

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
// answered or have timed out on the server. That takes at most 35 s.
func (p *Permit) Close() {
	CloseAll([]*Permit{p})
	p.term.lock.writes.drain(nil, func(wr *write) bool { return wr.permit == p })
}

// CloseAll closes permits of one term, and waits for their quick writes. Those with a slow write stay [Permit.Busy].
func CloseAll(permits []*Permit) {
	if len(permits) == 0 {
		return
	}
	w := permits[0].term.lock.writes
	w.mu.Lock()
	for _, p := range permits {
		p.closed = true
	}
	w.mu.Unlock()
	w.drain(nil, func(wr *write) bool { return wr.permit.closed && !wr.slow })
}

// Busy reports whether a write under the permit may still land.
func (p *Permit) Busy() bool {
	w := p.term.lock.writes
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.lastDeadline(func(wr *write) bool { return wr.permit == p }).IsZero()
}

func (p *Permit) begin(ctx context.Context, slow bool) (*write, error) {
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case p == nil:
		return nil, fmt.Errorf("%w: the context carries no permit", ErrGateClosed)
	}
	return p.term.lock.writes.begin(ctx, p, slow)
}

package live

import (
	"context"
	"errors"
	"sync"

	"github.com/flotilla-dev/flotilla/internal/limit"
)

// maxAhead bounds what is reserved ahead, so that a claim seldom has to grow.
const maxAhead = 32 << 20

// ErrShort means that a reconcile must start over, and wait for all of its memory at once.
var ErrShort = errors.New("waiting for memory")

// A Claim is one reconcile's share of the budget. It is safe for concurrent use.
type Claim struct {
	memory    *limit.Memory
	namespace string

	mu sync.Mutex
	// first is the least that the first reservation is for, and short what the next reconcile's must be for.
	first, short int64
	held, used   int64
	releases     []func()
	released     bool
}

// NewClaim returns a claim that holds nothing yet. short is what Release returned for the reconcile before.
func NewClaim(memory *limit.Memory, namespace string, short int64) *Claim {
	return &Claim{memory: memory, namespace: namespace, first: short}
}

// Take accounts for more bytes. Only a claim that holds nothing waits for them: two that waited could block each other.
func (c *Claim) Take(ctx context.Context, bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if lacking := c.used + bytes - c.held; lacking > 0 && !c.released {
		if err := c.grow(ctx, lacking); err != nil {
			return err
		}
	}
	c.used += bytes
	return nil
}

func (c *Claim) grow(ctx context.Context, lacking int64) error {
	amount := max(lacking, c.first-c.held)
	amount += min((c.held+amount)/2, maxAhead, c.memory.Size()/16)
	var release func()
	var err error
	if c.held == 0 {
		if release, err = c.memory.Reserve(ctx, c.namespace, amount); err != nil {
			return err
		}
	} else if release, _ = c.memory.TryReserve(c.namespace, amount); release == nil {
		c.short = c.held + lacking
		return ErrShort
	}
	c.held, c.releases = c.held+amount, append(c.releases, release)
	return nil
}

// Reuse keeps what is held for work that replaces the work so far.
func (c *Claim) Reuse() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used = 0
}

// Used returns the bytes that have been taken.
func (c *Claim) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// Release gives everything back, and ends the accounting. After ErrShort it returns how much was needed, and otherwise zero.
func (c *Claim) Release() (short int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, release := range c.releases {
		release()
	}
	c.releases, c.released = nil, true
	return c.short
}

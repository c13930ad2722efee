package informer

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// streamsOf yields the streams that feed a namespace, or with "" all.
func (c *Cache) streamsOf(namespace string) iter.Seq[*stream] {
	if s := c.streams[namespace]; s != nil {
		return slices.Values([]*stream{s})
	}
	return maps.Values(c.streams)
}

// Synced returns the slots that have been listed and are being watched, in every namespace.
func (c *Cache) Synced() slots.Set { return c.SyncedIn("") }

// SyncedIn is Synced for one namespace, which does not wait for any other.
func (c *Cache) SyncedIn(namespace string) slots.Set {
	c.mu.RLock()
	defer c.mu.RUnlock()
	synced := c.want
	for s := range c.streamsOf(namespace) {
		synced = synced.Intersect(s.synced)
	}
	return synced
}

// Wait returns when the slot is synced, or with the reason why it cannot be listed.
func (c *Cache) Wait(ctx context.Context, slot int) error { return c.WaitIn(ctx, "", slot) }

// WaitIn is Wait for one namespace.
func (c *Cache) WaitIn(ctx context.Context, namespace string, slot int) error {
	for {
		c.mu.RLock()
		progress, pending := c.progress, false
		var err error
		if !c.want.Has(slot) {
			err = ErrNotHeld
		}
		for s := range c.streamsOf(namespace) {
			if !s.synced.Has(slot) {
				pending, err = true, cmp.Or(err, s.listErr)
			}
		}
		c.mu.RUnlock()
		if err != nil || !pending {
			return err
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Failures returns, by namespace, why it cannot be listed.
func (c *Cache) Failures() map[string]error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	failures := map[string]error{}
	for namespace, s := range c.streams {
		if s.listErr != nil && s.synced != c.want {
			failures[namespace] = s.listErr
		}
	}
	return failures
}

// Relist trusts nothing until it has been listed again. It is for a server whose history may have been replaced.
func (c *Cache) Relist() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.streams {
		s.unsync()
	}
	c.advance()
}

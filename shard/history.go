package shard

import (
	"sync"

	"github.com/flotilla-dev/flotilla/election"
)

// A history keeps caches from outliving the past that they were filled from. A restore of etcd takes every
// resourceVersion back, and a watch from the future stays silent. But it also takes back the member's
// Lease, which ends the term, so each new term begins with new lists. Sliced caches leave with their slots anyway.
type history struct {
	mu     sync.Mutex
	term   *election.Term
	relist []func()
}

func (f *Fleet) onNewTerm(relist func()) {
	f.history.mu.Lock()
	defer f.history.mu.Unlock()
	f.history.relist = append(f.history.relist, relist)
}

// enter is called before a term works in any slot.
func (h *history) enter(term *election.Term) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.term != nil && h.term != term {
		for _, relist := range h.relist {
			relist()
		}
	}
	h.term = term
}

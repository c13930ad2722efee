package election

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"
)

// A write is one request, from when it asks to be sent until it can no longer land.
type write struct {
	permit *Permit
	slow   bool
	// covered is how far the Lease covers a slow write that has yet to begin.
	covered time.Time
	// deadline is zero until it begins.
	began, deadline time.Time
	// returned says that its sender has given up without knowing the outcome.
	returned bool
}

// writes keeps one rule for a term: whichever of its renewals is the last to land, that
// one's horizon covers every write that has begun.
type writes struct {
	latency *latency
	// wanted wakes whoever renews on demand.
	wanted chan struct{}

	mu   sync.Mutex
	open map[*write]bool
	// renewed is when the last successful renewal was sent, and lease what it said that the Lease lasts.
	renewed time.Time
	lease   time.Duration
	// until is when a quick write that begins now must have ended.
	until time.Time
	// demanded says that a write needs a renewal, and overstated that a slow one has ended since the last was sent.
	demanded, overstated bool
	closed               bool
	failures             int
	changed              chan struct{}
}

func newWrites(latency *latency) *writes {
	return &writes{latency: latency, wanted: make(chan struct{}, 1), open: map[*write]bool{}, changed: make(chan struct{})}
}

// propose returns the horizon for the next renewal, and the function to call if that succeeds.
// A horizon that shrinks binds at once, since the renewal may land without an answer.
func (w *writes) propose() (h horizon, confirm func(sent time.Time)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, quick, slow := time.Now(), w.latency.horizon(), w.latency.slowHorizon()
	var waiting []*write
	w.forgetEnded(now)
	w.overstated = false
	for wr := range w.open {
		switch {
		case wr.deadline.IsZero():
			waiting, wr.covered = append(waiting, wr), earlier(wr.covered, now.Add(usable(slow)))
			h.Slow.add(wr.permit.share, slow)
		case wr.slow:
			h.Slow.add(wr.permit.share, covering(wr.deadline.Sub(now)))
		default:
			quick = max(quick, covering(wr.deadline.Sub(now)))
		}
	}
	w.until = earlier(w.until, now.Add(usable(quick)))
	h.Writes.Duration, h.Lease.Duration = quick, max(quick, w.latency.lease())
	return h, func(sent time.Time) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.renewed, w.lease, w.until, w.demanded = sent, h.Lease.Duration, sent.Add(usable(quick)), false
		for _, wr := range waiting {
			wr.covered = sent.Add(usable(slow))
		}
		w.notify()
	}
}

// renewalFailed turns away the writes that are waiting for a renewal.
func (w *writes) renewalFailed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failures++
	w.demanded = false
	w.notify()
}

// begin returns a write that the Lease covers. It has the Lease renewed first, if need be.
func (w *writes) begin(ctx context.Context, permit *Permit, slow bool) (*write, error) {
	wr := &write{permit: permit, slow: slow}
	w.mu.Lock()
	defer w.mu.Unlock()
	fresh, failures := w.freshLocked(), w.failures
	for {
		var err error
		switch {
		case w.closed || permit.term.lock.alive.Err() != nil:
			err = fmt.Errorf("%w: the term is ending", ErrGateClosed)
		case permit.closed:
			err = fmt.Errorf("%w: the work has been handed over", ErrGateClosed)
		case w.admit(wr):
			return wr, nil
		case !fresh || w.failures != failures:
			err = fmt.Errorf("%w: the Lease was not renewed in time", ErrGateClosed)
		case ctx.Err() != nil:
			err = fmt.Errorf("%w: waiting for the Lease to be renewed: %w", ErrGateClosed, ctx.Err())
		}
		if err != nil {
			delete(w.open, wr)
			return nil, err
		}
		if slow {
			w.open[wr] = true
		}
		w.demand()
		w.await(ctx.Done(), nil)
	}
}

func (w *writes) admit(wr *write) bool {
	now, needed := time.Now(), w.latency.write()
	switch left := w.until.Sub(now); {
	case wr.slow && left > 0 && wr.covered.Sub(now) >= longestRequest:
		wr.deadline = now.Add(longestRequest)
	case !wr.slow && left >= needed:
		wr.deadline = now.Add(min(left, 2*needed))
		// A stream of writes never waits, if the next renewal is back before they need it.
		if left < needed*9/8+w.latency.renewal() {
			w.demand()
		}
	default:
		return false
	}
	wr.began, w.open[wr] = now, true
	return true
}

// end takes note that a write's sender has returned. One whose outcome is not known stays covered until its deadline.
func (w *writes) end(wr *write, known bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if wr.returned = true; known {
		delete(w.open, wr)
		if wr.slow {
			w.overstated = true
			w.demand() // Until the Lease says so, a crash would hold up its share.
		}
	}
	w.notify()
}

func (w *writes) forgetEnded(now time.Time) {
	maps.DeleteFunc(w.open, func(wr *write, _ bool) bool { return wr.returned && !wr.deadline.After(now) })
}

// drain returns when none of the chosen writes can land any more, or when stop is closed.
func (w *writes) drain(stop <-chan struct{}, chosen func(*write) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notify() // Writes that wait for a renewal give up.
	for {
		last := w.lastDeadline(chosen)
		if last.IsZero() {
			return
		}
		var passed <-chan time.Time
		if left := time.Until(last); left > 0 {
			passed = time.After(left)
		}
		if !w.await(stop, passed) {
			return
		}
	}
}

// lastDeadline is zero if none of the chosen writes can land any more.
func (w *writes) lastDeadline(chosen func(*write) bool) (last time.Time) {
	w.forgetEnded(time.Now())
	for wr := range w.open {
		if wr.deadline.After(last) && chosen(wr) {
			last = wr.deadline
		}
	}
	return last
}

// close refuses further writes, and waits for those under way, though not for long for slow ones.
func (w *writes) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	grace, cancel := context.WithTimeout(context.Background(), w.latency.timings.LeaseDuration/2)
	defer cancel()
	w.drain(nil, func(wr *write) bool { return !wr.slow })
	w.drain(grace.Done(), func(wr *write) bool { return !wr.returned })
}

// remaining returns the writes that may still land after close.
func (w *writes) remaining() (slow slowWrites) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for wr := range w.open {
		if left := time.Until(wr.deadline); left > 0 {
			slow.add(wr.permit.share, covering(left))
		}
	}
	return slow
}

// times returns the age of the last successful renewal, what it said that the Lease lasts, and what is left of the horizon.
func (w *writes) times() (age, lease, left time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.renewed), w.lease, time.Until(w.until)
}

func (w *writes) fresh() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.freshLocked()
}

func (w *writes) freshLocked() bool { return time.Since(w.renewed) <= w.lease*7/10 }

func (w *writes) demand() {
	w.demanded = true
	select {
	case w.wanted <- struct{}{}:
	default:
	}
}

func (w *writes) inDemand() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.demanded || w.overstated
}

func (w *writes) notify() {
	close(w.changed)
	w.changed = make(chan struct{})
}

// await lets go of the mutex until something has changed, and reports false if stop is closed first.
func (w *writes) await(stop <-chan struct{}, timeout <-chan time.Time) bool {
	changed := w.changed
	w.mu.Unlock()
	defer w.mu.Lock()
	select {
	case <-changed:
	case <-timeout:
	case <-stop:
		return false
	}
	return true
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

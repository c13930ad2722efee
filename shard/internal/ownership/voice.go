package ownership

import (
	"context"
	"sync"

	"github.com/flotilla-dev/flotilla/election"
)

// A voice is a term's note, which several goroutines add to.
type voice struct {
	term *election.Term
	// published is the version known to be stored. Holding it is the turn to renew.
	published chan int

	mu      sync.Mutex
	note    Note
	version int
}

func newVoice(term *election.Term) *voice {
	v := &voice{term: term, note: Note{Format: format}, published: make(chan int, 1)}
	v.published <- 0
	v.say(func(*Note) {})
	return v
}

func (v *voice) current() Note {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.note
}

// say changes the note from the next renewal on, and returns its version.
func (v *voice) say(change func(*Note)) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	change(&v.note)
	v.term.SetNote(string(encode(v.note)))
	v.version++
	return v.version
}

// publish returns when a version is stored. Those who wait together share one renewal.
func (v *voice) publish(ctx context.Context, version int) error {
	var stored int
	select {
	case stored = <-v.published:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { v.published <- stored }()
	if stored >= version {
		return nil
	}
	latest := v.say(func(*Note) {})
	err := v.term.Renew(ctx)
	if err == nil {
		stored = latest
	}
	return err
}

// Package ownership decides which member holds which slots, and hands them over.
// It knows nothing of kinds or caches.
package ownership

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// format is the version of the stored assignment and of members' notes. A release may
// write a higher one only when every member's note says that it reads it.
const format = 1

// An Assignment is the leader's record of who holds what.
type Assignment struct {
	// Lineage is chosen anew whenever the assignment is lost. Epochs compare only within one.
	Lineage string `json:"lineage"`
	Epoch   uint64 `json:"epoch"`
	// Open is false, and nothing is granted, until no member can be acting on an earlier lineage.
	Open   bool                      `json:"open"`
	Grants map[election.TermID]Grant `json:"grants,omitempty"`
	// Suspect slots have had a holder die lately. Work in them is announced before it begins.
	Suspect slots.Set `json:"suspect,omitzero"`
	// Strikes holds the work that was under way at a death, and counts the holders that have since died while it ran apart.
	Strikes map[string]int `json:"strikes,omitempty"`
}

// A Grant is one term's part of the assignment.
type Grant struct {
	Slots slots.Set `json:"slots"`
	// Leaving are free once the holder has acknowledged epoch LeavingSince. They never return to Slots before.
	Leaving      slots.Set `json:"leaving,omitzero"`
	LeavingSince uint64    `json:"leavingSince,omitempty"`
	// Ended says that the term has ended, and keeps its leaving slots only for the slow writes that may still land.
	Ended bool `json:"ended,omitempty"`
}

// envelope has a checksum, because an edited assignment that still parses could give a slot two holders.
type envelope struct {
	Format     int             `json:"format"`
	Checksum   string          `json:"checksum"`
	Assignment json.RawMessage `json:"assignment"`
}

func checksum(data []byte) string { return strconv.FormatUint(xxhash.Sum64(data), 16) }

func (a Assignment) encode() string {
	body := encode(a)
	return string(encode(envelope{format, checksum(body), body}))
}

// Decode reads a stored assignment.
func Decode(record string) (Assignment, error) {
	var stored envelope
	var a Assignment
	switch err := json.Unmarshal([]byte(record), &stored); {
	case record == "":
		return a, errors.New("there is no assignment")
	case err != nil:
		return a, fmt.Errorf("the assignment is damaged: %w", err)
	case stored.Format != format:
		return a, fmt.Errorf("the assignment has format %d, and this release reads %d", stored.Format, format)
	case stored.Checksum != checksum(stored.Assignment):
		return a, errors.New("the assignment is damaged: its checksum does not match")
	}
	err := json.Unmarshal(stored.Assignment, &a)
	return a, err
}

// A Note is what a member publishes in its Lease.
type Note struct {
	Format int `json:"format"`
	// The member holds nothing but what this assignment, or a later one, grants it.
	Lineage string `json:"lineage,omitempty"`
	Epoch   uint64 `json:"epoch,omitempty"`
	// Draining acknowledges a later epoch in part. Format 1 ignores it, and waits for Epoch.
	Draining Draining `json:"draining,omitzero"`
	// Rejected is a lineage that the member has seen go back in time.
	Rejected string `json:"rejected,omitempty"`
	// Working holds the announced work under way, and Survived the work with strikes that has done no harm here.
	Working  []string `json:"working,omitempty"`
	Survived []string `json:"survived,omitempty"`
	// Goodbye says that the term is about to end of its own will.
	Goodbye bool `json:"goodbye,omitempty"`
	Scope
}

func (n Note) isAheadOf(a Assignment) bool {
	return n.Lineage == a.Lineage && n.Epoch > a.Epoch || n.Draining.Lineage == a.Lineage && n.Draining.Epoch > a.Epoch
}

// Draining says that a member has let go of all that an epoch took from it, but for the slots with slow writes under way.
type Draining struct {
	Lineage string    `json:"lineage"`
	Epoch   uint64    `json:"epoch"`
	Busy    slots.Set `json:"busy"`
}

// Scope is what a member serves.
type Scope struct {
	Controllers []string `json:"controllers,omitempty"`
	// Namespaces is empty for all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Roots holds, by controller, the namespaces or globs that replace those for its roots, if any.
	Roots map[string][]string `json:"roots,omitempty"`
	// Unreadable holds the namespaces that it cannot list, and so does not serve.
	Unreadable []string `json:"unreadable,omitempty"`
	// Objects counts the roots in its slots, by kind.
	Objects map[string]int `json:"objects,omitempty"`
	// Held says why a controller is doing nothing for now.
	Held map[string]string `json:"held,omitempty"`
}

func (s Scope) equal(other Scope) bool {
	return slices.Equal(s.Controllers, other.Controllers) && slices.Equal(s.Namespaces, other.Namespaces) &&
		slices.Equal(s.Unreadable, other.Unreadable) && maps.Equal(s.Objects, other.Objects) && maps.Equal(s.Held, other.Held)
}

// NoteOf returns a member's note. One that cannot be read acknowledges nothing.
func NoteOf(peer election.Peer) Note {
	var note Note
	if json.Unmarshal([]byte(peer.Note), &note) != nil {
		return Note{}
	}
	return note
}

func encode[T Assignment | envelope | Note | Orders](value T) []byte {
	data, _ := json.Marshal(value) // These types always encode.
	return data
}

// A reader decodes the records of successive views, and refuses one that goes back in time.
type reader struct {
	record string
	err    error
	latest Assignment
	// rejected is the lineage of the present record, if that is an old one come back.
	rejected string
	past     map[string]bool
}

func newReader() *reader {
	_, err := Decode("")
	return &reader{err: err, past: map[string]bool{}}
}

func (r *reader) read(record string) (Assignment, error) {
	if record == r.record {
		return r.latest, r.err
	}
	a, err := Decode(record)
	r.record, r.err, r.rejected = record, err, ""
	switch {
	case err != nil:
	case r.past[a.Lineage] || a.Lineage == r.latest.Lineage && a.Epoch < r.latest.Epoch:
		r.err, r.rejected = errors.New("the assignment was replaced by an older one"), a.Lineage
		r.past[a.Lineage] = true
	default:
		if a.Lineage != r.latest.Lineage {
			r.past[r.latest.Lineage] = true
		}
		r.latest = a
	}
	return r.latest, r.err
}

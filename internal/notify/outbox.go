package notify

import (
	"encoding/json"
	"slices"
	"time"
)

// AnnotationOutbox holds, as JSON, the messages that have yet to be delivered.
const AnnotationOutbox = "flotilla.dev/notifications"

const (
	// MaxWaiting bounds the messages of one object.
	MaxWaiting = 100
	// A message that fails is tried again, at intervals that grow from minRetry to maxRetry, until giveUpAfter.
	minRetry    = 2 * time.Second
	maxRetry    = 5 * time.Minute
	giveUpAfter = 24 * time.Hour
	// keepOrderFor is how long a failing message holds up later ones. The receiver may be refusing only that one.
	keepOrderFor = 10 * time.Minute
)

// A Message is one notification to one destination. It names its templates through its trigger, since users can edit the outbox.
type Message struct {
	// ID is random, and the same for the messages of one Event.
	ID        uint32      `json:"id"`
	Trigger   string      `json:"trigger"`
	Condition int         `json:"condition,omitempty"`
	To        Destination `json:"to"`
	// Own says that the trigger and the service are those of the object's own namespace.
	Own     bool   `json:"own,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Warning bool   `json:"warning,omitempty"`
	// Step and About are what the object's controller needs to make Subject anew after a handover.
	Step  *int            `json:"step,omitempty"`
	About json.RawMessage `json:"about,omitempty"`
	// FailingSince is when the first try failed.
	FailingSince time.Time `json:"failingSince,omitzero"`

	// Subject has the object as it was at the time.
	Subject Subject `json:"-"`
	retryAt time.Time
}

// A receiver gets its messages one at a time.
type receiver struct {
	Destination
	own bool
}

type messageKey struct {
	receiver
	id        uint32
	condition int
}

func (m Message) key() messageKey { return messageKey{receiver{m.To, m.Own}, m.ID, m.Condition} }

// critical reports a warning, or a message whose trigger is the user's own condition.
func (m Message) critical() bool { return m.Warning || m.Reason == "" }

// postpone plans the next try of a message that has failed, and reports whether there is one.
func (m *Message) postpone(now time.Time) bool {
	if m.FailingSince.IsZero() {
		m.FailingSince = now.UTC().Truncate(time.Second)
	}
	failing := now.Sub(m.FailingSince)
	m.retryAt = now.Add(min(max(failing/4, minRetry), maxRetry))
	return failing < giveUpAfter
}

func (m Message) holdsUpOthers(now time.Time) bool {
	return m.FailingSince.IsZero() || now.Sub(m.FailingSince) < keepOrderFor
}

// An Outbox has the messages that are still to be delivered, oldest first.
type Outbox []Message

// decodeOutbox takes from the outbox that this replica stored last what the annotation has no room for.
func decodeOutbox(annotation string, last Outbox) (outbox Outbox) {
	var stored []*Message
	if annotation == "" || json.Unmarshal([]byte(annotation), &stored) != nil {
		return nil
	}
	for _, m := range slices.DeleteFunc(stored, func(m *Message) bool { return m == nil }) {
		if i := last.index(m.key()); i >= 0 {
			m = &last[i]
		}
		outbox = append(outbox, *m)
	}
	return outbox
}

func (o Outbox) encode() string {
	if len(o) == 0 {
		return ""
	}
	data, _ := json.Marshal(o) // all of it has come from JSON, or from the clock
	return string(data)
}

func (o Outbox) index(key messageKey) int {
	return slices.IndexFunc(o, func(m Message) bool { return m.key() == key })
}

// trim drops the oldest messages of an outbox that is too long, the critical ones last.
func (o Outbox) trim() (kept, dropped Outbox) {
	for _, critical := range []bool{false, true} {
		excess := len(o) - MaxWaiting
		o = slices.DeleteFunc(o, func(m Message) bool {
			if excess <= 0 || m.critical() != critical {
				return false
			}
			excess, dropped = excess-1, append(dropped, m)
			return true
		})
	}
	return o, dropped
}

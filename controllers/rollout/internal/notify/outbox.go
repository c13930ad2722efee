package notify

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/argoproj/notifications-engine/pkg/services"
)

// annotationOutbox holds, as JSON, the messages that have yet to be delivered.
const annotationOutbox = "flotilla.dev/notifications"

const (
	maxWaiting = 100
	// A message that fails is tried again, at intervals that grow from minRetry to maxRetry, until giveUpAfter.
	minRetry    = 2 * time.Second
	maxRetry    = 5 * time.Minute
	giveUpAfter = 24 * time.Hour
	// keepOrderFor is how long a failing message holds up later ones. The receiver may be refusing only that one.
	keepOrderFor = 10 * time.Minute
)

// A message is one notification to one destination. It names its templates through its trigger, since users can edit the outbox.
type message struct {
	// ID is random, and the same for the messages of one Event.
	ID        uint32               `json:"id"`
	Trigger   string               `json:"trigger"`
	Condition int                  `json:"condition,omitempty"`
	To        services.Destination `json:"to"`
	// Own says that the trigger and the service are those of the Rollout's own namespace.
	Own     bool     `json:"own,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Warning bool     `json:"warning,omitempty"`
	Step    *int     `json:"step,omitempty"`
	About   *release `json:"about,omitempty"`
	// FailingSince is when the first try failed.
	FailingSince time.Time `json:"failingSince,omitzero"`

	// subject is the Rollout as it was at the time. After a handover it is made anew, with About.
	subject map[string]any
	retryAt time.Time
}

// A receiver gets its messages one at a time.
type receiver struct {
	services.Destination
	own bool
}

func (m *message) receiver() receiver { return receiver{m.To, m.Own} }

func (m *message) same(other *message) bool {
	return m.ID == other.ID && m.Condition == other.Condition && m.receiver() == other.receiver()
}

// critical reports a warning, or a message whose trigger is the user's own condition.
func (m *message) critical() bool { return m.Warning || m.Reason == "" }

// postpone plans the next try of a message that has failed, and reports whether there is one.
func (m *message) postpone(now time.Time) bool {
	if m.FailingSince.IsZero() {
		m.FailingSince = now.UTC().Truncate(time.Second)
	}
	failing := now.Sub(m.FailingSince)
	m.retryAt = now.Add(min(max(failing/4, minRetry), maxRetry))
	return failing < giveUpAfter
}

func (m *message) holdsUpOthers(now time.Time) bool {
	return m.FailingSince.IsZero() || now.Sub(m.FailingSince) < keepOrderFor
}

func decode(annotation string) (queue []*message) {
	if annotation == "" || json.Unmarshal([]byte(annotation), &queue) != nil {
		return nil
	}
	return slices.DeleteFunc(queue, func(m *message) bool { return m == nil })
}

func encode(queue []*message) string {
	if len(queue) == 0 {
		return ""
	}
	data, _ := json.Marshal(queue) // all of it has come from JSON, or from the clock
	return string(data)
}

// trim drops the oldest messages of a queue that is too long, the critical ones last.
func trim(queue []*message) (kept, dropped []*message) {
	for _, critical := range []bool{false, true} {
		excess := len(queue) - maxWaiting
		queue = slices.DeleteFunc(queue, func(m *message) bool {
			if excess <= 0 || m.critical() != critical {
				return false
			}
			excess, dropped = excess-1, append(dropped, m)
			return true
		})
	}
	return queue, dropped
}

package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/argoproj/notifications-engine/pkg/services"
)

// annotationOutbox holds, as JSON, the messages that wait behind another to the same destination.
const annotationOutbox = "flotilla.dev/notifications"

const (
	maxWaiting = 100
	// maxSending is for one service on one replica. The engine cannot cancel a send, so those given up on still count.
	maxSending = 64
	patience   = time.Minute
)

// A message is one notification to one destination. It names its templates through its trigger, since users can edit the outbox.
type message struct {
	// ID is random, and the same for the messages of one Event.
	ID        uint32               `json:"id"`
	Trigger   string               `json:"trigger"`
	Condition int                  `json:"condition,omitempty"`
	To        services.Destination `json:"to"`
	Reason    string               `json:"reason,omitempty"`
	Warning   bool                 `json:"warning,omitempty"`
	Step      *int                 `json:"step,omitempty"`

	// subject is the Rollout as it was at the time. After a handover the present one stands in.
	subject map[string]any
}

func (m *message) same(other *message) bool {
	return m.ID == other.ID && m.Condition == other.Condition && m.To == other.To
}

type outcome struct {
	*message
	err  error
	took time.Duration
}

// A desk is what a replica knows of one Rollout's notifications beyond its annotations.
type desk struct {
	// occasions have yet to be looked at.
	occasions []occasion
	// waiting are the outbox's messages, with their subjects.
	waiting []*message

	mu       sync.Mutex
	sending  map[services.Destination]bool
	outcomes []outcome
}

// load returns the messages that wait, oldest first.
func (d *desk) load(annotation string) (queue []*message) {
	if annotation == "" || json.Unmarshal([]byte(annotation), &queue) != nil {
		return nil
	}
	queue = slices.DeleteFunc(queue, func(m *message) bool { return m == nil })
	for i, stored := range queue {
		if j := slices.IndexFunc(d.waiting, stored.same); j >= 0 {
			queue[i] = d.waiting[j]
		}
	}
	return queue
}

func encode(queue []*message) string {
	if len(queue) == 0 {
		return ""
	}
	data, _ := json.Marshal(queue) // strings and numbers always encode
	return string(data)
}

// next splits off the first message for each destination that is free, and takes a turn of its service for it.
func (d *desk) next(c *config, queue []*message) (ready, rest []*message, crowded bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	seen := map[services.Destination]bool{}
	for _, m := range queue {
		switch {
		case seen[m.To] || d.sending[m.To]:
			rest = append(rest, m)
		case c.takeTurn(m):
			ready = append(ready, m)
		default:
			rest, crowded = append(rest, m), true
		}
		seen[m.To] = true
	}
	return ready, rest, crowded
}

// takeTurn always succeeds for a service that does not exist, as its messages fail at once.
func (c *config) takeTurn(m *message) bool {
	select {
	case c.turns[m.To.Service] <- struct{}{}:
		return true
	default:
		return c.turns[m.To.Service] == nil
	}
}

func (c *config) endTurn(m *message) {
	if turns := c.turns[m.To.Service]; turns != nil {
		<-turns
	}
}

// send delivers a message in the background, and calls done when its destination is free for the next.
func (d *desk) send(c *config, m *message, done func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sending[m.To] = true
	start := time.Now()
	var once sync.Once
	finish := func(err error) {
		once.Do(func() {
			d.mu.Lock()
			delete(d.sending, m.To)
			d.outcomes = append(d.outcomes, outcome{m, err, time.Since(start)})
			d.mu.Unlock()
			done()
		})
	}
	go func() {
		defer time.AfterFunc(patience, func() { finish(fmt.Errorf("no answer within %s", patience)) }).Stop()
		err := c.safely(func() error {
			conditions := c.api.GetConfig().Triggers[m.Trigger]
			if m.Condition < 0 || m.Condition >= len(conditions) {
				return errors.New("the trigger is no longer configured")
			}
			return c.api.Send(atStep(m.subject, m.Step), conditions[m.Condition].Send, m.To)
		})
		c.endTurn(m)
		finish(err)
	}()
}

// collect returns the sends that have ended since its last call.
func (d *desk) collect() (outcomes []outcome) {
	d.mu.Lock()
	defer d.mu.Unlock()
	outcomes, d.outcomes = d.outcomes, nil
	return outcomes
}

func (d *desk) idle() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.occasions)+len(d.waiting)+len(d.sending)+len(d.outcomes) == 0
}

package notify

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/flotilla-dev/flotilla/internal/alarm"
)

const (
	// maxSending is for one service on one replica. The engine cannot cancel a send, so those given up on still count.
	maxSending = 64
	patience   = time.Minute
)

type outcome struct {
	*message
	err  error
	took time.Duration
	// retry says that the message is to be tried again.
	retry bool
}

// A desk is what a replica knows of one Rollout's notifications beyond its annotations.
type desk struct {
	// occasions have yet to be looked at.
	occasions []occasion
	// waiting are the outbox's messages, with their subjects.
	waiting []*message
	sending map[receiver]bool
	// ended are the sends of which the outbox does not know yet.
	ended []outcome

	mu       sync.Mutex
	outcomes []outcome
}

// load returns the messages that are still to be delivered, oldest first.
func (d *desk) load(annotation string) []*message {
	queue := decode(annotation)
	for i, stored := range queue {
		if j := slices.IndexFunc(d.waiting, stored.same); j >= 0 {
			queue[i] = d.waiting[j]
		}
	}
	for _, ended := range d.ended {
		if !ended.retry {
			queue = slices.DeleteFunc(queue, ended.same)
		}
	}
	return queue
}

// next picks the first message that is due for each receiver that is free, and takes a turn of its service for it.
// It also returns when to look again.
func (d *desk) next(c configs, queue []*message, now time.Time) (ready []*message, again time.Duration) {
	busy := map[receiver]bool{}
	for _, m := range queue {
		to, through := m.receiver(), c.of(m)
		switch {
		case busy[to] || d.sending[to] || through == nil:
		case !alarm.Reached(&again, m.retryAt, now):
			busy[to] = m.holdsUpOthers(now)
		case through.takeTurn(m):
			ready, busy[to] = append(ready, m), true
		default:
			busy[to] = true
			alarm.Reached(&again, now.Add(time.Second), now) // nothing would tell of a free turn
		}
	}
	return ready, again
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

// send delivers a message in the background, and calls done when there is an outcome to collect.
func (d *desk) send(c *config, m *message, done func()) {
	d.sending[m.receiver()] = true
	start := time.Now()
	finish := func(err error, retry bool) {
		d.mu.Lock()
		d.outcomes = append(d.outcomes, outcome{m, err, time.Since(start), retry})
		d.mu.Unlock()
		done()
	}
	go func() {
		timeout := time.AfterFunc(patience, func() { finish(fmt.Errorf("no answer within %s", patience), true) })
		var retry bool
		err := c.safely(func() error {
			conditions := c.api.GetConfig().Triggers[m.Trigger]
			if m.Condition < 0 || m.Condition >= len(conditions) {
				return errors.New("the trigger is no longer configured")
			}
			err := c.api.Send(atStep(m.subject, m.Step), conditions[m.Condition].Send, m.To)
			_, retry = errors.AsType[undelivered](err)
			return err
		})
		c.endTurn(m)
		// A late success counts too, or a slow receiver would get the message again and again.
		if timeout.Stop() || err == nil {
			finish(err, retry)
		}
	}()
}

// collect returns the sends that have ended since its last call, and frees their receivers.
func (d *desk) collect() (outcomes []outcome) {
	d.mu.Lock()
	defer d.mu.Unlock()
	outcomes, d.outcomes = d.outcomes, nil
	for _, ended := range outcomes {
		delete(d.sending, ended.receiver())
	}
	return outcomes
}

func (d *desk) idle() bool { return len(d.occasions)+len(d.waiting)+len(d.sending)+len(d.ended) == 0 }

package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	// ReasonFailed is that of every Event about notifications.
	ReasonFailed = "NotificationFailed"
	// MaxSending is for one service on one replica. A send cannot be cancelled, so those that have timed out still count.
	MaxSending  = 64
	sendTimeout = time.Minute
)

// Observed is the state of one object's notifications.
type Observed struct {
	Configs Configs
	// ConfigMap is where the fleet's config belongs.
	ConfigMap types.NamespacedName
	Outbox    Outbox
	Notified  Notified
	Running   sets.Set[Try]
	Finished  map[Try]Outcome
}

// Load fills in what an object's annotations hold. last is the Outbox that this replica stored last, if any.
func (o *Observed) Load(annotations map[string]string, last Outbox) {
	o.Outbox, o.Notified = decodeOutbox(annotations[AnnotationOutbox], last), decodeNotified(annotations[annotationNotified])
}

// A Try is one attempt to send a message.
type Try struct {
	message messageKey
	Started time.Time
}

// Send starts a Try in the background.
type Send struct {
	Try     Try
	Message Message
	Through Settings
}

func (s Send) String() string { return "send " + s.Message.Trigger + " to " + s.Message.To.Service }

// An Outcome is how a try has ended, or that its message was dropped.
type Outcome struct {
	Message
	Err  error
	Took time.Duration
	// Retry says that the message is to be tried again.
	Retry bool
	// Reported marks a message's first failure and its last.
	Reported bool
}

// Status is what is to be stored, before anything is sent.
type Status struct {
	Outbox   Outbox
	Notified Notified
	// Outcomes are those that Outbox is the first to reflect. Running are the tries that it does not reflect in full.
	Outcomes []Outcome
	Running  sets.Set[Try]
}

// Annotations returns the stored form, in which an empty value stands for none.
func (s *Status) Annotations() map[string]string {
	return map[string]string{AnnotationOutbox: s.Outbox.encode(), annotationNotified: s.Notified.encode()}
}

// Deliver takes the tries that have ended into account, adds new messages to the outbox, and sends those that are due.
func Deliver(o Observed, fresh []Message, now time.Time) plan.Plan[Status] {
	d := delivery{now: now}
	d.Status = &Status{Outbox: slices.Clone(o.Outbox), Notified: o.Notified, Running: o.Running}
	for _, try := range slices.SortedFunc(maps.Keys(o.Finished), earlier) {
		d.end(try, o.Finished[try])
	}
	busy := map[receiver]bool{}
	for _, try := range slices.SortedFunc(maps.Keys(o.Running), earlier) {
		if d.Reached(try.Started.Add(sendTimeout), now) {
			d.end(try, Outcome{Err: fmt.Errorf("no answer within %s", sendTimeout), Took: sendTimeout, Retry: true})
		} else {
			busy[try.message.receiver] = true
		}
	}
	for _, m := range fresh {
		// A write that seemed to fail may have stored it.
		if d.Status.Outbox.index(m.key()) < 0 {
			d.Status.Outbox = append(d.Status.Outbox, m)
		}
	}
	d.send(o.Configs, busy)
	var dropped Outbox
	d.Status.Outbox, dropped = d.Status.Outbox.trim()
	for _, m := range dropped {
		d.report(Outcome{Message: m, Err: fmt.Errorf("more than %d are waiting", MaxWaiting), Reported: true})
	}
	return d.Plan
}

func earlier(a, b Try) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.message.Service, b.message.Service), cmp.Compare(a.message.Recipient, b.message.Recipient))
}

type delivery struct {
	plan.Plan[Status]
	now time.Time
}

// end counts a try's failure once, although it may time out first and fail later. A late success counts too, or a slow
// receiver would get the message again and again.
func (d *delivery) end(try Try, outcome Outcome) {
	outbox := d.Status.Outbox
	i := outbox.index(try.message)
	if outcome.Err != nil && outcome.Took >= sendTimeout && (i < 0 || outbox[i].retryAt.After(try.Started)) {
		return
	}
	if i >= 0 { // otherwise it has been delivered, or reported as dropped
		first := outbox[i].FailingSince.IsZero()
		outcome.Message, outcome.Retry = outbox[i], outcome.Retry && outbox[i].postpone(d.now)
		if outcome.Reported = outcome.Err != nil && (first || !outcome.Retry); !outcome.Retry {
			d.Status.Outbox = slices.Delete(outbox, i, i+1)
		}
	}
	d.report(outcome)
}

// report keeps the cause out of the Event: it can quote the operator's configuration, which the object's team may not read.
func (d *delivery) report(outcome Outcome) {
	if d.Status.Outcomes = append(d.Status.Outcomes, outcome); !outcome.Reported {
		return
	}
	next := "it is given up"
	if outcome.Retry {
		next = "it will be tried again"
	}
	d.Record(plan.Event{Warning: true, Reason: ReasonFailed, Message: fmt.Sprintf(
		"%s was not sent to %s; %s, and the fleet's log has the cause", outcome.Trigger, outcome.To.Service, next)})
}

// send starts the first message that is due for each receiver that is free.
func (d *delivery) send(configs Configs, busy map[receiver]bool) {
	started := map[receiver]int{} // by service
	for _, m := range d.Status.Outbox {
		to, service, through := m.key().receiver, receiver{Destination{Service: m.To.Service}, m.Own}, configs.of(m)
		switch {
		case through == nil:
			d.WaitFor("NotConfigured", "a valid configuration of notifications")
		case busy[to]:
		case !d.Reached(m.retryAt, d.now):
			busy[to] = m.holdsUpOthers(d.now)
		case through.Services[m.To.Service]+started[service] >= MaxSending:
			busy[to] = true
			d.WaitFor("ServiceBusy", "other notifications to the service "+m.To.Service+" to end")
			d.Within(time.Second) // nothing would tell of that
		default:
			busy[to] = true
			started[service]++
			d.After(Send{Try{m.key(), d.now}, m, through.Settings}, m.reason())
			d.Within(sendTimeout)
		}
		d.WaitFor("Undelivered", "the service "+m.To.Service+" to take a notification")
	}
}

func (m Message) reason() string {
	switch {
	case !m.FailingSince.IsZero():
		return "an earlier try has failed"
	case m.Reason == "":
		return "the trigger's condition has become true"
	}
	return "the Event " + m.Reason + " has a subscription"
}

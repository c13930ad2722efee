package decide

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/notifications-engine/pkg/triggers"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// NotificationsObserved is a Rollout as its reconcile has left it, with the state of its notifications.
type NotificationsObserved struct {
	notify.Observed
	Rollout *v1alpha1.Rollout
	// Told has the Events whose messages have yet to be stored.
	Told []Occasion
	// Experiment was the current one when the reconcile began.
	Experiment string
	// Random is the first of the ids of new messages.
	Random uint32

	// The children are needed only if there is a config or a message.
	ReplicaSets []*appsv1.ReplicaSet
	Runs        []*v1alpha1.AnalysisRun
	Experiments []*v1alpha1.Experiment
}

// An Occasion is an Event that may be notified. One with a key is seen again and again, and is notified once.
type Occasion struct {
	plan.Event
	ID  uint32
	key string
}

// Updated reports that a revision has just begun, which is when a team is told of subscriptions that lead nowhere.
func (o NotificationsObserved) Updated() bool {
	return slices.ContainsFunc(o.Told, func(told Occasion) bool { return told.Reason == v1alpha1.ReasonRolloutUpdated })
}

// Notifications decides which messages a reconcile gives rise to, and which to send now.
func Notifications(o NotificationsObserved, now time.Time) plan.Plan[notify.Status] {
	o.Outbox, o.Notified = slices.Clone(o.Outbox), maps.Clone(o.Notified)
	for i, m := range o.Outbox {
		if m.Subject == nil {
			o.Outbox[i].Subject = subjectAtStep(o.subject(m.About), m.Step)
		}
	}
	var fresh []notify.Message
	for _, c := range o.Configs {
		if destinations := o.Configs.Destinations(c, o.Rollout); len(destinations) > 0 {
			e := triggerEvaluation{observed: &o, config: c, now: now, subject: sync.OnceValue(func() notify.Subject { return o.subject(nil) })}
			fresh = append(fresh, e.run(destinations)...)
		}
	}
	p := notify.Deliver(o.Observed, fresh, now)
	if o.Updated() {
		for _, cause := range o.Unserved(o.Rollout) {
			p.Record(plan.Event{Warning: true, Reason: notify.ReasonFailed, Message: "Notifications are not sent: " + cause})
		}
	}
	return p
}

var triggerWord = regexp.MustCompile(`[A-Z]`)

// triggerOf turns RolloutPaused into on-rollout-paused.
func triggerOf(reason string) string {
	return "on" + strings.ToLower(triggerWord.ReplaceAllString(reason, "-$0"))
}

// triggerFiltersEvents reports a trigger whose `when` does no more. In any other, a `when` that becomes true is itself the news.
func triggerFiltersEvents(trigger string) bool {
	return slices.ContainsFunc([]string{
		v1alpha1.ReasonRolloutUpdated, v1alpha1.ReasonRolloutStepCompleted, v1alpha1.ReasonRolloutPaused, v1alpha1.ReasonRolloutResumed,
		v1alpha1.ReasonRolloutAborted, v1alpha1.ReasonRolloutCompleted, v1alpha1.ReasonScalingReplicaSet,
		"AnalysisRunRunning", "AnalysisRunSuccessful", "AnalysisRunInconclusive", "AnalysisRunError", "AnalysisRunFailed",
	}, func(reason string) bool { return triggerOf(reason) == trigger })
}

// A triggerEvaluation finds the new messages under one config, and notes their conditions as notified.
type triggerEvaluation struct {
	observed *NotificationsObserved
	config   notify.Config
	now      time.Time
	// subject is made only when a trigger needs it.
	subject func() notify.Subject
}

func (e triggerEvaluation) run(destinations notify.Destinations) (messages []notify.Message) {
	for _, occasion := range e.observed.occasions(e.now) {
		trigger := triggerOf(occasion.Reason)
		messages = append(messages, e.evaluate(trigger, destinations[trigger], &occasion)...)
	}
	for _, trigger := range slices.Sorted(maps.Keys(destinations)) {
		if !triggerFiltersEvents(trigger) {
			messages = append(messages, e.evaluate(trigger, destinations[trigger], nil)...)
		}
	}
	return messages
}

// evaluate looks at the conditions of a trigger that wait for an occasion or, given none, at the others.
func (e triggerEvaluation) evaluate(trigger string, destinations []notify.Destination, on *Occasion) (messages []notify.Message) {
	conditions := e.config.Conditions(trigger)
	applies := func(c triggers.Condition) bool { return (c.When == "" || triggerFiltersEvents(trigger)) == (on != nil) }
	if len(destinations) == 0 || !slices.ContainsFunc(conditions, applies) {
		return nil
	}
	for i, result := range e.config.Evaluate(trigger, e.subject()) {
		if !applies(conditions[i]) {
			continue
		}
		if result.Triggered = result.Triggered || conditions[i].When == ""; on != nil {
			result.OncePer = cmp.Or(result.OncePer, on.key)
		}
		for _, to := range destinations {
			news := result.Triggered
			if on == nil || result.OncePer != "" {
				news = e.observed.Notified.Note(e.config, notify.Notice{ConditionResult: result, Trigger: trigger, To: to}, e.now)
			}
			if news {
				messages = append(messages, e.complete(notify.Message{Trigger: trigger, Condition: i, To: to}, on))
			}
		}
	}
	return messages
}

func (e triggerEvaluation) complete(m notify.Message, on *Occasion) notify.Message {
	e.observed.Random++
	if m.ID, m.Own, m.About = e.observed.Random, e.config.Own, notifiedReleaseOf(e.observed.Rollout).encode(); on != nil {
		m.ID, m.Reason, m.Warning = cmp.Or(on.ID, m.ID), on.Reason, on.Warning
		// Templates count on the index of the step that has ended, and the status has moved on.
		if number := 0; on.Reason == v1alpha1.ReasonRolloutStepCompleted {
			if _, err := fmt.Sscanf(on.Message, "Rollout step %d/", &number); err == nil {
				m.Step = new(number - 1)
			}
		}
	}
	m.Subject = subjectAtStep(e.subject(), m.Step)
	return m
}

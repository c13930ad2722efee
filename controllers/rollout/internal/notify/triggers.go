package notify

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/argoproj/notifications-engine/pkg/controller"
	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/argoproj/notifications-engine/pkg/triggers"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// An occasion is an Event that may be notified. One with a key is seen again and again, and is notified once.
type occasion struct {
	events.Event
	key string
	id  uint32
}

var wordStart = regexp.MustCompile(`[A-Z]`)

// triggerOf turns RolloutPaused into on-rollout-paused.
func triggerOf(reason string) string {
	return "on" + strings.ToLower(wordStart.ReplaceAllString(reason, "-$0"))
}

// ofEvent reports a trigger whose `when` only filters Events. In any other, a `when` that becomes true is itself the news.
func ofEvent(trigger string) bool {
	return slices.ContainsFunc([]string{
		v1alpha1.ReasonRolloutUpdated, v1alpha1.ReasonRolloutStepCompleted, v1alpha1.ReasonRolloutPaused, v1alpha1.ReasonRolloutResumed,
		v1alpha1.ReasonRolloutAborted, v1alpha1.ReasonRolloutCompleted, v1alpha1.ReasonScalingReplicaSet,
		"AnalysisRunRunning", "AnalysisRunSuccessful", "AnalysisRunInconclusive", "AnalysisRunError", "AnalysisRunFailed",
	}, func(reason string) bool { return triggerOf(reason) == trigger })
}

// A round finds the messages that one reconcile gives rise to. It does no I/O.
type round struct {
	*config
	// subject is what conditions and templates see.
	subject func() map[string]any
	// notified is Argo Rollouts' record of the conditions that have been notified.
	notified controller.NotificationsState
	messages []*message
}

func (r *round) run(destinations services.Destinations, occasions []occasion) {
	for _, occasion := range occasions {
		trigger := triggerOf(occasion.Reason)
		r.evaluate(trigger, destinations[trigger], &occasion)
	}
	for _, trigger := range slices.Sorted(maps.Keys(destinations)) {
		if !ofEvent(trigger) {
			r.evaluate(trigger, destinations[trigger], nil)
		}
	}
}

// evaluate looks at the conditions of a trigger that wait for an occasion or, given none, at the others.
func (r *round) evaluate(trigger string, destinations []services.Destination, on *occasion) {
	conditions := r.api.GetConfig().Triggers[trigger]
	applies := func(c triggers.Condition) bool { return (c.When == "" || ofEvent(trigger)) == (on != nil) }
	if len(destinations) == 0 || !slices.ContainsFunc(conditions, applies) {
		return
	}
	results, _ := r.api.RunTrigger(trigger, r.subject()) // it fails only for a trigger that does not exist
	for i, result := range results {
		if !applies(conditions[i]) {
			continue
		}
		holds := result.Triggered || conditions[i].When == ""
		if on != nil && on.key != "" {
			result.OncePer = cmp.Or(result.OncePer, on.key)
		}
		for _, to := range destinations {
			news := true
			if on == nil || result.OncePer != "" {
				news = r.notified.SetAlreadyNotified(r.own, r.api.GetConfig().Namespace, trigger, result, to, holds)
			}
			if holds && news {
				r.add(&message{Trigger: trigger, Condition: i, To: to, Own: r.own, subject: r.subject()}, on)
			}
		}
	}
}

func (r *round) add(m *message, on *occasion) {
	if m.ID = rand.Uint32(); on != nil {
		m.ID, m.Reason, m.Warning = cmp.Or(on.id, m.ID), on.Reason, on.Warning
		// Templates count on the index of the step that has ended, and the status has moved on.
		if number := 0; on.Reason == v1alpha1.ReasonRolloutStepCompleted {
			if _, err := fmt.Sscanf(on.Message, "Rollout step %d/", &number); err == nil {
				m.Step = new(number - 1)
			}
		}
	}
	r.messages = append(r.messages, m)
}

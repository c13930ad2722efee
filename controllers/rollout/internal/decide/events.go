package decide

import (
	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// Condense saves writes by putting scaling into the message of the Event just before it, if that tells of other scaling
// or of the step whose end has led to it.
func Condense(told []events.Event) (condensed []events.Event) {
	var last string
	for _, event := range told {
		if event.Reason == v1alpha1.ReasonScalingReplicaSet && (last == event.Reason || last == v1alpha1.ReasonRolloutStepCompleted) {
			condensed[len(condensed)-1].Message += "; " + event.Message
		} else {
			condensed = append(condensed, event)
		}
		last = event.Reason
	}
	return condensed
}

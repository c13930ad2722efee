package plan

import "iter"

// Actions are in the order in which each stage performs them, and in which their Events are recorded.
type Actions []Action

// An Action is one change, with its reason.
type Action struct {
	// Change is nil for an action that only records an Event about the new status.
	Change Change
	// Reason completes the sentence "this is done because". It is logged, so it holds no Secret.
	Reason string
	// Event is recorded once the change has been made. The zero value records nothing.
	Event Event
	// WarnAs is the reason of a warning that reports a failure, where the user would otherwise see the root stand still.
	WarnAs string

	// BeforeStatus marks a change that the new status reports as made.
	BeforeStatus bool
	// Concurrent lets the action run at the same time as its neighbours that are marked so too.
	Concurrent bool
	OnFailure  OnFailure
	// Always has an action that follows the status performed even if one before the status has failed.
	Always bool
}

// OnFailure says what follows when an action fails.
type OnFailure int

const (
	// Stop ends the plan if the action precedes the status. Those that follow the status never hold up each other.
	Stop OnFailure = iota
	// Proceed carries out the rest of the plan, and reports the failure at its end.
	Proceed
	// Redecide has the root observed and decided anew, with the failure among the [Outcomes]. A conflict ends the plan instead.
	Redecide
)

// ReasonQuarantined is the reason of the Event, and the type of any condition, that reports a quarantine.
const ReasonQuarantined = "Quarantined"

// An Event is a Kubernetes Event about the root. Nothing merges repeats, so record a change, and not a state.
type Event struct {
	Warning bool
	Reason  string
	Message string
}

// Add plans an action.
func (a *Actions) Add(action Action) { *a = append(*a, action) }

// Before plans a change that the new status reports as made.
func (a *Actions) Before(change Change, reason string) {
	a.Add(Action{Change: change, Reason: reason, BeforeStatus: true})
}

// After plans a change that follows from the new status.
func (a *Actions) After(change Change, reason string) { a.Add(Action{Change: change, Reason: reason}) }

// Record plans an Event about the new status.
func (a *Actions) Record(event Event) { a.Add(Action{Event: event}) }

// Outcomes are the changes that earlier plans of the same reconcile have tried, in order.
type Outcomes []Outcome

// An Outcome is a change that was made, or that failed with Err.
type Outcome struct {
	Change Change
	Err    error
}

// Tried yields the changes of type C among the outcomes, each with its error.
func Tried[C Change](outcomes Outcomes) iter.Seq2[C, error] {
	return func(yield func(C, error) bool) {
		for _, outcome := range outcomes {
			if change, ok := outcome.Change.(C); ok && !yield(change, outcome.Err) {
				return
			}
		}
	}
}

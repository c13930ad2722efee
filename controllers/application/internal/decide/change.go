package decide

import (
	"fmt"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// These are the changes that the controller's act.go performs, with [Write].
type (
	// Stored is part of the Update, and so has nothing left to perform. It is an action for the sake of the log.
	Stored string

	// Label puts the app-slot label on a live object.
	Label struct{ compare.Item }
	// Declare notes on a live object that the Application has it in its sources.
	Declare struct{ compare.Item }
	// DismissHook releases a hook, and with Stop deletes it first. It does neither if the Application has changed: an
	// operation may have begun, and the hook be its own.
	DismissHook struct {
		Task *Task
		Stop bool
	}

	// StartAttempt has the replica drop what it knows of the attempt before. The Update has begun the new one.
	StartAttempt struct{ Retry int64 }
	// Inspect gives the guards fresh evidence on an object that is about to be deleted.
	Inspect struct{ Task *Task }
	// CompareAfter has App, whose operation has ended, compared before it is stored.
	CompareAfter struct{ App *v1alpha1.Application }
	// EndOperation counts an operation that the Update has ended.
	EndOperation struct{ Phase v1alpha1.OperationPhase }

	// ConfirmUnchanged is a conflict unless a live read shows the Application as it was observed.
	ConfirmUnchanged struct{}
	// Report records an Event before the Update is stored, since the Application may be gone after that.
	Report plan.Event
)

func (c Stored) String() string         { return string(c) }
func (c Label) String() string          { return "label " + c.Key.String() }
func (c Inspect) String() string        { return "look for what needs " + c.Task.String() }
func (CompareAfter) String() string     { return "compare with the sources" }
func (c EndOperation) String() string   { return "end the operation as " + string(c.Phase) }
func (ConfirmUnchanged) String() string { return "confirm that the Application is unchanged" }
func (c Report) String() string         { return "record the Event " + c.Reason }

func (c Declare) String() string {
	return "annotate " + c.Key.String() + " with " + v1alpha1.AnnotationWantedBy
}

func (c DismissHook) String() string {
	if c.Stop {
		return "delete and release hook " + c.Task.String()
	}
	return "release hook " + c.Task.String()
}

func (c StartAttempt) String() string {
	if c.Retry > 0 {
		return fmt.Sprintf("start retry %d of the operation", c.Retry)
	}
	return "start the operation"
}

// Verb is what a Write does.
type Verb int

// The verbs.
const (
	// Apply writes Desired, and Prune deletes a surplus object. Their outcome is the task's result.
	Apply Verb = iota
	Prune
	// Delete removes Live, and Release takes the hook finalizer off it. They leave the result alone.
	Delete
	Release
)

// A Write is a change to one object of the destination.
type Write struct {
	Verb Verb
	Task *Task

	reason string
}

func (w Write) String() string {
	return [...]string{"apply ", "prune ", "delete ", "release hook "}[w.Verb] + w.Task.String()
}

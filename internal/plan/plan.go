// Package plan holds the values in which a controller's Decide says what is to happen. It does no I/O: package reconcile
// carries a plan out.
package plan

import "time"

// A Plan is all that is to happen to one root, whose status has type S.
//
// It is carried out in three stages. First come the actions that the new status reports as done. The status is stored next,
// unless the root has changed. The other actions follow from the status, so the cluster never gets ahead of the record.
type Plan[S any] struct {
	Actions
	// Status is nil to leave the stored one alone.
	Status *S
	// Waiting is empty for a root that is settled.
	Waiting Wait
	// Again is when to decide anew if nothing changes. Zero means never.
	Again time.Duration
	// Repeat has the root observed and decided anew at once. It is for actions whose outcome the decision needs, such as adoptions.
	Repeat bool
	// Err is a failure to back off for, once the plan has been carried out.
	Err error
}

// A Wait is what keeps a root from being settled. Each change is logged, so it holds no times, and no counts that tick.
type Wait struct {
	// Reason is one word in CamelCase, such as "PodsUnavailable".
	Reason  string
	Message string
}

// Within brings Again forward to wait, if that is positive.
func (p *Plan[S]) Within(wait time.Duration) {
	if wait > 0 && (p.Again == 0 || wait < p.Again) {
		p.Again = wait
	}
}

// Reached reports whether a time has come, and brings Again forward to it if it has not.
func (p *Plan[S]) Reached(at, now time.Time) bool {
	p.Within(at.Sub(now))
	return !at.After(now)
}

// WaitFor says what the root waits for, unless an earlier step of the decision has.
func (p *Plan[S]) WaitFor(reason, message string) {
	if p.Waiting == (Wait{}) {
		p.Waiting = Wait{reason, message}
	}
}

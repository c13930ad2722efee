// Package alarm keeps the time after which a reconcile is to run again: the soonest that anyone has asked for. Zero is never.
package alarm

import "time"

// Within brings again forward to wait, if that is positive.
func Within(again *time.Duration, wait time.Duration) {
	if wait > 0 && (*again == 0 || wait < *again) {
		*again = wait
	}
}

// Reached reports whether a time has come, and brings again forward to it if it has not.
func Reached(again *time.Duration, at, now time.Time) bool {
	Within(again, at.Sub(now))
	return !at.After(now)
}

// Package conditions dates the conditions that record both their last update and their last transition. Each API has a
// type of its own for them.
package conditions

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fields points into one condition, which is empty if it is new.
type Fields struct {
	Status                *corev1.ConditionStatus
	Reason, Message       *string
	Updated, Transitioned *metav1.Time
}

// Set reports whether the condition now says something else. If not, it keeps its times.
func (f Fields) Set(status corev1.ConditionStatus, reason, message string, now metav1.Time) (changed bool) {
	if *f.Status != status {
		*f.Transitioned = now
	} else if *f.Reason == reason && *f.Message == message {
		return false
	}
	*f.Status, *f.Reason, *f.Message, *f.Updated = status, reason, message, now
	return true
}

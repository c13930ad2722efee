package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Condition is what a condition is to say.
type Condition struct {
	Type            string
	Status          corev1.ConditionStatus
	Reason, Message string
}

// ConditionFields points into one condition, as each API has a type of its own for them.
type ConditionFields struct {
	Type                  *string
	Status                *corev1.ConditionStatus
	Reason, Message       *string
	Updated, Transitioned *metav1.Time
}

// SetCondition is meta.SetStatusCondition for the APIs whose conditions also date their last update. It reports whether
// the condition now says something else. If not, the condition keeps its times.
func SetCondition[C any](conditions *[]C, fields func(*C) ConditionFields, want Condition, now metav1.Time) (changed bool) {
	i := slices.IndexFunc(*conditions, func(c C) bool { return *fields(&c).Type == want.Type })
	if i < 0 {
		i, *conditions = len(*conditions), append(*conditions, *new(C))
	}
	f := fields(&(*conditions)[i])
	if *f.Status != want.Status {
		*f.Transitioned = now
	} else if *f.Reason == want.Reason && *f.Message == want.Message {
		return false
	}
	*f.Type, *f.Status, *f.Reason, *f.Message, *f.Updated = want.Type, want.Status, want.Reason, want.Message, now
	return true
}

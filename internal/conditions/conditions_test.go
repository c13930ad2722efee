package conditions

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTimesMoveOnlyWithWhatTheyDate(t *testing.T) {
	f := Fields{new(corev1.ConditionStatus), new(string), new(string), new(metav1.Time), new(metav1.Time)}
	for _, step := range []struct {
		now                   int64
		status                corev1.ConditionStatus
		reason, message       string
		updated, transitioned int64
	}{
		{1, corev1.ConditionTrue, "A", "a", 1, 1},
		{2, corev1.ConditionTrue, "A", "a", 1, 1},
		{3, corev1.ConditionTrue, "B", "a", 3, 1},
		{4, corev1.ConditionTrue, "B", "b", 4, 1},
		{5, corev1.ConditionFalse, "B", "b", 5, 5},
	} {
		changed := f.Set(step.status, step.reason, step.message, metav1.Unix(step.now, 0))
		if changed != (step.updated == step.now) || f.Updated.Unix() != step.updated || f.Transitioned.Unix() != step.transitioned {
			t.Errorf("%+v: changed %t, updated %d, transitioned %d", step, changed, f.Updated.Unix(), f.Transitioned.Unix())
		}
		if *f.Status != step.status || *f.Reason != step.reason || *f.Message != step.message {
			t.Errorf("%+v: it says %s, %s, %s", step, *f.Status, *f.Reason, *f.Message)
		}
	}
}

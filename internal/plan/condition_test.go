package plan

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTimesMoveOnlyWithWhatTheyDate(t *testing.T) {
	fields := func(c *appsv1.DeploymentCondition) ConditionFields {
		return ConditionFields{(*string)(&c.Type), &c.Status, &c.Reason, &c.Message, &c.LastUpdateTime, &c.LastTransitionTime}
	}
	conditions := []appsv1.DeploymentCondition{{Type: "Other"}}
	for _, step := range []struct {
		now                   int64
		want                  Condition
		updated, transitioned int64
	}{
		{1, Condition{"Ready", corev1.ConditionTrue, "A", "a"}, 1, 1},
		{2, Condition{"Ready", corev1.ConditionTrue, "A", "a"}, 1, 1},
		{3, Condition{"Ready", corev1.ConditionTrue, "B", "a"}, 3, 1},
		{4, Condition{"Ready", corev1.ConditionTrue, "B", "b"}, 4, 1},
		{5, Condition{"Ready", corev1.ConditionFalse, "B", "b"}, 5, 5},
	} {
		changed := SetCondition(&conditions, fields, step.want, metav1.Unix(step.now, 0))
		got := conditions[1]
		if len(conditions) != 2 || changed != (step.updated == step.now) || got.LastUpdateTime.Unix() != step.updated ||
			got.LastTransitionTime.Unix() != step.transitioned || (Condition{string(got.Type), got.Status, got.Reason, got.Message}) != step.want {
			t.Errorf("%+v: changed %t, and the conditions are %+v", step, changed, conditions)
		}
	}
}

package rollout

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// draw is the text of `get NAME`: a summary, then the tree.
func (h hierarchy) draw(now time.Time) string {
	ro := h.rollout
	var summary kube.Table
	add := func(name, value string) {
		if value != "" {
			summary.Add(name+":", value)
		}
	}
	add("Name", ro.Name)
	add("Namespace", ro.Namespace)
	add("Status", h.phase.String())
	add("Strategy", strategyOf(ro))
	add("Step", stepText(ro))
	add("Weight", weightText(ro))
	add("Replicas", fmt.Sprintf("%d desired, %d current, %d updated, %d ready, %d available",
		desired(ro), ro.Status.Replicas, ro.Status.UpdatedReplicas, ro.Status.ReadyReplicas, ro.Status.AvailableReplicas))
	rows := kube.Table{{"NAME", "KIND", "STATUS", "AGE", "INFO"}}
	return summary.Text(2) + "\n" + h.tree(now).rows(rows, "", "").Text(2)
}

func strategyOf(ro *v1alpha1.Rollout) string {
	if ro.Spec.Strategy.BlueGreen != nil {
		return "BlueGreen"
	}
	return "Canary"
}

func desired(ro *v1alpha1.Rollout) int32 { return ptr.Deref(ro.Spec.Replicas, 1) }

func stepText(ro *v1alpha1.Rollout) string {
	if index, steps := stepOf(ro); steps > 0 {
		return fmt.Sprintf("%d/%d", index, steps)
	}
	return ""
}

// weightText is the canary's share during an update: the router's where there is one, else the last setWeight.
func weightText(ro *v1alpha1.Rollout) string {
	index, steps := stepOf(ro)
	switch {
	case steps == 0 || !updating(ro):
		return ""
	case ro.Status.Canary.Weights != nil:
		return fmt.Sprint(ro.Status.Canary.Weights.Canary.Weight)
	case ro.Status.Abort:
		return "0"
	case index >= steps:
		return "100"
	}
	var weight int32
	for _, step := range ro.Spec.Strategy.Canary.Steps[:max(index+1, 0)] {
		weight = ptr.Deref(step.SetWeight, weight)
	}
	return fmt.Sprint(weight)
}

func age(obj metav1.Object, now time.Time) string {
	return duration.HumanDuration(max(now.Sub(obj.GetCreationTimestamp().Time), 0))
}

func orDash(text string) string { return cmp.Or(text, "-") }

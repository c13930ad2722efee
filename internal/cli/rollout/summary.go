package rollout

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// draw is the text of `get NAME`: a summary, then the tree.
func (f family) draw(now time.Time) string {
	ro := f.rollout
	var summary [][]string
	add := func(name, value string) {
		if value != "" {
			summary = append(summary, []string{name + ":", value})
		}
	}
	add("Name", ro.Name)
	add("Namespace", ro.Namespace)
	add("Status", f.phase.String())
	add("Strategy", strategyOf(ro))
	add("Step", stepText(ro))
	add("Weight", weightText(ro))
	add("Replicas", fmt.Sprintf("%d desired, %d current, %d updated, %d ready, %d available",
		desired(ro), ro.Status.Replicas, ro.Status.UpdatedReplicas, ro.Status.ReadyReplicas, ro.Status.AvailableReplicas))
	rows := [][]string{{"NAME", "KIND", "STATUS", "AGE", "INFO"}}
	return table(summary) + "\n" + table(f.tree(now).rows(rows, "", ""))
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

// table aligns columns. Control characters in objects' text never reach the terminal.
func table(rows [][]string) string {
	var aligned, out strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.FieldsFunc(cell, unicode.IsControl), " ")
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // a Builder takes everything
	}
	_ = w.Flush()
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}

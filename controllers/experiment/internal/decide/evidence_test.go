package decide

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func TestOnlyMeasuredTimeCountsTowardsTheDuration(t *testing.T) {
	for _, c := range []struct{ events, want string }{
		{"pass 20s pass 20s pass 20s", "Successful"},
		{"pass 1h", "Running"},
		{"pass 1h pass", "Running"},
		{"pass 1h pass 20s pass 17s", "Running"},
		{"pass 1h pass 20s pass 18s", "Successful"},
		{"1h pass 20s pass", "Inconclusive"},
		{"5m pass 20s pass 20s", "Running"},
		{"pass 30s down 10s up", "Running"},
		{"pass frozen down up pass", "Running"},
	} {
		w := newWorld(t, "templates: [A], analyses: [CHECK], duration: 1m", true)
		w.Specs["check"].Metrics[0].Interval = "20s"
		w.settle()
		for event := range strings.FieldsSeq("up " + c.events) {
			switch w.happen(event); event {
			case "frozen":
				w.happen("1h")
				continue
			case "pass":
				now, status := &metav1.Time{Time: w.now}, &w.Runs[0].Status
				if status.StartedAt == nil {
					*status = v1alpha1.AnalysisRunStatus{Phase: "Running", StartedAt: now, MetricResults: []v1alpha1.MetricResult{{Name: "m"}}}
				}
				// The run keeps two measurements.
				result := &status.MetricResults[0]
				result.Count, result.Successful = result.Count+1, result.Successful+1
				result.Measurements = append(result.Measurements[max(len(result.Measurements)-1, 0):], v1alpha1.Measurement{Phase: "Successful", FinishedAt: now})
			}
			w.settle()
		}
		if status := w.Experiment.Status; string(status.Phase) != c.want {
			t.Errorf("after %s: %s: %s", c.events, status.Phase, status.Message)
		}
	}
}

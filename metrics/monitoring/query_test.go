package monitoring

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/metrics"
)

func TestAQueryCannotNameWhatDoesNotExist(t *testing.T) {
	for want, build := range map[string]func(){
		"flotilla_slot_held is not defined":          func() { of("flotilla_slot_held") },
		"rollout_duration_seconds is not defined as": func() { of(metrics.RolloutDuration) },
		"flotilla_members is not defined as":         func() { quantile(.5, metrics.Members, "pod") },
		`no label "kinds"`:                           func() { of(metrics.Objects).sum("kinds") },
		`no label "status"`:                          func() { of(metrics.RolloutInfo, `status="Paused"`) },
		`no label "kind"`:                            func() { of(metrics.Objects).sum("pod").as("{{kind}}") },
		`no label "pod"`:                             func() { of(metrics.Objects).sum("kind").max("pod") },
		`no label "exported_namespace"`:              func() { of(metrics.QueueDepth).perObject() },
		`no label "by"`:                              func() { of(metrics.Leader).check(summaryLabel, "{{ $labels.by }} runs") },
		"differ in their labels":                     func() { of(metrics.Objects).op("/", of(metrics.Members)) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s", got)
				}
			}()
			build()
		})
	}
}

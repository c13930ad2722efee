package rollout

import (
	"strings"
	"testing"
)

func TestLagAndConflictsLoseAndRepeatNothing(t *testing.T) {
	a := newApp(t)
	a.ownFleet(2, "--controllers", "rollout", "--kubeconfig", bed.Lagging(t))
	a.template()
	a.deploy(`replicas: 2, strategy: {canary: {steps: [{pause: {}}, {pause: {}}, {setWeight: 50}, {analysis: ` + check + `}, {pause: {}}]}}`)
	a.setImage("2")

	// Each promotion is sent as soon as its pause shows, before the fleet's watch has brought that pause back.
	a.await("Paused at step 0")
	a.promote()
	a.await("Paused at step 1")
	a.promote()
	a.await("Progressing at step 3")
	a.judge("-2-3", "Successful")
	a.await("Paused at step 4")
	a.promote()
	a.await("Healthy")
	a.expect("runs", "-2-3", a.runs)
	a.expectSizes("v1=0 v2=2")
	if reasons := a.reasons(); strings.Count(reasons, "Paused") != 3 || strings.Count(reasons, "StepCompleted") != 5 || strings.Contains(reasons, "Aborted") {
		t.Errorf("Events: %s", reasons)
	}
}

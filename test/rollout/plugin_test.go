package rollout

import (
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
)

func TestArgosPluginSteersTheFleet(t *testing.T) {
	a := newApp(t)
	plugin := func(command string, code int, parts ...string) {
		t.Helper()
		argorollouts.Plugin(t, bed.Cluster, append(strings.Fields(command), "-n", a.ns)...).Expect(t, code, parts...)
	}
	plugin("version", 0)
	a.deploy(`replicas: 2, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}, {pause: {}}]}}`)
	plugin("status web", 0, "Healthy")
	plugin("set image web web=web:2", 0)
	a.await("Paused at step 1")
	plugin("get rollout web --no-color", 0, "Paused", "CanaryPauseStep", "1/3", "web:1 (stable)", "web:2 (canary)", "revision:2", "ready:1/1")
	plugin("list rollouts", 0, "web", "Canary", "Paused", "2/2")

	plugin("abort web", 0)
	a.await("Degraded")
	plugin("status web", 1, "RolloutAborted")
	a.expectSizes("v1=2 v2=0")
	plugin("retry rollout web", 0)
	a.await("Paused at step 1")
	plugin("promote web", 0)
	a.await("Paused at step 2")
	plugin("promote web", 0)
	plugin("status web", 0, "Healthy")
	a.expectSizes("v1=0 v2=2")

	plugin("pause web", 0)
	a.await("manually paused")
	plugin("undo web", 0)
	a.await("manually paused")
	plugin("promote web --full", 0)
	a.await("Healthy")
	a.expectSizes("v1=2 v2=0")

	// The plugin rounds the time down to a second, so pods made within that second are spared.
	before := a.podNames()
	plugin("restart web --in 1s", 0)
	a.await("Healthy")
	if now := a.podNames(); len(now) != 2 || slices.Contains(before, now[0]) || slices.Contains(before, now[1]) {
		t.Errorf("the pods were %v and are %v", before, now)
	}
	a.expectSizes("v1=2 v2=0")
}

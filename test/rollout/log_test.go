package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// logged returns the fleet's log lines about the Rollout, as "action: ACTION: REASON: OUTCOME" or "waiting: REASON: FOR".
// Image tags stand for hashes, and NS for the namespace.
func (a *app) logged() string {
	a.t.Helper()
	var lines strings.Builder
	for _, replica := range bed.Fleet.All() {
		for text := range strings.Lines(replica.Log()) {
			if !strings.Contains(text, `"`+a.key(a.name).String()+`"`) {
				continue
			}
			var line struct{ Action, Reason, For, Outcome string }
			columns := strings.Split(text, "\t")
			if !strings.HasSuffix(text, "\n") || json.Unmarshal([]byte(columns[len(columns)-1]), &line) != nil {
				continue
			}
			parts := []string{columns[len(columns)-2], line.Action, line.Reason, line.For, line.Outcome}
			fmt.Fprintln(&lines, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
		}
	}
	log := strings.ReplaceAll(lines.String(), a.ns, "NS")
	for tag, rs := range a.sets() {
		log = strings.ReplaceAll(log, rs.Labels[v1alpha1.LabelPodTemplateHash], "v"+tag)
	}
	return log
}

// expectLogged waits for the log to have these lines in this order, with any others between them.
func (a *app) expectLogged(lines ...string) {
	a.t.Helper()
	testbed.Eventually(a.t, "the log", func() error {
		log := a.logged()
		rest, found := log, false
		for _, line := range lines {
			if _, rest, found = strings.Cut(rest, line+"\n"); !found {
				return fmt.Errorf("%q is missing or out of order in\n%s", line, log)
			}
		}
		return nil
	})
}

func TestTheLogTellsOfACanaryAndThenFallsSilent(t *testing.T) {
	a := newApp(t)
	bed.Apply(t, a.ns, strings.Replace(ingress, "PARTS", a.fill(path), 1))
	a.deploy(`replicas: 2, strategy: {canary: {stableService: web-stable, canaryService: web-canary, scaleDownDelaySeconds: 1,
		trafficRouting: {nginx: {stableIngress: route}}, steps: [{setWeight: 50}, {pause: {}}]}}`, "web-stable", "web-canary")
	a.setImage("2")
	a.await("Paused")
	a.expectLogged(
		"action: create ReplicaSet web-v2: no ReplicaSet runs the template: done",
		"action: point Service web-canary at v2: it is to reach the new revision: done",
		"action: edit Ingress/NS/web-route-canary: the canary is to have weight 50 and the stable side 50: done",
		"waiting: CanaryPauseStep: a promotion or an abort")
	a.expectQuiet()

	a.promote()
	a.expect("the pods", "2 2", func() string {
		status := a.get().Status
		return fmt.Sprint(status.Replicas, " ", status.UpdatedReplicas)
	})
	a.await("Healthy")
	a.expectLogged(
		"action: scale ReplicaSet web-v2 from 1 to 2: the canary is to have weight 100: done",
		"action: point Service web-stable at v2: it is to reach the stable revision: done",
		"action: patch ReplicaSet web-v1: its scale-down delay begins: done",
		"no longer waiting")
	a.expectLogged("action: scale ReplicaSet web-v1 from 2 to 0: its revision is neither the current nor the stable one: done")
	a.expectQuiet()
}

package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// leaveSet makes a ReplicaSet as another controller would have, with a field that a webhook has added since.
func (a *app) leaveSet(tag, hash string, revision, replicas int) {
	labels := `{app: web, ` + v1alpha1.LabelPodTemplateHash + `: "` + hash + `"}`
	bed.Apply(a.t, a.ns, fmt.Sprintf(`
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-%[2]s
  labels: %[3]s
  annotations: {rollout.argoproj.io/revision: "%[4]d"}
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web, uid: %[6]s, controller: true}]
spec:
  replicas: %[5]d
  selector: {matchLabels: %[3]s}
  template: {metadata: {labels: %[3]s}, spec: {terminationGracePeriodSeconds: 0, enableServiceLinks: false, containers: [{name: web, image: "web:%[1]s"}]}}`,
		tag, hash, labels, revision, replicas, a.get().UID))
}

func TestTakeoverKeepsTheHashesOfOtherVersions(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// stable and canary label the templates with web:1 and web:2. observed is false if the spec has been edited since.
		stable, canary string
		observed       bool
	}{
		"1.8 settled":          {"867ff4dc4f", "", true},
		"1.8 settled, edited":  {"867ff4dc4f", "", false},
		"1.8 mid-step":         {"867ff4dc4f", "67d6bd8f6d", true},
		"unknown and settled":  {"older", "", true},
		"unknown and mid-step": {"older", "newer", true},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t)
			a.labels = `{` + v1alpha1.LabelInstanceID + `: another}`
			a.apply(`replicas: 2, strategy: {canary: {stableService: stable, steps: [{pause: {}}, {setWeight: 50}, {pause: {}}]}}`, "stable")
			bed.Kubectl(t, "patch", "service", "stable", "-n", a.ns, "-p", `{"spec":{"selector":{"`+v1alpha1.LabelPodTemplateHash+`":"`+c.stable+`"}}}`).OK(t)
			a.leaveSet("1", "twin", 1, 0)
			status, want := `currentPodHash: `+c.stable+`, currentStepIndex: 3`, "Healthy at step 3"
			if c.canary == "" {
				a.leaveSet("1", c.stable, 2, 2)
			} else {
				a.leaveSet("1", c.stable, 2, 1)
				a.leaveSet("2", c.canary, 3, 1)
				a.setImage("2")
				status, want = `currentPodHash: `+c.canary+`, currentStepIndex: 2, controllerPause: true,
					pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T00:00:00Z"}]`, "Paused at step 2"
			}
			a.command(fmt.Sprintf(`%s, stableRS: %s, currentStepHash: other, observedGeneration: "%d"`, status, c.stable, a.get().Generation))
			if !c.observed {
				a.patch("revisionHistoryLimit: 5")
			}
			a.expect("pods", "2", func() string { return fmt.Sprint(len(a.pods())) })
			pods, sizes, current := a.podNames(), a.sizes(), a.get().Status.CurrentPodHash

			bed.Patch(t, a.get(), `{metadata: {labels: null}}`)
			a.await(want)
			a.patch("revisionHistoryLimit: 6") // the match has to outlast the other controller's word for it
			a.await(want)
			a.expectJSON("v1 Service stable", `.spec.selector["`+v1alpha1.LabelPodTemplateHash+`"]`, c.stable)
			if !slices.Equal(a.podNames(), pods) || a.sizes() != sizes || a.get().Status.CurrentPodHash != current || strings.Contains(a.reasons(), "Updated") {
				t.Errorf("from %v and %s to %v and %s, with the Events %s", pods, sizes, a.podNames(), a.sizes(), a.reasons())
			}
		})
	}
}

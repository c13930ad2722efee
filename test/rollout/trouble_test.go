package rollout

import (
	"testing"
)

func TestAnInvalidRolloutScalesAndAborts(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"a missing template":   `strategy: {canary: {steps: [{analysis: {templates: [{templateName: none}]}}]}}`,
		"no strategy":          `strategy: {canary: null}`,
		"a refused template":   `template: {spec: {containers: [{name: Not_A_Name, image: "web:3"}]}}`,
		"a malformed quantity": `template: {spec: {containers: [{name: web, image: "web:3", resources: {limits: {cpu: lots}}}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t)
			a.deploy(`replicas: 2, strategy: {canary: {canaryService: canary, steps: [{setWeight: 50}, {pause: {}}]}}`, "canary")
			a.setImage("2")
			a.await("Paused")
			a.patch(change)
			a.await("Degraded at step 1", "InvalidSpec")
			a.patch("replicas: 4")
			a.expectSizes("v1=2 v2=2")
			a.cli("abort web", 0, "aborted")
			a.expectSizes("v1=4 v2=0")
			a.expectSelects("canary", "1")
		})
	}
}

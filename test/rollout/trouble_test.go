package rollout

import (
	"testing"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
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

func TestARolloutScalesAndAbortsWhileWhatItNamesCannotBeRead(t *testing.T) {
	a := newApp(t)
	bed.Apply(t, a.ns, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+a.ns+`}, rules: [
  {apiGroups: ["*"], resources: ["*"], verbs: [list, watch, create, update, patch, delete]},
  {apiGroups: [argoproj.io, coordination.k8s.io, apiextensions.k8s.io], resources: ["*"], verbs: [get]},
  {apiGroups: ["", apps], resources: [configmaps, secrets, namespaces, pods, services, replicasets], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: `+a.ns+`},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: `+a.ns+`}, subjects: [{kind: Group, name: `+a.ns+`}]}`)
	bed.NewFleet(t, testbed.FleetOptions{
		Replicas: 1, Groups: []string{a.ns}, Args: []string{"--controllers", "rollout", "--instance-id", a.ns, "--watch-namespaces", a.ns},
	})
	a.labels = `{` + v1alpha1.LabelInstanceID + `: ` + a.ns + `}`
	for name, change := range map[string]string{
		"router":   `strategy: {canary: {trafficRouting: {nginx: {stableIngress: forbidden}}}}`,
		"workload": `template: null, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: forbidden}`,
	} {
		a := a.named(name)
		a.deploy(`replicas: 2, strategy: {canary: {stableService: `+name+`, canaryService: `+name+`-canary, steps: [{setWeight: 50}, {pause: {}}]}}`, name, name+"-canary")
		a.setImage("2")
		a.await("Paused")
		a.patch(change + ", replicas: 4")
		a.promote()
		a.expectSizes("v1=2 v2=2")
		a.command("abort: true")
		a.expectSizes("v1=4 v2=0")
		a.expectSelects(name+"-canary", "1")
		if status := a.get().Status; status.Condition(v1alpha1.RolloutInvalidSpec) != nil || a.state() != "not yet observed" {
			t.Errorf("%s: a failed read counts as an answer: %s", name, a.state())
		}
	}
}

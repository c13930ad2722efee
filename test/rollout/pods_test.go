package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// roles reads as "web:1=stable web:2=canary", with a word for each pod.
func (a *app) roles() string {
	var roles []string
	for _, pod := range a.pods() {
		roles = append(roles, pod.Spec.Containers[0].Image+"="+pod.Labels["role"])
	}
	slices.Sort(roles)
	return strings.Join(roles, " ")
}

func TestEphemeralMetadataIsSwappedWithoutARestart(t *testing.T) {
	a := newApp(t)
	a.deploy(`strategy: {canary: {canaryMetadata: {labels: {role: canary}}, stableMetadata: {labels: {role: stable}},
		steps: [{setWeight: 50}, {pause: {}}]}}`)
	a.setImage("2")
	a.await("Paused")
	a.expect("roles", "web:1=stable web:2=canary", a.roles)
	before := a.podNames()
	a.promote()
	a.await("Healthy")
	a.expect("roles", "web:2=stable", a.roles)
	if pod := a.podNames()[0]; !slices.Contains(before, pod) {
		t.Errorf("%s has replaced the canary among %v", pod, before)
	}
}

func TestRestartRespectsADisruptionBudget(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 2, strategy: {canary: {maxUnavailable: 1}}`)
	before := a.podNames()
	bed.Apply(t, a.ns, `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}`)
	a.expect("healthy pods in the budget", "2", func() string {
		var budget policyv1.PodDisruptionBudget
		testbed.Must(t, bed.Client.Get(t.Context(), a.key("web"), &budget))
		return fmt.Sprint(budget.Status.CurrentHealthy)
	})
	a.cli("restart web", 0, "restarts at")
	a.expect("a refused eviction", "true", func() string {
		return fmt.Sprint(slices.ContainsFunc(a.requests(), func(r testbed.Request) bool { return r.Subresource == "eviction" && r.Code == 429 }))
	})
	if now := a.podNames(); !slices.Equal(now, before) {
		t.Errorf("the pods were %v and are %v", before, now)
	}

	testbed.Must(t, bed.Client.Delete(t.Context(), &policyv1.PodDisruptionBudget{ObjectMeta: a.meta("web")}))
	a.patch("revisionHistoryLimit: 3") // wakes it ahead of the next try
	a.await("Healthy")
	if now := a.podNames(); len(now) != 2 || slices.Contains(before, now[0]) || slices.Contains(before, now[1]) {
		t.Errorf("the pods were %v and are %v", before, now)
	}
	a.expectSizes("v1=2")
}

func TestWorkloadRefTakesOverFromADeployment(t *testing.T) {
	a := newApp(t)
	bed.Apply(t, a.ns, `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: `+podTemplate+`}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {replicas: 2, strategy: {canary: {}},
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web, scaleDown: onsuccess}}}`)
	a.await("Healthy")
	var deployment appsv1.Deployment
	testbed.Must(t, bed.Client.Get(t.Context(), a.key("web"), &deployment))
	if *deployment.Spec.Replicas != 0 {
		t.Errorf("the Deployment still has %d replicas", *deployment.Spec.Replicas)
	}
	a.cli("set-image web web=web:2", 0)
	a.cli("status web", 0)
	a.expectSizes("v1=0 v2=2")
	if spec := a.get().Spec; spec.Selector != nil || len(spec.Template.Spec.Containers) > 0 {
		t.Errorf("the workload's template was stored in the Rollout: %+v", spec)
	}
}

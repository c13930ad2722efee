package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// expectQuiet wakes the Rollout three times, and wants no request and no log line about it after the first.
func (a *app) expectQuiet() {
	a.t.Helper()
	reconciles := func() float64 {
		metrics, err := bed.Fleet.Metrics(a.t.Context())
		testbed.Must(a.t, err)
		return metrics.Sum("rollout_reconcile_count", "namespace", a.ns, "name", a.name)
	}
	wake := func() {
		before := reconciles()
		bed.Patch(a.t, a.get(), fmt.Sprintf(`{metadata: {labels: {wake: "%v"}}}`, before))
		a.expect("a reconcile", "true", func() string { return fmt.Sprint(reconciles() > before) })
	}
	wake()
	settled, logged := time.Now(), a.logged()
	wake()
	wake()
	if now := a.logged(); now != logged {
		a.t.Errorf("the fleet logged\n%s", strings.TrimPrefix(now, logged))
	}
	for _, r := range a.requests() {
		if r.Received.After(settled) {
			a.t.Errorf("the fleet sent %s %s", r.Verb, r.URI)
		}
	}
}

func TestSettledRolloutCostsNothing(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 0, revisionHistoryLimit: 40, strategy: {canary: {stableMetadata: {labels: {role: stable}}, stableService: stable}}`, "stable")
	for i := 2; i <= 40; i++ {
		a.setImage(fmt.Sprint(i))
		a.await("Healthy")
	}
	a.patch("replicas: 1")
	a.await("Healthy")
	a.expectSelects("stable", "40")
	a.expectQuiet()
	for _, r := range a.requests() {
		if r.Resource == "pods" {
			t.Errorf("the fleet sent %s %s", r.Verb, r.URI)
		}
	}
}

func TestUnrelatedObjectsAreNotRead(t *testing.T) {
	const each, size = 10, 200_000
	a := newApp(t)
	ballast := strings.Repeat("x", size)
	for i := range each {
		bed.Apply(t, a.ns, fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {name: other-%[1]d}, stringData: {key: %[2]s}}
---
{apiVersion: v1, kind: Service, metadata: {name: other-%[1]d}, spec: {clusterIP: None}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: other-%[1]d}, spec: {replicas: 0, selector: {matchLabels: {app: other}},
  template: {metadata: {labels: {app: other}}, spec: {containers: [{name: other, image: other, args: [%[2]s]}]}}}}`, i, ballast))
	}
	fleet := a.ownFleet(1, "--controllers", "rollout")
	a.deploy(`strategy: {canary: {stableService: stable}}`, "stable")
	a.expect("what is cached", "1 ReplicaSet, 1 Service", func() string {
		metrics, err := fleet.Metrics(t.Context())
		testbed.Must(t, err)
		if received := metrics.Sum("flotilla_api_received_bytes_total"); received == 0 || received > each*size/2 {
			t.Fatalf("the fleet has received %v bytes", received)
		}
		return fmt.Sprint(metrics.Sum("flotilla_objects", "kind", "ReplicaSet"), " ReplicaSet, ", metrics.Sum("flotilla_objects", "kind", "Service"), " Service")
	})
}

// What is left after each batch would be a leak. test/bench measures memory and latency at full size.
func TestBatchesOfRolloutsLeaveNothingBehind(t *testing.T) {
	const batches, size = 3, 10
	a := newApp(t)
	fleet := a.ownFleet(2, "--controllers", "rollout")
	expect := func(n int) {
		t.Helper()
		testbed.Eventually(t, fmt.Sprint(n, " Rollouts in the caches and the metrics"), func() error {
			metrics, err := fleet.Metrics(t.Context())
			testbed.Must(t, err)
			got := fmt.Sprint(metrics.Sum("flotilla_objects", "kind", "Rollout"), metrics.Sum("flotilla_objects", "kind", "ReplicaSet"),
				len(metrics.Select("rollout_info")), len(metrics.Select("rollout_reconcile_count")))
			if got != fmt.Sprint(n, 2*n, n, n) {
				return fmt.Errorf("the Rollouts, ReplicaSets and two series number %s", got)
			}
			return nil
		})
	}
	for batch := range batches {
		for i := range size {
			b := a.named(fmt.Sprintf("web%d-%d", batch, i))
			b.deploy(`replicas: 0, strategy: {canary: {}}`)
			b.setImage("2")
		}
		expect(size)
		testbed.Must(t, bed.Client.DeleteAllOf(t.Context(), &v1alpha1.Rollout{}, client.InNamespace(a.ns)))
		expect(0)
	}
}

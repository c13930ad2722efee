package rollout

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A Deployment adopts every ownerless ReplicaSet that it selects, and a backup brings them back without owners.
func TestARestoredRolloutTakesItsReplicaSetsBackFromADeployment(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"from Git", "from Git and invalid", "first"} {
		t.Run(how, func(t *testing.T) {
			a := newApp(t)
			deployment := func(tag string) {
				bed.Apply(t, a.ns, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: web, image: "web:`+tag+`"}]}}}}`)
			}
			deployment("0")
			bed.Apply(t, a.ns, `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {replicas: 2,
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}}}`)
			a.await("Healthy")
			deployment("1")
			a.expectSizes("v0=1 v1=1")
			a.command("promoteFull: true")
			a.await("Healthy")
			deployment("2")
			a.await("Paused at step 1")

			before, sets := a.get(), a.sets()
			testbed.Must(t, bed.Client.Delete(t.Context(), before))
			testbed.Eventually(t, "its ReplicaSets to go", func() error {
				if sizes := a.sizes(); sizes != "" {
					return errors.New(sizes)
				}
				return nil
			})
			restoreSet := func(tag, owner string) {
				saved := sets[tag]
				rs := &appsv1.ReplicaSet{ObjectMeta: a.meta(saved.Name), Spec: saved.Spec}
				rs.Labels, rs.Annotations = saved.Labels, saved.Annotations
				testbed.Must(t, bed.Client.Create(t.Context(), rs))
				a.expectOwner(tag, owner)
			}
			ro := &v1alpha1.Rollout{ObjectMeta: a.meta(a.name), Spec: before.Spec}
			if how == "first" {
				ro.Annotations = before.Annotations
				testbed.Must(t, bed.Client.Create(t.Context(), ro))
				a.await("Degraded", "missing")
				restoreSet("1", "Rollout")
				restoreSet("0", "Rollout")
			} else {
				for tag := range sets {
					restoreSet(tag, "Deployment")
				}
				if how == "from Git and invalid" {
					ro.Spec.WorkloadRef.Name = "none" // which leaves it without a selector
				}
				testbed.Must(t, bed.Client.Create(t.Context(), ro))
				a.expectOwner("1", "Rollout")
				a.patch("workloadRef: {name: web}")
			}
			a.await("Paused at step 1")
			a.expectSizes("v0=0 v1=1 v2=1")
			a.expectOwner("0", "Rollout")
			testbed.Equal(t, "the stable revision", a.get().Status.StableRS, before.Status.StableRS)
		})
	}
}

func (a *app) expectOwner(tag, kind string) {
	a.t.Helper()
	testbed.Eventually(a.t, "a "+kind+" to own v"+tag, func() error {
		if owners := a.sets()[tag].OwnerReferences; len(owners) != 1 || owners[0].Kind != kind {
			return fmt.Errorf("its owners are %v; sizes %s", owners, a.sizes())
		}
		return nil
	})
}

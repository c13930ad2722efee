package rollout

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestRolloutMadeAnewAdoptsOrphans(t *testing.T) {
	const spec = `replicas: 2, strategy: {canary: {}}`
	a := newApp(t)
	a.deploy(spec)
	before, first := a.sets()["1"], a.get()
	testbed.Must(t, bed.Client.Delete(t.Context(), first, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	testbed.Eventually(t, "the Rollout to go", bed.Absent(t, first))

	a.deploy(spec)
	a.expectSizes("v1=2")
	after := a.sets()["1"]
	testbed.Equal(t, "the ReplicaSet", after.UID, before.UID)
	if !metav1.IsControlledBy(&after, a.get()) || after.OwnerReferences[0].Kind != "Rollout" {
		t.Errorf("its owners are %v", after.OwnerReferences)
	}
}

// The orphan has never been in a fleet, so no cache connects it with the Rollout.
func TestRolloutMadeAnewWithAnotherImageTakesItsSteps(t *testing.T) {
	a := newApp(t)
	labels := `{app: web, ` + v1alpha1.LabelPodTemplateHash + `: earlier}`
	bed.Apply(t, a.ns, `{apiVersion: apps/v1, kind: ReplicaSet,
  metadata: {name: web-earlier, labels: `+labels+`, annotations: {rollout.argoproj.io/revision: "1"}},
  spec: {replicas: 2, selector: {matchLabels: `+labels+`},
    template: {metadata: {labels: `+labels+`}, spec: {containers: [{name: web, image: "web:0"}]}}}}`)
	a.apply(`replicas: 2, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}`)
	a.await("Paused at step 1")
	testbed.Equal(t, "the stable revision", a.get().Status.StableRS, "earlier")
}

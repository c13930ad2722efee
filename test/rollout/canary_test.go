package rollout

import (
	"fmt"
	"slices"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestCanaryStepsAndServices(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 4, strategy: {canary: {canaryService: canary, stableService: stable,
		steps: [{setWeight: 25}, {pause: {}}, {setWeight: 75}, {pause: {duration: 1s}}]}}`, "canary", "stable")
	a.setImage("2")
	a.await("Paused at step 1")
	a.expectSizes("v1=3 v2=1")
	a.expectSelects("stable", "1")
	a.expectSelects("canary", "2")

	a.promote()
	a.await("Healthy at step 4")
	a.expectSizes("v1=0 v2=4")
	a.expectSelects("stable", "2")
	metrics, err := bed.Fleet.Metrics(t.Context())
	testbed.Must(t, err)
	if n := metrics.Sum("rollout_info", "namespace", a.ns, "phase", "Completed", "strategy", "canary"); n != 1 {
		t.Errorf("%v replicas export the Rollout as completed, want 1", n)
	}
}

func TestAbortRetryAndEvents(t *testing.T) {
	a := newApp(t)
	a.deploy(`strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}`)
	a.setImage("2")
	a.await("Paused")
	a.command("abort: true")
	a.await("Degraded at step 0", "RolloutAborted")
	a.expectSizes("v1=1 v2=0")
	a.command("abort: false")
	a.await("Paused at step 1")
	a.promote()
	a.await("Healthy")
	a.expect("Events", "AddedToInformer Updated NewReplicaSetCreated NotCompleted ScalingReplicaSet Completed "+
		"Updated NewReplicaSetCreated NotCompleted ScalingReplicaSet StepCompleted Paused ScalingReplicaSet Aborted "+
		"ScalingReplicaSet StepCompleted Paused StepCompleted Completed", a.reasons)
}

func TestPromoteFullThenUndo(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 2, revisionHistoryLimit: 1, strategy: {canary: {steps: [{pause: {}}, {pause: {}}]}}`)
	for _, tag := range []string{"2", "3"} {
		a.setImage(tag)
		a.await("Paused at step 0")
		a.command("promoteFull: true")
		a.await("Healthy")
	}
	a.expectSizes("v2=0 v3=2")

	// Undo brings back the ReplicaSet's own template, with the API server's defaults in it.
	if result := bed.Flotilla(t, "rollout", "undo", "web", "-n", a.ns); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	a.await("Paused at step 0")
	a.command("promoteFull: true")
	a.await("Healthy")
	a.expectSizes("v2=2 v3=0")
	if got := a.sets()["2"].Annotations; got[v1alpha1.AnnotationRevision] != "4" || got[v1alpha1.AnnotationRevisionHistory] != "2" {
		t.Errorf("the reused ReplicaSet has %v", got)
	}
}

func TestProgressDeadline(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 2, strategy: {canary: {maxUnavailable: 0}}`)
	a.patch("progressDeadlineSeconds: 2")
	a.setImage("unready")
	a.await("Degraded", "ProgressDeadlineExceeded")
	a.expectSizes("v1=2 vunready=1")
	a.patch("progressDeadlineAbort: true")
	a.await("Degraded", "RolloutAborted", "timed out")
	a.expectSizes("v1=2 vunready=0")
}

func TestScalingUnderAUserPause(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 4, strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}]}}`)
	a.setImage("2")
	a.await("Paused at step 1")
	a.patch("paused: true")
	a.await("manually paused")

	scale := &autoscalingv1.Scale{ObjectMeta: a.meta("web"), Spec: autoscalingv1.ScaleSpec{Replicas: 8}}
	testbed.Must(t, bed.Client.SubResource("scale").Update(t.Context(), &v1alpha1.Rollout{ObjectMeta: a.meta("web")}, client.WithSubResourceBody(scale)))
	a.expectSizes("v1=6 v2=2")
	a.expect("the scale subresource", "8 app=web", func() string {
		testbed.Must(t, bed.Client.SubResource("scale").Get(t.Context(), a.get(), scale))
		return fmt.Sprint(scale.Status.Replicas, " ", scale.Status.Selector)
	})

	a.promote() // it waits for the pause to be lifted
	a.patch("paused: false")
	a.await("Healthy")
	a.expectSizes("v1=0 v2=8")
}

func TestInvalidSpecLeavesPodsAlone(t *testing.T) {
	a := newApp(t)
	const valid = `replicas: 2, strategy: {canary: {steps: [{setWeight: 50}], canaryService: null, trafficRouting: null}}, template: ` + podTemplate
	a.deploy(`replicas: 2, strategy: {canary: {steps: [{setWeight: 50}]}}`)
	pods := a.podNames()
	for field, change := range map[string]string{
		"spec.strategy.canary.steps[0].setWeight":               `strategy: {canary: {steps: [{setWeight: 101}]}}`,
		"spec.strategy.canary.steps[0].plugin":                  `strategy: {canary: {steps: [{plugin: {name: mine}}]}}`,
		"spec.strategy.canary.steps[0].analysis":                `strategy: {canary: {steps: [{analysis: {templates: [{templateName: none}]}}]}}`,
		"spec.strategy.canary.canaryService":                    `strategy: {canary: {canaryService: none}}`,
		"spec.strategy.canary.trafficRouting.smi":               `strategy: {canary: {trafficRouting: {smi: {}}}}`,
		"spec.template.spec.containers[0].name":                 `template: {spec: {containers: [{name: Not_A_Name, image: "web:2"}]}}`,
		"spec.template.spec.containers[0].resources.limits.cpu": `template: {spec: {containers: [{name: web, image: "web:2", resources: {limits: {cpu: lots}}}]}}`,
	} {
		a.patch(change)
		a.await("Degraded", "InvalidSpec", field)
		if sizes := a.sizes(); sizes != "v1=2" {
			t.Errorf("with a bad %s the sizes are %s", field, sizes)
		}
		a.patch(valid)
		a.await("Healthy")
	}
	if now := a.podNames(); !slices.Equal(now, pods) {
		t.Errorf("the pods were %v and are %v", pods, now)
	}
}

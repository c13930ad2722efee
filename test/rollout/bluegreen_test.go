package rollout

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestBlueGreenPreviewPromoteAndRollBack(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 3, strategy: {blueGreen: {activeService: active, previewService: preview, previewReplicaCount: 1,
		autoPromotionEnabled: false, scaleDownDelaySeconds: 3600}}`, "active", "preview")
	a.setImage("2")
	a.await("Paused: BlueGreenPause")
	a.expectSizes("v1=3 v2=1")
	a.expectSelects("active", "1")
	a.expectSelects("preview", "2")

	a.promote()
	a.await("Healthy")
	a.expectSizes("v1=3 v2=3")
	a.expectSelects("active", "2")

	a.setImage("1") // still within its delay, so there is no pause
	a.await("Healthy")
	a.expectSelects("active", "1")
}

func TestBlueGreenTimedPromotionAndScalingDuringTheDelay(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 2, strategy: {blueGreen: {activeService: active, autoPromotionSeconds: 2, scaleDownDelaySeconds: 5}}`, "active")
	a.setImage("2")
	a.await("Healthy")
	a.expect("Events", "AddedToInformer Updated NewReplicaSetCreated ScalingReplicaSet Completed SwitchService "+
		"Updated NewReplicaSetCreated NotCompleted ScalingReplicaSet Paused Resumed SwitchService Completed", a.reasons)
	a.patch("replicas: 3")
	a.setImage("3")
	a.await("Healthy")
	a.expectSizes("v1=0 v2=0 v3=3")
}

func TestAServiceKeepsItsRevisionWhileOrphanedPodsServeIt(t *testing.T) {
	a := newApp(t)
	a.deploy(`strategy: {blueGreen: {activeService: active, previewService: preview, autoPromotionEnabled: false}}`, "active", "preview")
	a.setImage("2")
	a.await("Paused: BlueGreenPause")
	ro := a.get()
	stable, preview := ro.Status.StableRS, ro.Status.CurrentPodHash
	testbed.Must(t, bed.Client.Delete(t.Context(), ro, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	testbed.Eventually(t, "the Rollout to go", func() error {
		err := bed.Client.Get(t.Context(), a.key(a.name), ro)
		if err == nil {
			err = errors.New("it is still there")
		}
		return client.IgnoreNotFound(err)
	})
	testbed.Must(t, bed.Client.Delete(t.Context(), &appsv1.ReplicaSet{ObjectMeta: a.meta(a.name + "-" + preview)}))
	a.expectJSON("v1 Service preview", `[.spec.selector, .metadata.annotations]`, `[{app:web},null]`)
	testbed.Equal(t, "the active revision", a.query("v1 Service active", `.spec.selector["`+v1alpha1.LabelPodTemplateHash+`"]`), stable)
}

func TestServicesAreGivenBack(t *testing.T) {
	a := newApp(t)
	a.deploy(`strategy: {blueGreen: {activeService: active, previewService: preview}}`, "active", "preview")
	a.expectSelects("preview", "1")
	a.patch("strategy: {blueGreen: {previewService: null}}")
	a.expectSelects("preview", "")
	a.expectSelects("active", "1")
	testbed.Must(t, bed.Client.Delete(t.Context(), a.get()))
	a.expectJSON("v1 Service active", `[.spec.selector, .metadata.annotations]`, `[{app:web},null]`)
}

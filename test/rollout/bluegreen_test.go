package rollout

import (
	"testing"

	"github.com/flotilla-dev/flotilla/internal/testbed"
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

package decide

import (
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const routed = "canaryService: canary, stableService: stable, trafficRouting: {nginx: {stableIngress: web}}"

// atThreeQuarters has one pod of v1 and three of v2.
func atThreeQuarters(t *testing.T) *world {
	w := newWorld(t, "replicas: 4, strategy: {canary: {"+routed+", dynamicStableScale: true, steps: [{setWeight: 25}, {setWeight: 75}, {pause: {}}]}}")
	w.release("v2")
	w.expect("Paused v1=1 v2=3 weight=75")
	return w
}

func TestRoutedCanaryKeepsTheOldRevisionForItsDelay(t *testing.T) {
	w := newWorld(t, "replicas: 10, strategy: {canary: {"+routed+", steps: [{setWeight: 25}, {pause: {}}]}}")
	w.release("v2")
	w.expect("Paused v1=10 v2=3 weight=25 canary->v2 stable->v1")
	w.promote()
	w.expect("Healthy v1=10 v2=10 weight=0 stable->v2")
	w.wait(30 * time.Second)
	w.expect("Healthy v1=0")
}

func TestTrafficWaitsForAShrunkenStable(t *testing.T) {
	for _, next := range []string{"v3", "v1"} {
		w := atThreeQuarters(t)
		w.stuck["v1"], w.stuck["v3"] = true, true
		w.release(next)
		w.expect("v1=4 v2=3 weight=75 canary->v2")
		w.set("v1").Status.AvailableReplicas = 3
		w.expect("v2=3 weight=25 canary->v2")
		clear(w.stuck)
		w.expect("v2=0 canary->" + next)
	}
}

func TestAPostponedRoutePostponesTheScaleDown(t *testing.T) {
	w := newWorld(t, "replicas: 10, strategy: {canary: {trafficRouting: {istio: {}}, steps: [{setWeight: 30}, {pause: {}}]}}")
	w.release("v2")
	w.expect("Paused v2=3 weight=30")
	w.stuck["v1"] = true
	w.report(w.set("v1"), -1)
	w.release("v3")
	w.expect("Progressing v2=3 weight=10")
	if got := w.weights().Canary.PodTemplateHash; got != hashOf(w.set("v2")) {
		t.Errorf("the canary subset leads to %s", imageOf(w.byHash(got)))
	}
	clear(w.stuck)
	w.expect("Paused v2=0 v3=3 weight=30")
}

func TestAnAbortedCanaryWaitsForHalfTheStablePodsAndStaysDown(t *testing.T) {
	w := atThreeQuarters(t)
	w.stuck["v1"], w.ro.Status.Abort = true, true
	w.expect("Degraded v1=4 v2=3 weight=75 until half (1 of 4")
	w.set("v1").Status.AvailableReplicas = 2
	w.expect("v1=4 v2=0 weight=0 canary->v1")

	w.reasons = nil
	w.report(w.set("v1"), -2)
	w.expect("v2=0 weight=0 canary->v1")
	w.edit("replicas: 8")
	w.expect("v1=8 v2=0 weight=0 canary->v1")
	if len(w.reasons) != 1 {
		t.Errorf("Events %v, want only that of scaling v1", w.reasons)
	}
}

func TestAStableSubsetWaitsForAllItsFirstPods(t *testing.T) {
	w := undeployed(t, "replicas: 4, strategy: {canary: {trafficRouting: {istio: {destinationRule: {name: web}}}, steps: [{setWeight: 25}, {pause: {}}]}}")
	w.stuck["v1"] = true
	for _, c := range []struct {
		image     string
		available int32
		selects   bool
	}{{"v1", 0, false}, {"v1", 3, false}, {"v1", 1, false}, {"v2", 1, false}, {"v2", 2, true}, {"v2", 1, true}} {
		w.release(c.image)
		w.settle()
		w.set("v1").Status.AvailableReplicas = c.available
		if w.settle(); (w.weights().Stable.PodTemplateHash != "") != c.selects {
			t.Errorf("%+v: the split is %+v", c, w.weights())
		}
	}
}

func TestTheProgressThresholdSparesTheStableSide(t *testing.T) {
	for _, threshold := range []string{"{type: Pods, value: 1}", "{type: Percent, value: 25}"} {
		w := atThreeQuarters(t)
		w.edit("strategy: {canary: {replicaProgressThreshold: " + threshold + "}}")
		w.stuck["v1"], w.ro.Status.Abort = true, true
		w.expect("Degraded v2=3 weight=75")
	}
}

// besideAnUnreadyStablePod has v2 at 30%, and nine of v1's ten pods.
func besideAnUnreadyStablePod(t *testing.T, routing string) *world {
	w := newWorld(t, "replicas: 10, strategy: {canary: {"+routing+", steps: [{setWeight: 30}, {pause: {}}]}}")
	w.release("v2")
	w.settle()
	w.stuck["v1"] = true
	w.report(w.set("v1"), -1)
	w.expect("Paused v2=3 weight=30")
	return w
}

func TestACanaryWithoutPodsLosesItsWeight(t *testing.T) {
	for _, c := range []struct {
		image string
		abort bool
	}{{"v2", false}, {"v2", true}, {"v3", false}} {
		w := besideAnUnreadyStablePod(t, routed)
		w.stuck["v2"], w.stuck["v3"], w.ro.Status.Abort = true, true, c.abort
		w.report(w.set("v2"), -3)
		w.release(c.image)
		w.expect("weight=0")
	}
}

func TestAFullPromotionPassesASupersededCanary(t *testing.T) {
	for routing, want := range map[string]string{
		routed: "stable->v3 canary->v3",
		"pingPong: {pingService: ping, pongService: pong}, trafficRouting: {alb: {servicePort: 80}}": "pong->v3",
	} {
		w := besideAnUnreadyStablePod(t, routing)
		w.release("v3")
		w.expect("Progressing v2=3 weight=10")
		w.stuck["v3"], w.ro.Status.PromoteFull = true, true
		w.expect("Progressing v2=3 v3=10 weight=10")
		w.check = func() {
			if split := w.weights().Stable; split.PodTemplateHash == hashOf(w.set("v1")) && split.Weight > 90 {
				t.Fatalf("v1 has more than it can carry: %s", w)
			}
		}
		delete(w.stuck, "v3")
		w.expect("Healthy v2=0 v3=10 weight=0 " + want)
	}
}

func TestAFullPromotionThatIsCutShortCanBeAborted(t *testing.T) {
	w := besideAnUnreadyStablePod(t, routed)
	w.release("v3")
	w.settle()
	w.stuck["v3"], w.ro.Status.PromoteFull = true, true
	w.settle()
	w.set("v3").Status.AvailableReplicas = 10
	if w.reconcile(1); w.selected("canary") != w.set("v3") {
		t.Fatalf("the Service has not moved: %s", w)
	}
	w.report(w.set("v1"), -5)
	w.ro.Status.Abort = true
	w.expect("Degraded v2=3 weight=10 canary->v2")
}

func TestAbortScaleDownDelay(t *testing.T) {
	for delay, want := range map[string]string{"null": "v2=0", "60": "v2=2", "0": "v2=2"} {
		w := newWorld(t, "replicas: 4, strategy: {canary: {"+routed+", abortScaleDownDelaySeconds: "+delay+", steps: [{setWeight: 50}, {pause: {}}]}}")
		w.release("v2")
		w.settle()
		w.ro.Status.Abort = true
		w.expect("Degraded v2=2 weight=0 canary->v1")
		w.wait(30 * time.Second)
		w.expect(want)
	}
}

func TestSetCanaryScale(t *testing.T) {
	w := newWorld(t, "replicas: 10, strategy: {canary: {"+routed+`, minPodsPerReplicaSet: 2, steps: [
		{setCanaryScale: {weight: 10}}, {pause: {}}, {setWeight: 50}, {pause: {}}, {setCanaryScale: {replicas: 7}}, {pause: {}},
		{setCanaryScale: {matchTrafficWeight: true}}, {pause: {}}]}}`)
	w.release("v2")
	for _, want := range []string{"v2=2 weight=0", "v2=2 weight=50", "v2=7 weight=50", "v2=5 weight=50"} {
		w.expect("Paused v1=10 " + want)
		w.promote()
	}
}

func TestPingPongSwapsRoles(t *testing.T) {
	w := newWorld(t, "replicas: 2, strategy: {canary: {pingPong: {pingService: ping, pongService: pong}, trafficRouting: {alb: {servicePort: 80}}, steps: [{setWeight: 50}, {pause: {}}]}}")
	for _, c := range [][3]string{{"v2", "ping->v1 pong->v2", "pong"}, {"v3", "ping->v3 pong->v2", "ping"}} {
		w.release(c[0])
		w.expect("Paused weight=50 " + c[1])
		w.promote()
		w.expect("Healthy weight=0 " + c[1])
		if got := w.route.StablePingPong; string(got) != c[2] {
			t.Errorf("after %s the stable Service is %s", c[0], got)
		}
	}
}

func TestHeaderRoutesNeedPods(t *testing.T) {
	w := newWorld(t, "replicas: 2, strategy: {canary: {"+routed+", steps: [{setHeaderRoute: {name: beta}}, {setCanaryScale: {replicas: 1}}, {pause: {}}]}}")
	expectRoutes := func(state string, want bool) {
		t.Helper()
		if w.expect(state); (w.route.Steps != nil) != want {
			t.Errorf("%s: the routed steps are %v", w, w.route.Steps)
		}
	}
	w.stuck["v2"] = true
	w.release("v2")
	expectRoutes("step=1", false)
	clear(w.stuck)
	expectRoutes("Paused", true)
	w.ro.Status.Abort = true
	expectRoutes("Degraded", false)
}

func TestExperimentWeights(t *testing.T) {
	w := newWorld(t, "replicas: 2, strategy: {canary: {"+routed+", steps: [{experiment: {templates: [{name: a, specRef: canary, weight: 5}]}}, {pause: {}}]}}")
	w.release("v2")
	w.settle()
	for _, c := range []struct {
		phase v1alpha1.AnalysisPhase
		want  int32
	}{{"Pending", 100}, {"Running", 95}, {"Successful", 100}} {
		w.experiments[0].Status = v1alpha1.ExperimentStatus{Phase: c.phase, TemplateStatuses: []v1alpha1.TemplateStatus{{Name: "a", ServiceName: "a", AvailableReplicas: 1}}}
		if w.settle(); w.weights().Stable.Weight != c.want {
			t.Errorf("with the Experiment %s the split is %+v", c.phase, w.weights())
		}
	}
	w.expect("Paused step=1")
}

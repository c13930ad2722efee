package decide

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const halfAndPause = "steps: [{setWeight: 50}, {pause: {}}]"

func TestOnlyMeasuredTimeCountsTowardsAPause(t *testing.T) {
	// Each character is 10 s, the interval: a measurement that passes, fails or errs, or none. After a _ the Rollout is not reconciled either.
	for course, want := range map[string]string{
		"SSSS": "step=1", "SSSSS": "step=2", "SFFFF": "step=2",
		"S_____S": "step=1", "S_____SSS": "step=1", "S_____SSSS": "step=2",
		"S......": "step=1", "S.....SSS": "step=1", "S.....SSSS": "step=2",
		"S___S___S___S": "step=1", "SEEEEEES": "step=1", "SEEEEEESSSSS": "step=2", ".......": "step=1",
	} {
		w := newWorld(t, "replicas: 2, strategy: {canary: {analysis: "+analysis+", steps: [{setWeight: 50}, {pause: {duration: 40s}}, {pause: {}}]}}")
		w.release("v2")
		w.settle()
		w.judge(v1alpha1.RolloutTypeBackground, v1alpha1.AnalysisPhaseRunning)
		w.expect("Paused step=1")
		for _, c := range course {
			if phase, ok := map[rune]v1alpha1.AnalysisPhase{'S': "Successful", 'F': "Failed", 'E': "Error"}[c]; ok {
				w.measure(phase)
			}
			if c != '_' {
				w.settle()
			}
			w.now = w.now.Add(10 * time.Second)
		}
		if !strings.Contains(w.String(), want) {
			t.Errorf("after %s: %s, want %s", course, w, want)
		}
	}
}

func TestAReleaseWaitsForItsBackgroundAnalysisToPassOnce(t *testing.T) {
	w := newWorld(t, "replicas: 2, progressDeadlineAbort: true, strategy: {canary: {analysis: "+analysis+"}}")
	w.release("v2")
	w.settle()
	w.judge(v1alpha1.RolloutTypeBackground, v1alpha1.AnalysisPhaseRunning)
	for _, phase := range []v1alpha1.AnalysisPhase{"Error", "Failed", "Successful"} {
		w.wait(time.Hour)
		w.expect("Progressing background analysis")
		w.measure(phase)
	}
	w.expect("Healthy")
}

func TestAStartingStepBeyondTheLastSkipsNoAnalysis(t *testing.T) {
	for _, steps := range []string{"[]", "[{setWeight: 50}]"} {
		w := newWorld(t, "replicas: 2, strategy: {canary: {steps: "+steps+", analysis: {startingStep: 3, "+analysis[1:]+"}}")
		w.release("v2")
		w.expect("Progressing")
		w.judge(v1alpha1.RolloutTypeBackground, v1alpha1.AnalysisPhaseFailed)
		w.expect("Degraded v1=2 v2=0")
	}
}

func TestOnlyWhatWasStableGetsAShortCut(t *testing.T) {
	for strategy, aborted := range map[string]bool{
		"canary: {steps: [{pause: {}}]}": true, "canary: {" + halfAndPause + "}": false, "blueGreen: {activeService: active, autoPromotionEnabled: false}": true,
	} {
		w := newWorld(t, "replicas: 2, rollbackWindow: {revisions: 3}, strategy: {"+strategy+"}")
		w.release("v2")
		w.expect("Paused")
		w.ro.Status.Abort = aborted
		w.settle()
		w.release("v3")
		w.expect("Paused")
		w.promote()
		w.expect("Healthy")
		w.release("v2")
		w.expect("Paused")
		w.release("v1")
		w.expect("Healthy v1=2")
	}
}

func TestPodsThatComeAndGoAreNoProgress(t *testing.T) {
	w := newWorld(t, "replicas: 4, progressDeadlineSeconds: 60, progressDeadlineAbort: true, strategy: {canary: {"+halfAndPause+"}}")
	w.stuck["v2"] = true
	w.release("v2")
	for range 4 {
		w.expect("Progressing")
		w.set("v2").Status.AvailableReplicas = 1
		w.expect("Progressing")
		w.report(w.set("v2"), -1)
		w.wait(20 * time.Second)
	}
	w.expect("Degraded RolloutAborted:")
}

func TestALostStatusPromotesNothing(t *testing.T) {
	losses := map[string]func(*world){
		"nothing more":              func(*world) {},
		"the Rollout's annotations": func(w *world) { clear(w.ro.Annotations) },
		"the ReplicaSets' marks": func(w *world) {
			delete(w.set("v1").Annotations, annotationPromotion)
			delete(w.set("v2").Annotations, annotationAborted)
		},
	}
	for name, lose := range losses {
		for aborted, want := range map[bool]string{true: "Degraded v1=4 v2=0", false: "Paused step=1 v1=2 v2=2"} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, "replicas: 4, strategy: {canary: {"+halfAndPause+"}}")
				w.release("v2")
				w.settle()
				w.ro.Status.Abort = aborted
				w.settle()
				lose(w)
				w.ro.Status = v1alpha1.RolloutStatus{}
				w.expect(want)
			})
		}
	}
}

// format1 takes away all that the first release did not store.
func (w *world) format1() {
	drop := func(annotations map[string]string) {
		for key := range annotations {
			if strings.HasPrefix(key, "flotilla.dev/") && key != "flotilla.dev/services" && key != revision.AnnotationFingerprint {
				delete(annotations, key)
			}
		}
	}
	drop(w.ro.Annotations)
	for _, rs := range w.sets {
		drop(rs.Annotations)
	}
}

func TestFormat1GoesOnWithTheSamePodsAndStep(t *testing.T) {
	for _, strategy := range []string{
		"canary: {}", "canary: {" + halfAndPause + "}", "canary: {" + routed + ", dynamicStableScale: true, " + halfAndPause + "}",
		"blueGreen: {activeService: active, autoPromotionEnabled: false}", "blueGreen: {activeService: active, postPromotionAnalysis: " + analysis + "}",
	} {
		w := newWorld(t, "replicas: 4, strategy: {"+strategy+"}")
		w.release("v2")
		w.settle()
		status, generations := w.ro.Status, []int64{w.sets[0].Generation, w.sets[1].Generation}
		w.format1()
		w.reasons, w.statusWrites = nil, 0
		if w.settle(); w.statusWrites > 0 || len(w.reasons) > 0 || !slices.Equal(generations, []int64{w.sets[0].Generation, w.sets[1].Generation}) {
			t.Errorf("%s: %s, after the Events %v", strategy, w, w.reasons)
		}

		w.format1()
		w.ro.Status = v1alpha1.RolloutStatus{}
		if w.settle(); w.ro.Status.StableRS != status.StableRS && !strings.Contains(strategy, "postPromotion") {
			t.Errorf("%s, restored: %s", strategy, w)
		}
	}
}

func TestAMissingStableReplicaSetPromotesNothing(t *testing.T) {
	for aborted, want := range map[bool][2]string{
		false: {"Degraded v2=4 StableReplicaSetMissing:", "Paused step=1 v1=2 v2=2"}, true: {"Degraded v2=0 missing", "Degraded v1=4 v2=0"},
	} {
		w := newWorld(t, "replicas: 4, strategy: {canary: {"+halfAndPause+"}}")
		w.release("v2")
		w.settle()
		w.ro.Status.Abort = aborted
		w.settle()
		stable := w.sets[0]
		w.sets = w.sets[1:]
		w.expect(want[0])
		w.sets = append(w.sets, stable)
		w.expect(want[1])
	}
}

func TestANewTemplateWaitsForAMissingStableReplicaSet(t *testing.T) {
	for name, c := range map[string]struct {
		mend func(*world)
		want string
	}{
		"a full promotion":    {func(w *world) { w.ro.Status.PromoteFull = true }, "Healthy v2=0 v3=4"},
		"an abort":            {func(w *world) { w.ro.Status.Abort = true }, "Degraded v2=4 StableReplicaSetMissing:"},
		"the stable template": {func(w *world) { w.release("v1") }, "Healthy v2=0 v1=4"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "replicas: 4, strategy: {canary: {"+halfAndPause+"}}")
			w.release("v2")
			w.settle()
			w.sets = w.sets[1:]
			w.settle()
			w.release("v3")
			w.expect("Degraded v2=4 StableReplicaSetMissing:")
			c.mend(w)
			w.expect(c.want)
		})
	}
}

func TestAnAbortTakesAllTrafficThoughAStablePodIsMissing(t *testing.T) {
	for _, routing := range []string{routed, "stableService: stable"} {
		w := newWorld(t, "replicas: 4, strategy: {canary: {"+routing+", maxUnavailable: 0, "+halfAndPause+"}}")
		w.release("v2")
		w.expect("Paused")
		w.stuck["v1"], w.ro.Status.Abort = true, true
		w.set("v1").Status.AvailableReplicas = 2
		w.expect("Degraded weight=0")
		w.wait(30 * time.Second)
		w.expect("v1=4 v2=0")
	}
}

func TestAbortedPodsMakeRoomAsLongAsThatHelps(t *testing.T) {
	w := newWorld(t, "replicas: 8, strategy: {canary: {"+routed+", dynamicStableScale: true, steps: [{setWeight: 100}, {pause: {}}]}}")
	w.release("v2")
	w.expect("Paused v1=0 v2=8")
	w.stuck["v1"], w.ro.Status.Abort = true, true
	w.expect("v1=8 v2=8 weight=100")
	for range 8 {
		w.pods = append(w.pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: w.set("v1").UID, Controller: new(true)}}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}},
		})
	}
	w.expect("v2=4")
	w.wait(time.Hour)
	w.expect("v2=4")
	w.pods = w.pods[3:]
	w.expect("v2=3")
}

func TestOtherStepsLiftNoAbort(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {"+halfAndPause+"}}")
	w.release("v2")
	w.settle()
	w.ro.Status.Abort = true
	w.edit("strategy: {canary: {steps: []}}")
	w.expect("Degraded v1=4 v2=0")
}

func TestAHaltedRolloutScalesAndAborts(t *testing.T) {
	for _, strategy := range []string{"canary: {" + halfAndPause + "}", "canary: {" + routed + ", " + halfAndPause + "}", "blueGreen: {activeService: active, autoPromotionEnabled: false}"} {
		for _, fault := range []*Fault{Invalid(&v1alpha1.Rollout{}, errors.New("no")), Refused(nil, apierrors.NewBadRequest("no")), Frozen(nil)} {
			w := newWorld(t, "replicas: 4, strategy: {"+strategy+"}")
			w.release("v2")
			w.expect("Paused")
			w.fault = fault
			w.release("v3")
			w.promote()
			w.edit("replicas: 6")
			if w.settle(); len(w.sets) != 2 || *w.sets[0].Spec.Replicas+*w.sets[1].Spec.Replicas < 6 || w.ro.Status.StableRS != hashOf(w.set("v1")) {
				t.Errorf("%s: %s", strategy, w)
			}
			w.ro.Status.Abort = true
			w.settle()
			w.wait(30 * time.Second)
			w.expect("Degraded v1=6 v2=0 weight=0")
			w.fault = nil
			w.expect("Paused v2=0")
		}
	}
}

func TestARestartAddsAPodWhereNoneCanBeSpared(t *testing.T) {
	for _, strategy := range []string{"canary: {}", "canary: {" + routed + "}", "blueGreen: {activeService: active}"} {
		w := newWorld(t, "replicas: 1, strategy: {"+strategy+"}")
		pod := corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: w.set("v1").UID, Controller: new(true)}}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		evicts := func() bool {
			return slices.ContainsFunc(w.decide().Actions, func(a plan.Action) bool { _, ok := a.Change.(Evict); return ok })
		}
		w.pods, w.ro.Spec.RestartAt = []corev1.Pod{pod}, new(metav1.NewTime(w.now))
		if w.expect("v1=2"); evicts() {
			t.Errorf("%s: the only pod is evicted", strategy)
		}
		pod.CreationTimestamp = metav1.NewTime(w.now)
		if w.pods = append(w.pods, pod); !evicts() {
			t.Errorf("%s: the old pod stays", strategy)
		}
		w.pods = w.pods[1:]
		w.expect("Healthy v1=1")
	}
}

func TestMaxSurgeBoundsARoutedCanary(t *testing.T) {
	for _, replicas := range []string{"1", "3", "8", "150"} {
		w := newWorld(t, "replicas: "+replicas+", strategy: {canary: {"+routed+", dynamicStableScale: true, maxSurge: 1, steps: [{setWeight: 100}]}}")
		w.release("v2")
		w.check = func() {
			if pods := *w.sets[0].Spec.Replicas + *w.sets[1].Spec.Replicas; pods > *w.ro.Spec.Replicas+max(1, (*w.ro.Spec.Replicas+99)/100) {
				t.Fatalf("too many pods: %s", w)
			}
		}
		w.expect("Healthy v1=0 v2=" + replicas)
	}
	w := newWorld(t, "replicas: 4, strategy: {canary: {"+routed+", maxSurge: 1}}")
	w.release("v2")
	if w.expect("Healthy"); !slices.Contains(w.reasons, reasonSurgeExceeded) {
		t.Errorf("Events: %v", w.reasons)
	}
}

func TestRolesFollowTheActiveService(t *testing.T) {
	w := newWorld(t, "replicas: 2, strategy: {blueGreen: {activeService: active, postPromotionAnalysis: "+analysis+
		", activeMetadata: {labels: {role: active}}, previewMetadata: {labels: {role: preview}}}}")
	w.edit("template: {metadata: {labels: {role: own}}}")
	roles := func() string {
		return w.sets[0].Spec.Template.Labels["role"] + "," + w.sets[1].Spec.Template.Labels["role"]
	}
	w.check = func() {
		if !strings.Contains(roles(), "active") {
			t.Errorf("no pod is active: %s", roles())
		}
	}
	if w.expect("Progressing runs=1"); roles() != ",active" {
		t.Errorf("during the analysis: %s", roles())
	}
	w.ro.Status.Abort = true
	if w.settle(); roles() != "active,preview" {
		t.Errorf("after the abort: %s", roles())
	}
	w.edit("strategy: {blueGreen: {previewMetadata: null}}")
	if w.settle(); roles() != "active,own" {
		t.Errorf("without a role: %s", roles())
	}
}

func TestADeploymentMakesUpForThePodsThatARolloutLacks(t *testing.T) {
	w := undeployed(t, "replicas: 0, workloadRef: {scaleDown: progressively}, strategy: {canary: {}}")
	w.workload, w.stuck["v1"] = &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(4))}}, true
	if w.expect("Healthy"); *w.workload.Spec.Replicas != 4 {
		t.Fatal("it was emptied for no pods")
	}
	w.edit("replicas: 4")
	w.settle()
	for _, c := range [][2]int32{{3, 1}, {1, 3}, {0, 4}, {4, 0}, {1, 0}} {
		w.set("v1").Status.AvailableReplicas = c[0]
		if w.settle(); *w.workload.Spec.Replicas != c[1] {
			t.Errorf("with %d pods of the Rollout it has %d, want %d", c[0], *w.workload.Spec.Replicas, c[1])
		}
	}
}

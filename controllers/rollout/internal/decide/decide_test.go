package decide

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		n, weight      int32
		surge, noSurge string
	}{
		{10, 5, "1/10", "1/9"}, {10, 10, "1/9", "1/9"}, {10, 15, "2/9", "2/8"}, {10, 25, "3/8", "3/7"}, {10, 99, "10/1", "9/1"},
		{3, 50, "2/2", "2/1"}, {1, 5, "1/1", "0/1"}, {1, 95, "1/1", "1/0"}, {4, 0, "0/4", "0/4"}, {4, 100, "4/0", "4/0"}, {0, 50, "0/0", "0/0"},
	} {
		for surge, want := range map[bool]string{true: c.surge, false: c.noSurge} {
			if canary, stable := split(c.n, c.weight, surge); fmt.Sprint(canary, "/", stable) != want {
				t.Errorf("%d pods at %d%% with surge %t: got %d/%d, want %s", c.n, c.weight, surge, canary, stable, want)
			}
		}
	}
}

func TestSizesWhileNewPodsAreUnavailable(t *testing.T) {
	for limits, want := range map[string]string{
		"maxSurge: 3, maxUnavailable: 0":  "v2=3 v1=10",
		"maxSurge: 0, maxUnavailable: 5":  "v2=3 v1=7",
		"maxSurge: 0, maxUnavailable: 1":  "v2=1 v1=9",
		"maxSurge: 1%, maxUnavailable: 0": "v2=1 v1=10",
		"maxSurge: 0, maxUnavailable: 1%": "v2=1 v1=9",
		"maxSurge: null":                  "v2=3 v1=8",
	} {
		w := newWorld(t, "replicas: 10, strategy: {canary: {steps: [{setWeight: 30}], "+limits+"}}")
		w.stuck["v2"] = true
		w.release("v2")
		w.expect("Progressing step=0 " + want)
	}
}

func TestAReleaseTakesOneStatusWriteAStep(t *testing.T) {
	w := newWorld(t, "replicas: 10, strategy: {canary: {steps: [{setWeight: 20}, {setWeight: 40}, {setWeight: 60}, {setWeight: 80}]}}")
	w.release("v2")
	w.expect("Healthy v1=0 v2=10")
	if w.statusWrites != 6 {
		t.Errorf("%d status writes, want one to begin, one for each step and one to end", w.statusWrites)
	}
	const want = "Updated NewReplicaSetCreated NotCompleted ScalingReplicaSet StepCompleted StepCompleted StepCompleted StepCompleted Completed"
	if got := strings.Join(w.reasons, " "); got != want {
		t.Errorf("Events: %s", got)
	}
}

func TestHealthyMeansThatTheStableServiceHasMoved(t *testing.T) {
	w := newWorld(t, "replicas: 2, strategy: {canary: {stableService: stable}}")
	w.release("v2")
	w.check = func() {
		if w.ro.Status.StableRS == hashOf(w.set("v2")) && w.selected("stable") != w.set("v2") {
			t.Errorf("the Service lags behind the promotion: %s", w)
		}
	}
	w.expect("Healthy stable->v2")
}

func TestABrokenRevisionCanBeReplaced(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {maxSurge: 1, maxUnavailable: 0}}")
	w.stuck["v1"], w.stuck["v2"] = true, true
	w.report(w.set("v1"), -4)
	w.release("v2")
	w.expect("v1=4 v2=1")
	w.release("v3")
	w.expect("Healthy v1=0 v2=0 v3=4")
}

func TestScalingDuringAStuckUpdate(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {maxSurge: 2, maxUnavailable: 0}}")
	w.stuck["v2"] = true
	w.release("v2")
	w.expect("v1=4 v2=2")
	w.edit("replicas: 8")
	w.expect("v1=4 v2=6")
	w.edit("replicas: 4")
	w.expect("v1=4 v2=2")
}

func TestAPausedRolloutStartsNoRelease(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {}}")
	w.edit("paused: true")
	w.release("v2")
	w.expect("Paused v1=4 v2=0")
	w.edit("replicas: 6")
	w.expect("Paused v1=6 v2=0")
	w.wait(time.Hour)
	w.edit("paused: false")
	w.expect("Healthy v1=0 v2=6")
	if got := *w.ro.Status.Duration.TotalManualPauseDurationSeconds; got != 3600 {
		t.Errorf("the pause was timed at %d s", got)
	}
}

func TestAnAbortOverridesAPauseAndAFullPromotion(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}")
	w.release("v2")
	w.expect("Paused")
	w.edit("paused: true")
	w.ro.Status.Abort, w.ro.Status.PromoteFull = true, true
	w.expect("Degraded v1=4 v2=0")
	w.edit("paused: false")
	w.ro.Status.PromoteFull = true
	w.expect("Healthy v2=4")
}

func TestProgressDeadline(t *testing.T) {
	w := newWorld(t, "replicas: 2, progressDeadlineSeconds: 60, strategy: {canary: {steps: [{pause: {duration: 1h}}, {setWeight: 50}]}}")
	w.stuck["v2"] = true
	w.release("v2")
	w.expect("Paused")
	w.wait(time.Hour)
	w.wait(time.Minute)
	w.expect("Progressing step=1")
	if again := w.decide().Again; again != time.Second {
		t.Errorf("to be woken in %s", again)
	}
	w.wait(time.Second)
	w.expect("Degraded ProgressDeadlineExceeded:")
	w.stuck["v2"] = false
	w.expect("Healthy")
}

func TestRollbackWindow(t *testing.T) {
	for target, want := range map[string]string{"v1": "Paused step=0", "v2": "Healthy v2=2"} {
		w := newWorld(t, "replicas: 2, rollbackWindow: {revisions: 1}, strategy: {canary: {steps: [{pause: {}}]}}")
		for _, image := range []string{"v2", "v3"} {
			w.release(image)
			w.expect("Paused")
			w.promote()
			w.expect("Healthy")
		}
		w.release(target)
		w.expect(want)
	}
}

func TestChangedStepsRestartARelease(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}, {pause: {}}]}}")
	w.release("v2")
	w.expect("step=1")
	w.promote()
	w.expect("step=2")
	w.ro.Status.CurrentStepHash = "of-another-version"
	w.expect("step=2")
	w.edit("strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}, {pause: {}}]}}")
	w.expect("Paused step=1 v2=2")
}

func TestReplicaProgressThreshold(t *testing.T) {
	w := newWorld(t, "replicas: 10, strategy: {canary: {maxSurge: 10, maxUnavailable: 0, replicaProgressThreshold: {type: Percent, value: 60}, steps: [{setWeight: 50}, {pause: {}}]}}")
	w.stuck["v2"] = true
	w.release("v2")
	w.settle()
	w.set("v2").Status.AvailableReplicas = 2
	w.expect("Progressing step=0")
	w.set("v2").Status.AvailableReplicas = 3
	w.expect("Paused step=1")
}

func TestAntiAffinityFollowsTheStableRevision(t *testing.T) {
	w := newWorld(t, "replicas: 1, strategy: {canary: {antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}}")
	for _, images := range [][2]string{{"v2", "v1"}, {"v3", "v2"}, {"v2", "v3"}} {
		w.release(images[0])
		w.expect("Healthy")
		terms := w.set(images[0]).Spec.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		if len(terms) != 1 || terms[0].LabelSelector.MatchExpressions[0].Values[0] != hashOf(w.set(images[1])) {
			t.Errorf("%s avoids %v, want %s", images[0], terms, images[1])
		}
	}
}

func TestOldRunsAreTrimmed(t *testing.T) {
	w := newWorld(t, "replicas: 1, analysis: {successfulRunHistoryLimit: 2}, strategy: {canary: {steps: [{analysis: "+analysis+"}]}}")
	for i := 2; i < 7; i++ {
		w.release(fmt.Sprint("v", i))
		w.wait(time.Second)
		w.judge(v1alpha1.RolloutTypeStep, v1alpha1.AnalysisPhaseSuccessful)
		w.expect("Healthy")
	}
	w.expect("runs=2")
	if name := w.runs[0].Name; !strings.HasSuffix(name, "-5-0") {
		t.Errorf("the oldest run kept is %s", name)
	}
}

func TestStepsWaitForTheBackgroundRun(t *testing.T) {
	w := newWorld(t, "replicas: 2, strategy: {canary: {analysis: {templates: [{templateName: check}], startingStep: 1}, steps: [{pause: {}}, {setWeight: 50}]}}")
	w.release("v2")
	w.expect("Paused runs=0")
	w.promote()
	w.expect("Progressing step=1 runs=1")
	w.judge(v1alpha1.RolloutTypeBackground, v1alpha1.AnalysisPhaseInconclusive)
	w.expect("Paused InconclusiveAnalysisRun")
	w.promote()
	w.expect("Progressing step=1 runs=2")
	w.judge(v1alpha1.RolloutTypeBackground, v1alpha1.AnalysisPhaseRunning)
	w.expect("Progressing step=2")
	w.measure(v1alpha1.AnalysisPhaseSuccessful)
	w.expect("Healthy")
}

func TestRestartEvictsWithinMaxUnavailable(t *testing.T) {
	w := newWorld(t, "replicas: 4, strategy: {canary: {maxUnavailable: 2}}")
	for i := range 4 {
		w.pods = append(w.pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(w.set("v1"), w.set("v1").GroupVersionKind())}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		})
	}
	evictions := func() int {
		return len(slices.DeleteFunc(w.decide().Actions, func(a plan.Action) bool { _, ok := a.Change.(Evict); return !ok }))
	}
	w.ro.Spec.RestartAt = &metav1.Time{Time: w.now.Add(time.Minute)}
	if n, again := evictions(), w.decide().Again; n != 0 || again != time.Minute {
		t.Errorf("%d evictions ahead of time, and to be woken in %s", n, again)
	}
	w.now = w.now.Add(time.Minute)
	for gone, want := range []int{2, 1, 0} {
		if n := evictions(); n != want {
			t.Errorf("%d evictions with %d pods gone that the ReplicaSet has not noticed, want %d", n, gone, want)
		}
		w.pods = w.pods[1:]
	}
}

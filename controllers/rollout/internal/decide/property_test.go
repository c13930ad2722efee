package decide

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const analysis = `{templates: [{templateName: check}]}`

func drawSteps(t *rapid.T) string {
	step := rapid.OneOf(
		rapid.Map(rapid.IntRange(0, 100), func(w int) string { return fmt.Sprintf("{setWeight: %d}", w) }),
		rapid.SampledFrom([]string{"{setWeight: 50}", "{pause: {}}", "{pause: {duration: 20}}", "{analysis: " + analysis + "}"}),
	)
	return "steps: [" + strings.Join(rapid.SliceOfN(step, 0, 5).Draw(t, "steps"), ", ") + "]"
}

// disturb lets users, pods and crashes do their worst, with around wrapped round each reconcile.
func disturb(t *rapid.T, w *world, around func(reconcile func())) {
	pick := func(t *rapid.T) *appsv1.ReplicaSet { return w.sets[rapid.IntRange(0, len(w.sets)-1).Draw(t, "set")] }
	round := func(*rapid.T) {
		around(func() { w.reconcile(unlimited) })
		for _, rs := range w.sets {
			w.report(rs, 2)
		}
	}
	w.release("v2")
	t.Repeat(map[string]func(*rapid.T){
		"":          func(t *rapid.T) { t.Log(w) },
		"round":     round,
		"rounds":    func(t *rapid.T) { round(t); round(t); round(t); round(t) },
		"reconcile": func(*rapid.T) { around(func() { w.reconcile(unlimited) }) },
		"crash":     func(t *rapid.T) { around(func() { w.reconcile(rapid.IntRange(0, 4).Draw(t, "writes")) }) },
		"pods":      func(t *rapid.T) { w.report(pick(t), rapid.Int32Range(-3, 3).Draw(t, "more")) },
		"time":      func(*rapid.T) { w.now = w.now.Add(15 * time.Second) },
		"promote":   func(*rapid.T) { w.promote() },
		"verdict": func(t *rapid.T) {
			phase := rapid.SampledFrom([]v1alpha1.AnalysisPhase{"Successful", "Running", "Failed", "Inconclusive"}).Draw(t, "phase")
			for _, role := range roles() {
				w.judge(role, phase)
			}
		},
		"user": func(t *rapid.T) {
			switch rapid.IntRange(0, 4).Draw(t, "command") {
			case 0:
				w.release(rapid.SampledFrom([]string{"v1", "v2", "v3", "v4"}).Draw(t, "image"))
			case 1:
				w.edit(fmt.Sprint("replicas: ", rapid.IntRange(0, 12).Draw(t, "replicas")))
			case 2:
				w.ro.Status.Abort = !w.ro.Status.Abort
			case 3:
				w.edit(fmt.Sprint("paused: ", !w.ro.Spec.Paused))
			case 4:
				w.ro.Status.PromoteFull = rapid.Bool().Draw(t, "full") || w.ro.Status.PromoteFull
			}
		},
	})
}

func roles() []string {
	return []string{v1alpha1.RolloutTypeStep, v1alpha1.RolloutTypePrePromotion, v1alpha1.RolloutTypePostPromotion}
}

// converge lets everything succeed from here on, and wants the template alone to be running in the end.
func converge(w *world) {
	w.check = func() {}
	w.edit("paused: false")
	for range 20 {
		w.wait(time.Minute)
		w.promote()
		w.ro.Status.Abort = false
		for _, role := range roles() {
			w.judge(role, v1alpha1.AnalysisPhaseSuccessful)
		}
	}
	image := w.ro.Spec.Template.Spec.Containers[0].Image
	want := "Healthy weight=0"
	for _, rs := range w.sets {
		if imageOf(rs) != image {
			want += " " + imageOf(rs) + "=0"
		}
	}
	for name := range w.services {
		want += " " + name + "->" + image
	}
	w.expect(fmt.Sprint(want, " ", image, "=", *w.ro.Spec.Replicas))
	if p := w.decide(); p.Again != 0 || len(p.Actions) > 0 || p.Waiting != (plan.Wait{}) {
		w.t.Fatalf("a settled Rollout wants to be woken in %s, plans %v and waits for %v", p.Again, p.Actions, p.Waiting)
	}
}

// checkGates fails if the reconcile passes a pause or an analysis without its promotion or its verdict.
func checkGates(w *world, reconcile func()) {
	before, steps := *w.ro.Status.DeepCopy(), w.ro.Spec.Strategy.Canary.Steps
	reconcile()
	after := w.ro.Status
	if before.PromoteFull || after.PromoteFull || before.StableRS == after.CurrentPodHash {
		return
	}
	from, promoted := int(ptr.Deref(before.CurrentStepIndex, 0)), before.ControllerPause && len(before.PauseConditions) == 0
	if before.CurrentPodHash != after.CurrentPodHash {
		from, promoted = 0, false
	}
	for i := from; i < int(ptr.Deref(after.CurrentStepIndex, 0)); i++ {
		if pause := steps[i].Pause; pause != nil && (i != from || !promoted) {
			if pause.Duration == nil || i != from || len(before.PauseConditions) == 0 || w.now.Sub(before.PauseConditions[0].StartTime.Time) < 20*time.Second {
				w.t.Fatalf("the pause at step %d was skipped: %s", i, w)
			}
		}
		if steps[i].Analysis != nil && !slices.ContainsFunc(w.runs, func(run *v1alpha1.AnalysisRun) bool {
			return run.Status.Phase == v1alpha1.AnalysisPhaseSuccessful && !run.Spec.Terminate &&
				run.Labels[v1alpha1.LabelStepIndex] == fmt.Sprint(i) && run.Labels[v1alpha1.LabelPodTemplateHash] == after.CurrentPodHash
		}) {
			w.t.Fatalf("the analysis at step %d was skipped: %s", i, w)
		}
	}
}

func TestCanaryKeepsItsLimitsAndConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		surge, unavailable := rapid.Int32Range(0, 4).Draw(t, "surge"), rapid.Int32Range(0, 4).Draw(t, "unavailable")
		if surge == 0 {
			unavailable = max(unavailable, 1)
		}
		w := newWorld(t, fmt.Sprintf("replicas: %d, strategy: {canary: {canaryService: canary, stableService: stable, maxSurge: %d, maxUnavailable: %d, %s}}",
			rapid.IntRange(0, 12).Draw(t, "replicas"), surge, unavailable, drawSteps(t)))
		totals := func() (pods, serving int32) {
			for _, rs := range w.sets {
				pods, serving = pods+*rs.Spec.Replicas, serving+servingOf(rs)
			}
			return pods, serving
		}
		disturb(t, w, func(reconcile func()) {
			n := *w.ro.Spec.Replicas
			podsBefore, servingBefore := totals()
			aborted := w.hasAbortedPods()
			w.check = func() {
				floor := n - unavailable
				if w.ro.Status.Abort || aborted {
					floor = min(floor, (n+1)/2)
				}
				if pods, serving := totals(); pods > max(podsBefore, n+surge) || serving < min(servingBefore, floor) {
					t.Fatalf("from %d pods with %d available to %d with %d: %s", podsBefore, servingBefore, pods, serving, w)
				}
			}
			checkGates(w, reconcile)
		})
		converge(w)
	})
}

func TestTrafficGoesOnlyWherePodsCanCarryIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, fmt.Sprintf("replicas: %d, strategy: {canary: {%s, dynamicStableScale: %t, %s}}",
			rapid.IntRange(1, 12).Draw(t, "replicas"), routed, rapid.Bool().Draw(t, "dynamic"), drawSteps(t)))
		// shortfall is how many more pods each revision would need for the traffic that the Services and the route give it.
		shortfall := func(count func(*appsv1.ReplicaSet) int32) map[string]int32 {
			load := map[*appsv1.ReplicaSet]int32{}
			load[w.selected("canary")] += w.weights().Canary.Weight
			load[w.selected("stable")] += w.weights().Stable.Weight
			short := map[string]int32{}
			for rs, weight := range load {
				short[imageOf(rs)] = max((*w.ro.Spec.Replicas*weight+99)/100-count(rs), 0)
			}
			return short
		}
		disturb(t, w, func(reconcile func()) {
			count, recorded := servingOf, w.ro.Status.Canary.Weights
			carrier, stable := w.byHash(recorded.Canary.PodTemplateHash), w.byHash(w.ro.Status.StableRS)
			before := shortfall(count)
			if !reflect.DeepEqual(w.weights(), recorded) || recorded.Canary.Weight > 0 && w.selected("canary") != carrier {
				// After a crash the split goes back to the recorded one, for which pods were kept, available or not.
				// A rise in replicas may have left that one short too.
				count = func(rs *appsv1.ReplicaSet) int32 { return *rs.Spec.Replicas }
				before = shortfall(count)
				for _, side := range []v1alpha1.WeightDestination{recorded.Canary, recorded.Stable} {
					if rs := w.byHash(side.PodTemplateHash); rs != nil {
						before[imageOf(rs)] = max(before[imageOf(rs)], (*w.ro.Spec.Replicas*side.Weight+99)/100-count(rs))
					}
				}
			}
			if recorded.Canary.Weight > 0 && carrier != nil && servingOf(carrier) == 0 && servingOf(stable) > 0 {
				before[imageOf(stable)] = *w.ro.Spec.Replicas // it takes all the traffic of a canary that has no pod
			}
			aborted := w.hasAbortedPods()
			w.check = func() {
				for image, short := range shortfall(count) {
					if image == imageOf(stable) && servingOf(stable)*2 >= *w.ro.Spec.Replicas && (aborted || w.decide().Status.Abort) {
						continue // half of the stable pods are better than aborted ones
					}
					if short > before[image] {
						t.Fatalf("%s is now %d pods short of its traffic, and was %d: %s", image, short, before[image], w)
					}
				}
			}
			checkGates(w, reconcile)
		})
		converge(w)
	})
}

func TestBlueGreenSwitchesOnlyToWholeApprovedRevisions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := rapid.SliceOfDistinct(rapid.SampledFrom([]string{
			"previewReplicaCount: 1", "autoPromotionEnabled: false", "autoPromotionSeconds: 20", "scaleDownDelaySeconds: 0",
			"prePromotionAnalysis: " + analysis, "postPromotionAnalysis: " + analysis, "scaleDownDelayRevisionLimit: 1",
		}), rapid.ID).Draw(t, "options")
		w := newWorld(t, fmt.Sprintf("replicas: %d, strategy: {blueGreen: {activeService: active, previewService: preview, %s}}",
			rapid.IntRange(1, 6).Draw(t, "replicas"), strings.Join(options, ", ")))
		disturb(t, w, func(reconcile func()) {
			was, n, before := w.selected("active"), *w.ro.Spec.Replicas, w.ro.Status
			sizeBefore, skips := *was.Spec.Replicas, before.PromoteFull || slices.ContainsFunc(w.decide().Actions, func(s plan.Action) bool {
				return s.Event.Reason == v1alpha1.ReasonSkipSteps
			})
			reconcile()
			active := w.selected("active")
			switch {
			case active == was && *active.Spec.Replicas < min(sizeBefore, n):
				t.Fatalf("the active revision was scaled down: %s", w)
			case active == was || hashOf(active) == before.StableRS:
			case servingOf(active) < n:
				t.Fatalf("switched to a revision that is not whole: %s", w)
			case !skips && slices.Contains(options, "prePromotionAnalysis: "+analysis) && !slices.ContainsFunc(w.runs, func(run *v1alpha1.AnalysisRun) bool {
				return run.Status.Phase == v1alpha1.AnalysisPhaseSuccessful && !run.Spec.Terminate && run.Labels[v1alpha1.LabelPodTemplateHash] == hashOf(active)
			}):
				t.Fatalf("switched without a verdict: %s", w)
			}
		})
		converge(w)
	})
}

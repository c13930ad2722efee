package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

func hook(policy, command string) string {
	return fmt.Sprintf("{failurePolicy: %s, execNewPod: {command: [%s]}}", policy, command)
}

func TestSecondVersion(t *testing.T) {
	good, bad := []string{"1 web:1 Complete 0", "2 web:2 Complete 2"}, []string{"1 web:1 Complete 2", "2 web:2 Failed 0"}
	broken := []string{"1 web:1 Complete 2", "2 broken Failed 0"}
	const tagHook = `{rollingParams: {post: {failurePolicy: %s, tagImages: [{to: {name: live}}]}}, activeDeadlineSeconds: 700}`
	for _, test := range []struct {
		strategy, image string
		retagError      error
		want            []string
		reason          string
	}{
		{"{}", "web:2", nil, good, ""},
		{"{type: Recreate}", "web:2", nil, good, ""},
		{"{}", "broken", nil, broken, "timed out after 10m0s with 0 of 1"},
		{"{rollingParams: {maxUnavailable: 100%}}", "broken", nil, broken, "timed out"},
		{"{type: Recreate}", "broken", nil, broken, "with 0 of 1 pods"},
		{"{rollingParams: {pre: " + hook("Abort", "fail") + "}}", "web:2", nil, bad, "the pre hook failed"},
		{"{rollingParams: {pre: " + hook("Ignore", "fail") + "}}", "web:2", nil, good, ""},
		{"{rollingParams: {post: " + hook("Abort", "fail") + "}}", "web:2", nil, bad, "the post hook failed"},
		{"{activeDeadlineSeconds: 700, rollingParams: {pre: " + hook("Retry", "hang") + "}}", "web:2", nil, bad, "activeDeadlineSeconds"},
		{"{type: Recreate, recreateParams: {mid: " + hook("Abort", "fail") + "}}", "web:2", nil, bad, "the mid hook failed"},
		{"{type: Custom, customParams: {image: x, command: [succeed]}}", "web:2", nil, good, ""},
		{"{customParams: {image: x, command: [fail]}}", "web:2", nil, bad, "web-2-deploy"},
		{fmt.Sprintf(tagHook, "Abort"), "web:2", errors.New("forbidden"), bad, "forbidden"},
		{fmt.Sprintf(tagHook, "Ignore"), "web:2", errors.New("forbidden"), good, ""},
		{fmt.Sprintf(tagHook, "Retry"), "web:2", errors.New("forbidden"), bad, "activeDeadlineSeconds"},
	} {
		t.Run(test.image+test.strategy, func(t *testing.T) {
			w := newWorld(t, "{}")
			w.run(5)
			w.edit("{strategy: " + test.strategy + "}")
			w.setImage(test.image)
			w.RetagError = test.retagError
			w.run(15)
			w.now = w.now.Add(700 * time.Second)
			w.run(5)
			w.expect(test.want...)
			if got := w.Config.Status.Condition(openshift.DeploymentProgressing).Message; !strings.Contains(got, test.reason) {
				t.Errorf("the message is %q, want %q", got, test.reason)
			}
			if slices.ContainsFunc(w.Pods, running) {
				t.Error("a pod runs on")
			}
		})
	}
}

func TestHookThatVanishesIsNotRunAgain(t *testing.T) {
	w := newWorld(t, "{strategy: {rollingParams: {pre: "+hook("Abort", "hang")+"}}}")
	w.run(3)
	w.Pods = nil
	w.run(3)
	w.expect("1 web:1 Failed 0")
	if diff := cmp.Diff(map[string]int{"web-1/1 web-1-hook-pre": 1}, w.launches); diff != "" {
		t.Error(diff)
	}
}

func TestNewerVersionWaitsForOlderHook(t *testing.T) {
	w := newWorld(t, "{strategy: {rollingParams: {pre: "+hook("Abort", "hang")+"}}}")
	w.run(3)
	w.edit("{strategy: null}")
	w.setImage("web:2")
	w.run(1)
	w.expect("1 web:1 Failed 0", "2 web:2 Pending 0")
	w.run(3)
	w.expect("1 web:1 Failed 0", "2 web:2 Complete 2")
}

func TestHistoryKeepsTheLastGoodVersion(t *testing.T) {
	w := newWorld(t, "{revisionHistoryLimit: 1, strategy: {rollingParams: {timeoutSeconds: 5}}}")
	for _, image := range []string{"a", "b", "c", "broken"} {
		w.setImage(image)
		w.run(15)
	}
	w.expect("2 b Complete 0", "3 c Complete 2", "4 broken Failed 0")
}

func TestPodsThatComeAndGoAreNoProgress(t *testing.T) {
	for _, strategy := range []string{"{rollingParams: {timeoutSeconds: 20}}", "{type: Recreate, recreateParams: {timeoutSeconds: 20}}"} {
		w := newWorld(t, "{replicas: 8, strategy: "+strategy+"}")
		w.run(5)
		w.setImage("broken")
		for second := range 60 {
			w.edit(fmt.Sprintf("{replicas: %d}", 8+second/2%2*4)) // an autoscaler that follows them
			w.run(1)
			w.version(2).Status.AvailableReplicas = min(size(w.version(2)), int32(second%2))
		}
		w.expect("1 web:1 Complete 12", "2 broken Failed 0")
	}
}

func TestAStoppedServiceIsNotStartedBesideAHook(t *testing.T) {
	w := newWorld(t, "{}")
	w.run(3)
	w.edit("{replicas: 0}")
	w.run(3)
	w.setImage("web:2")
	w.edit("{replicas: 4, strategy: {rollingParams: {pre: " + hook("Abort", "hang") + "}}}")
	w.run(5)
	w.expect("1 web:1 Complete 0", "2 web:2 Running 0")
}

func TestACopyOfAConfigStartsWithoutItsVersions(t *testing.T) {
	for _, start := range []func(*world){func(w *world) { w.now = w.now.Add(restoreWait) }, func(w *world) { w.request("now") }} {
		w := newWorld(t, "{}")
		w.Config.CreationTimestamp.Time = w.now
		w.Config.Annotations = map[string]string{"flotilla.dev/deployed": `{"uid":"other","version":7,"request":"old"}`, "flotilla.dev/deploy": "old"}
		w.run(5)
		w.expect()
		start(w)
		w.run(5)
		w.expect("1 web:1 Complete 2")
	}
}

func TestHookPod(t *testing.T) {
	w := newWorld(t, `{strategy: {labels: {team: a}, rollingParams: {pre: {failurePolicy: Retry, execNewPod: {command: [migrate], volumes: [data],
		env: [{name: A, value: hook}, {name: C, value: hook}]}}}}, template: {spec: {serviceAccountName: web, nodeSelector: {disk: ssd},
		tolerations: [{operator: Exists}], imagePullSecrets: [{name: pull}], volumes: [{name: data}, {name: cache}],
		containers: [{name: web, image: "web:1", args: [serve], workingDir: /app, envFrom: [{prefix: x}], env: [{name: A}, {name: B, value: $(A)}],
		volumeMounts: [{name: data, mountPath: /data}, {name: cache, mountPath: /cache}]}]}}}`)
	w.run(2)
	var want corev1.PodSpec
	w.must(nil, yaml.UnmarshalStrict([]byte(`{restartPolicy: OnFailure, activeDeadlineSeconds: 21600, terminationGracePeriodSeconds: 10,
		nodeSelector: {disk: ssd}, imagePullSecrets: [{name: pull}], volumes: [{name: data}],
		containers: [{name: lifecycle, image: "web:1", command: [migrate], workingDir: /app, volumeMounts: [{name: data, mountPath: /data}], envFrom: [{prefix: x}],
		env: [{name: A, value: hook}, {name: B, value: $(A)}, {name: C, value: hook},
		{name: OPENSHIFT_DEPLOYMENT_NAME, value: web-1}, {name: OPENSHIFT_DEPLOYMENT_NAMESPACE, value: shop}]}]}`), &want))
	labels := map[string]string{"team": "a", "openshift.io/deployer-pod-for.name": "web-1", "openshift.io/deployer-pod.type": "hook-pre"}
	if diff := cmp.Diff(want, w.Pods[0].Spec) + cmp.Diff(labels, w.Pods[0].Labels); diff != "" {
		t.Error(diff)
	}
}

// Released fleets have stored this annotation.
func TestStoredProgressIsContinued(t *testing.T) {
	w := newWorld(t, "{strategy: {rollingParams: {pre: "+hook("Abort", "succeed")+"}}}")
	w.writes = 1 // the version, and not yet its hook
	w.run(1)
	w.writes = -1
	w.version(1).Annotations["flotilla.dev/progress"] = `{"attempt":1,"started":"2030-01-01T00:00:00Z","step":"roll","since":"2030-01-01T00:00:00Z","acted":true}`
	w.run(3)
	if w.expect("1 web:1 Complete 2"); len(w.launches) > 0 {
		t.Errorf("ran %v again", w.launches)
	}
}

// Whenever a replica dies, and however slowly pods follow, a rollout keeps its bounds and its order, and runs each hook once.
func TestRolloutSurvivesCrashes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		desired := rapid.Int32Range(1, 12).Draw(t, "replicas")
		ok := hook("Abort", "succeed")
		strategy, hooks := fmt.Sprintf("{type: Recreate, recreateParams: {pre: %s, mid: %[1]s, post: %[1]s}}", ok), 3
		if rapid.Bool().Draw(t, "rolling") {
			bounds := rapid.SampledFrom([]string{"maxSurge: 1", "maxSurge: 50%", "maxUnavailable: 1", "maxUnavailable: 10%", "maxUnavailable: 100%", "maxSurge: 30%, maxUnavailable: 2"})
			strategy, hooks = fmt.Sprintf("{rollingParams: {pre: %s, post: %[1]s, %s}}", ok, bounds.Draw(t, "bounds")), 2
		}
		w := newWorld(t, fmt.Sprintf("{replicas: %d}", desired))
		w.run(3)
		w.edit("{strategy: " + strategy + "}")
		w.setImage("web:2")
		w.request("x")
		for range rapid.IntRange(10, 80).Draw(t, "steps") {
			w.writes = rapid.IntRange(-1, 3).Draw(t, "writes")
			w.reconcile()
			checkInvariants(w, desired)
			if rc := rapid.SampledFrom(w.Versions).Draw(t, "synced"); rapid.Bool().Draw(t, "sync") {
				sync(rc, rapid.Int32Range(0, 3).Draw(t, "ripen"))
			} else if len(w.Pods) > 0 {
				finish(w.Pods[len(w.Pods)-1])
			}
			w.now = w.now.Add(700 * time.Millisecond)
		}
		w.writes = -1
		w.run(60)
		w.expect("1 web:1 Complete 0", fmt.Sprintf("2 web:2 Complete %d", desired))
		for pod, n := range w.launches {
			if n != 1 {
				t.Fatalf("%s ran %d times", pod, n)
			}
		}
		settled := w.Config.Status
		if plan := w.reconcile(); len(w.launches) != hooks || len(plan.Actions) > 0 || plan.Again != 0 || !cmp.Equal(settled, *plan.Status) {
			t.Fatalf("ran %v, and ends with %+v", w.launches, plan)
		}
	})
}

func checkInvariants(w *world, desired int32) {
	old, next := w.version(1), w.version(2)
	if next == nil || deployconfig.Ended(next) {
		return
	}
	if params := deployconfig.Defaulted(w.Config).Spec.Strategy.RollingParams; params != nil {
		surge, unavailable := deployconfig.Bounds(params, desired)
		serving := min(old.Status.AvailableReplicas, size(old)) + min(next.Status.AvailableReplicas, size(next))
		if max(size(old), old.Status.Replicas)+size(next) > desired+surge || serving < desired-unavailable {
			w.t.Fatalf("out of bounds: old %d, new %d, serving %d", size(old), size(next), serving)
		}
	} else if size(next) > 0 && old.Status.Replicas > 0 {
		w.t.Fatalf("Recreate runs both versions")
	}
	for _, pod := range w.Pods {
		inPlace := map[string]bool{
			"hook-pre":  size(old) == desired && size(next) == 0,
			"hook-mid":  old.Status.Replicas == 0 && size(next) == 0,
			"hook-post": size(old) == 0 && size(next) == desired,
		}
		if running(pod) && !inPlace[pod.Labels[labelPodType]] {
			w.t.Fatalf("%s runs with old %d and new %d", pod.Name, size(old), size(next))
		}
	}
}

func TestRecreateNeverStartsBesideOldPods(t *testing.T) {
	for left, want := range map[int32][]string{
		0: {"1 web:1 Complete 0", "2 web:2 Running 1"}, // they ended while the fleet was down
		1: {"1 web:1 Complete 2", "2 web:2 Failed 0"},
	} {
		w := newWorld(t, "{strategy: {type: Recreate}}")
		w.run(5)
		w.setImage("web:2")
		w.run(1)
		w.version(1).Status.Replicas = left
		w.now = w.now.Add(time.Hour)
		w.reconcile()
		w.expect(want...)
	}
}

func TestAMovedConfigRunsNoHookAgain(t *testing.T) {
	for name, test := range map[string]struct {
		ran, request string
		hooks        int
	}{
		"triggered":          {ran: "sha256:1"},
		"started by convert": {ran: "sha256:1", request: "undo-moved@0"},
		"asked for":          {ran: "sha256:1", request: "x", hooks: 1},
		"with another image": {ran: "sha256:0", hooks: 1},
	} {
		w := newWorld(t, "{strategy: {rollingParams: {pre: "+hook("Abort", "succeed")+"}}}")
		w.setImage("web@sha256:1")
		w.Config.Annotations = map[string]string{"flotilla.dev/hooks-ran": test.ran, "flotilla.dev/deploy": test.request}
		w.run(6)
		w.expect("1 web@sha256:1 Complete 2")
		first := len(w.launches)
		w.edit("{template: {metadata: {labels: {edited: once}}}}")
		if w.run(6); first != test.hooks || len(w.launches) != first+1 {
			t.Errorf("%s: ran %v", name, w.launches)
		}
	}
}

func TestNoRoomIsTakenBeforeTheOldVersionHasGivenItUp(t *testing.T) {
	w := newWorld(t, "{replicas: 4}")
	w.run(5)
	w.edit("{strategy: {rollingParams: {maxSurge: 1, pre: " + hook("Abort", "succeed") + "}}}")
	w.setImage("web:2")
	w.run(1)
	w.edit("{replicas: 1}")
	w.version(1).Status.Replicas, w.writes = 0, 1 // its pods are about to be made again, and the replica dies after one write
	w.reconcile()
	w.expect("1 web:1 Complete 4", "2 web:2 Running 0")
}

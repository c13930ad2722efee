package health

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/manifest"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

// object takes "apiVersion Kind" and the rest of a flow mapping.
func object(t *testing.T, kind, rest string) *unstructured.Unstructured {
	t.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	objects, err := manifest.Parse([]byte("{apiVersion: " + apiVersion + ", kind: " + kind + ", " + rest + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestBuiltInRules(t *testing.T) {
	const deleted = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'"
	for _, c := range []struct {
		kind, rest string
		want       Status
	}{
		{"v1 ConfigMap", "", ""},
		{"v1 ConfigMap", deleted + "}", Progressing},
		{"argoproj.io/v1alpha1 Application", "status: {conditions: [{type: SyncError}]}", ""},
		{"apps/v1 Deployment", "spec: {paused: true}", Suspended},
		{"apps/v1 Deployment", "status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}", Healthy},
		{"apps/v1 Deployment", "metadata: {generation: 2}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}", Progressing},
		{"apps/v1 Deployment", "status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}", Progressing},
		{"apps/v1 Deployment", "status: {replicas: 1, updatedReplicas: 1}", Progressing},
		{"apps/v1 Deployment", "status: {conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}", Degraded},
		{"apps/v1 StatefulSet", "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {observedGeneration: 1, readyReplicas: 3, updatedReplicas: 1}", Healthy},
		{"apps/v1 StatefulSet", "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}}, status: {observedGeneration: 1, readyReplicas: 3, updatedReplicas: 1}", Progressing},
		{"apps/v1 StatefulSet", "status: {observedGeneration: 1, readyReplicas: 1, currentRevision: a, updateRevision: b}", Progressing},
		{"apps/v1 DaemonSet", "status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}", Progressing},
		{"apps/v1 DaemonSet", "spec: {updateStrategy: {type: OnDelete}}, status: {desiredNumberScheduled: 2}", Healthy},
		{"apps/v1 ReplicaSet", "status: {conditions: [{type: ReplicaFailure, status: 'True'}]}", Degraded},
		{"batch/v1 Job", "status: {conditions: [{type: Suspended, status: 'False'}]}", Progressing},
		{"batch/v1 Job", "status: {conditions: [{type: Failed, status: 'True'}]}", Degraded},
		{"batch/v1 Job", deleted + ", finalizers: [" + hookFinalizer + "]}, status: {conditions: [{type: Complete, status: 'True'}]}", Healthy},
		{"batch/v1 CronJob", "status: {lastScheduleTime: '2026-01-02T00:00:00Z', lastSuccessfulTime: '2026-01-01T00:00:00Z'}", Degraded},
		{"batch/v1 CronJob", "status: {}", Healthy},
		{"v1 Pod", "spec: {restartPolicy: Always}, status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}", Degraded},
		{"v1 Pod", "spec: {restartPolicy: Never}, status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", Progressing},
		{"v1 Pod", "spec: {restartPolicy: Always}, status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", Healthy},
		{"v1 Pod", "status: {phase: Failed}", Degraded},
		{"v1 Service", "spec: {type: LoadBalancer}", Progressing},
		{"networking.k8s.io/v1 Ingress", "status: {loadBalancer: {ingress: [{hostname: a}]}}", Healthy},
		{"v1 PersistentVolumeClaim", "status: {phase: Lost}", Degraded},
		{"autoscaling/v2 HorizontalPodAutoscaler", "status: {conditions: [{type: AbleToScale, reason: FailedGetScale}]}", Degraded},
		{"autoscaling/v1 HorizontalPodAutoscaler", `metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type":"AbleToScale","status":"True"}]'}}`, Healthy},
		{"policy/v1 PodDisruptionBudget", "status: {conditions: [{type: DisruptionAllowed, status: 'False', reason: InsufficientPods}]}", Healthy},
		{"apiregistration.k8s.io/v1 APIService", "", Progressing},
		{"apiextensions.k8s.io/v1 CustomResourceDefinition", "status: {conditions: [{type: Established, status: 'True'}]}", Healthy},
		{"argoproj.io/v1alpha1 Workflow", "status: {phase: Error}", Degraded},
		{"argoproj.io/v1alpha1 Rollout", "metadata: {generation: 3}, status: {observedGeneration: '2', phase: Healthy}", Progressing},
		{"argoproj.io/v1alpha1 Rollout", "metadata: {generation: 3}, status: {observedGeneration: '3', phase: Paused}", Suspended},
		{"apps.openshift.io/v1 DeploymentConfig", "status: {conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'False'}]}", Degraded},
		{"eno.azure.io/v1 Composition", "metadata: {generation: 2}, status: {simplified: {status: Ready}, currentSynthesis: {observedCompositionGeneration: 1}}", Progressing},
		{"eno.azure.io/v1 Composition", "metadata: {generation: 2}, status: {simplified: {status: Ready}, currentSynthesis: {observedCompositionGeneration: 2}}", Healthy},
		{"eno.azure.io/v1 Composition", "status: {simplified: {status: SynthesisBackoff}}", Degraded},
		{"example.com/v1 Widget", "status: {conditions: [{type: Ready, status: 'True'}]}", Healthy},
		{"example.com/v1 Widget", "status: {conditions: [{type: Ready, status: 'False'}]}", Progressing},
		{"example.com/v1 Widget", "status: {conditions: [{type: Stalled, status: 'True'}]}", Degraded},
		{"example.com/v1 Widget", "metadata: {generation: 2}, status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", Progressing},
		{"example.com/v1 Widget", "status: {conditions: nonsense}", ""},
	} {
		got, ok := NewRules(nil, "").Assess(object(t, c.kind, c.rest))
		if Status(got.Status) != c.want || ok != (c.want != "") {
			t.Errorf("%s {%s}: got %v, %v; want %q", c.kind, c.rest, got, ok, c.want)
		}
	}
}

func TestScriptPrecedence(t *testing.T) {
	says := func(message string) string { return `return {status = "Healthy", message = "` + message + `"}` }
	folder := t.TempDir()
	for _, name := range []string{"a.io/Exact", "a.io/Other", "b.io/Exact", "_.io/_", "Service"} {
		if err := os.MkdirAll(filepath.Join(folder, name), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, name, "health.lua"), []byte("\ufeff"+says(name)+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rules := NewRules(map[string]string{
		perKindKey + "a.io_Exact": says("key"),
		combinedKey:               "a.io/*:\n  health.lua: '" + says("pattern") + "'",
	}, folder)
	for kind, want := range map[string]string{
		"a.io/v1 Exact": "key", "a.io/v1 Other": "pattern", "b.io/v1 Exact": "b.io/Exact", "b.io/v1 Other": "_.io/_", "v1 Service": "Service",
	} {
		if got, _ := rules.Assess(object(t, kind, "")); got.Message != want {
			t.Errorf("%s: got %v, want %q", kind, got, want)
		}
	}
	if got, _ := NewRules(nil, filepath.Join(folder, "absent")).Assess(object(t, "v1 Service", "")); got.Status != v1alpha1.HealthUnknown {
		t.Errorf("with an unreadable folder: got %v", got)
	}
}

func TestScriptsAreConfinedAndBounded(t *testing.T) {
	for script, want := range map[string]string{
		`while true do end`: "more than",
		`while true do pcall(function() while true do end end) end`:                     "more than",
		`local s = "x" while true do s = s .. s end`:                                    "more than 16 MiB",
		`local s, t = ("x"):rep(1e6), {} for i = 1, 1e5 do t[i] = s .. i end`:           "more than 16 MiB",
		`local s, t = ("x"):rep(1e6), {} for i = 1, 99 do t[i] = s end table.concat(t)`: "more than 16 MiB",
		`local s = ("x"):rep(15e6) return s` + strings.Repeat(" .. s", 150):             "more than 16 MiB",
		`return ("x"):rep(1e12)`:                           "more than 16 MiB",
		`local function f() return 1 + f() end return f()`: "overflow",
		`return os.getenv("HOME")`:                         "non-function",
		`return require("os").getenv("HOME")`:              "non-function",
		`return require("io")`:                             "not available",
		`return dofile("health.lua")`:                      "non-function",
		`return {status = "Fine"}`:                         `"Fine" is not a health status`,
		`return 7`:                                         "number instead of a table",
		`return {`:                                         "syntax error",
	} {
		bounded.Run(t, func() {
			got, _ := NewRules(map[string]string{perKindKey + "Secret": script}, "").Assess(object(t, "v1 Secret", ""))
			if got.Status != v1alpha1.HealthUnknown || !strings.Contains(got.Message, want) {
				t.Errorf("%s: got %v, want %q", script, got, want)
			}
		})
	}
}

package rollout

import (
	"bufio"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// cli runs `flotilla rollout` with the words of command, and wants an exit code and some parts in what it prints.
func (a *app) cli(command string, code int, parts ...string) string {
	a.t.Helper()
	return bed.Flotilla(a.t, slices.Concat([]string{"rollout"}, strings.Fields(command), []string{"-n", a.ns})...).Expect(a.t, code, parts...)
}

// Nothing here waits but the commands themselves, as in a pipeline.
func TestCommandsSteerACanary(t *testing.T) {
	a := newApp(t)
	a.apply(`replicas: 2, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}, {pause: {}}]}}`)
	a.cli("status web", 0, "Healthy")
	a.cli("set-image web web=web:2", 0, "image updated")
	a.cli("status web --until-paused", 0, "Paused - CanaryPauseStep")
	a.cli("status web --timeout 200ms", 3)
	a.cli("get", 0, "web", "Canary", "Paused", "1/3")
	a.cli("get web", 0, "revision 2", "web:2", "canary", "1/1 ready")

	a.cli("abort web", 0, "aborted")
	a.cli("status web", 2, "RolloutAborted")
	a.cli("promote web", 1, "use retry")
	a.cli("retry web", 0, "retried")
	a.cli("status web --until-paused", 0, "Paused")
	a.cli("promote web --step 2", 1, "it is at step 1/3")
	a.cli("promote web --step 1", 0, "promoted")
	a.cli("promote web --step 2", 0, "promoted")
	a.cli("status rollout/web", 0, "Healthy")
	a.expectSizes("v1=0 v2=2")

	a.cli("pause web", 0, "paused")
	a.cli("undo web", 0, "rolled back to revision 1")
	a.cli("status web --until-paused", 0, "manually paused")
	a.expectSizes("v1=0 v2=2")
	a.cli("promote web --full", 0, "fully promoted")
	var ro v1alpha1.Rollout
	testbed.Must(t, json.Unmarshal([]byte(a.cli("status web -o json", 0)), &ro))
	if ro.Status.Phase != v1alpha1.RolloutPhaseHealthy || ro.Annotations[v1alpha1.AnnotationRevision] != "3" {
		t.Errorf("revision %s is %s", ro.Annotations[v1alpha1.AnnotationRevision], ro.Status.Phase)
	}
	a.expectSizes("v1=2 v2=0")
}

func TestCommandsRefuseWhatMakesNoSense(t *testing.T) {
	a := newApp(t)
	a.deploy(`strategy: {canary: {}}`)
	for command, want := range map[string]string{
		"status shop":              `"shop" not found`,
		"abort web":                "no update in progress",
		"retry web":                "not aborted",
		"promote web":              "nothing to promote",
		"undo web":                 "no earlier revision",
		"undo web --to-revision 7": "it keeps: 1",
		"set-image web wbe=web:2":  "the containers are: web",
		"get deployment/web":       "is not a Rollout",
		"get web --context other":  `"other"`,
		"promot web":               "unknown command",
	} {
		a.cli(command, 1, want)
	}
	if names := bed.Flotilla(t, "__complete", "rollout", "promote", "-n", a.ns, "w").OK(t); !strings.HasPrefix(names, "web\n") {
		t.Errorf("the completions are %q", names)
	}
}

func TestCommandsReportAMalformedRollout(t *testing.T) {
	a := newApp(t)
	a.deploy(`strategy: {canary: {}}`)
	a.patch(`template: {spec: {containers: [{name: web, image: "web:2", resources: {limits: {cpu: lots}}}]}}`)
	a.cli("status web", 2, "resources.limits.cpu")
	a.cli("get", 0, "Degraded")
	a.cli("undo web", 0, "revision 1")
	a.cli("status web", 0, "Healthy")
}

func TestGetWatchRedrawsTheTree(t *testing.T) {
	a := newApp(t)
	a.template()
	a.deploy(`strategy: {canary: {steps: [{analysis: ` + check + `}]}}`)
	cmd := bed.Command(t.Context(), bed.Fleet.Binary, "rollout", "get", "web", "--watch", "-n", a.ns)
	out, err := cmd.StdoutPipe()
	testbed.Must(t, err)
	testbed.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	lines := bufio.NewScanner(out)
	see := func(word string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), word) {
				return
			}
		}
		t.Fatalf("the command ended without showing %q", word)
	}
	see("revision 1")
	a.setImage("2")
	see("AnalysisRun")
	a.judge("-2-0", "Successful")
	see("ScaledDown")
}

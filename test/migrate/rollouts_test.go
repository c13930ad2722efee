package migrate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// mover returns a function that runs adopt or release for a fleet.
func mover(t *testing.T, namespace, instanceID string) func(args ...string) testbed.Result {
	return func(args ...string) testbed.Result {
		t.Helper()
		return bed.Flotilla(t, append(args, "-n", namespace, "--argocd-namespace", namespace, "--instance-id", instanceID, "--settle", "200ms")...)
	}
}

// healthyTemplate measures a server that is always well, until it is told to stop.
func healthyTemplate(t *testing.T, interval string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok": true}`) }))
	t.Cleanup(server.Close)
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: well}
spec: {metrics: [{name: well, interval: %s, successCondition: result == true, provider: {web: {url: %q, jsonPath: "{$.ok}"}}}]}
`, interval, server.URL)
}

// instances lists the instance id of each Rollout, Experiment and run in a namespace.
func instances(t *testing.T, namespace string) string {
	t.Helper()
	return bed.Kubectl(t, "get", "rollouts,experiments,analysisruns", "-n", namespace, "-o",
		`jsonpath={range .items[*]}{.kind}={.metadata.labels.argo-rollouts\.argoproj\.io/controller-instance-id} {end}`).OK(t)
}

// expectNoMarks looks for our labels, finalizers and root annotation.
func expectNoMarks(t *testing.T, b *testbed.Bed, kinds string, where ...string) {
	t.Helper()
	text := b.Kubectl(t, append([]string{"get", kinds, "-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} ` +
		`{.metadata.labels} {.metadata.finalizers} {.metadata.annotations.flotilla\.dev/root}{"|\n"}{end}`}, where...)...).OK(t)
	for line := range strings.Lines(text) {
		if strings.Contains(line, `"flotilla.dev/`) || !strings.HasSuffix(line, " |\n") {
			t.Errorf("a mark is left: %s", line)
		}
	}
	if text == "" {
		t.Errorf("there are no %s", kinds)
	}
}

// A fleet with no instance id plays the original.
func TestARolloutMovesInTheMiddleOfItsRelease(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	const controllers = "--controllers=rollout,analysis,experiment"
	old := startFleet(t, "", controllers, "--watch-namespaces", ns)
	fleet := startFleet(t, "", controllers, "--watch-namespaces", ns, "--instance-id=middle")
	run := mover(t, ns, "middle")
	const canary = `analysis: {templates: [{templateName: well}]}, steps: [{setWeight: 50},
    {experiment: {templates: [{name: new, specRef: canary}], analyses: [{name: well, templateName: well}]}}]`
	bed.Apply(t, ns, healthyTemplate(t, "1s")+rollout("web", "web:1", "", canary))
	awaitPhase(t, ns, "web", rollouts.RolloutPhaseHealthy)
	bed.Apply(t, ns, rollout("web", "web:2", "", canary))
	measuredBy := func(by *testbed.Fleet) {
		t.Helper()
		start := time.Now()
		testbed.Eventually(t, "both runs to be measured", func() error {
			writes, err := by.Writes(start)
			runs := map[string]bool{}
			for _, w := range writes {
				if w.Resource == "analysisruns" && w.Verb == "patch" {
					runs[w.Name] = true
				}
			}
			if err == nil && len(runs) != 2 {
				err = fmt.Errorf("these are: %v", runs)
			}
			return err
		})
	}
	family := func(id string) {
		t.Helper()
		if got, want := instances(t, ns), fmt.Sprintf("Rollout=%[1]s Experiment=%[1]s AnalysisRun=%[1]s AnalysisRun=%[1]s ", id); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	measuredBy(old)

	run("adopt", "rollout", "web", "--dry-run").Expect(t, 0, "web would be adopted")
	family("")
	run("adopt", "rollout", "web").Expect(t, 0, "rollout "+ns+"/web adopted")
	adopted := time.Now()
	family("middle")
	measuredBy(fleet)
	expectNoWrites(t, old, adopted, "rollouts", "experiments", "analysisruns", "replicasets")
	run("adopt", "ro/web").Expect(t, 0, "is already adopted")

	// Argo Rollouts gives an Experiment its Rollout's labels.
	bed.Kubectl(t, "label", "rollouts,experiments", "--all", "-n", ns, applications.LabelAppSlot+"=1").OK(t)
	run("release", "namespace", ns).Expect(t, 0, "rollout "+ns+"/web released")
	released := time.Now()
	if got := bed.Kubectl(t, "get", "rollouts,experiments", "-n", ns, "-l", applications.LabelAppSlot, "-o", "name").OK(t); strings.TrimSpace(got) != "rollout.argoproj.io/web" {
		t.Errorf("the Application's label is on %q", got)
	}
	family("")
	measuredBy(old)
	expectNoWrites(t, fleet, released, "rollouts", "experiments", "analysisruns", "replicasets")
	var sets appsv1.ReplicaSetList
	testbed.Must(t, bed.Client.List(t.Context(), &sets, client.InNamespace(ns)))
	if ro := get[rollouts.Rollout](t, ns, "web"); len(sets.Items) != 3 || *ro.Status.CurrentStepIndex != 1 || ro.Status.Abort {
		t.Errorf("the release was disturbed: %d ReplicaSets, %+v", len(sets.Items), ro.Status)
	}
}

func TestAdoptRefusesWhatWouldNotBeServed(t *testing.T) {
	t.Parallel()
	ns, unwatched, theirs := bed.Namespace(t), bed.Namespace(t), bed.Namespace(t)
	run := mover(t, ns, "refusing")
	const services = "stableService: stable, canaryService: canary, "
	bed.Apply(t, ns, rollout("good", "web:1", "", "")+rollout("other", "web:1", rollouts.LabelInstanceID+": other", "")+
		rollout("smi", "web:1", "", services+"trafficRouting: {smi: {}}")+
		rollout("alb", "web:1", "", services+"trafficRouting: {alb: {ingress: web, servicePort: 80}}")+
		rollout("stranded", "web:1", rollouts.LabelInstanceID+": refusing.moving", ""))
	bed.Apply(t, unwatched, rollout("good", "web:1", "", ""))
	run("adopt", "rollout", "good").Expect(t, 1, `found no Lease of a fleet "flotilla-refusing"`)
	startFleet(t, ns, "--controllers=rollout", "--watch-namespaces", ns, "--instance-id=refusing")
	stop := renew(t, theirs, lock+"-any")

	run("adopt", "--all", "--argo-rollouts-lease-namespace", theirs).Expect(t, 1, "good adopted", "stranded adopted", "2 of 4 did not move",
		"smi: the fleet could not serve it: spec.strategy.canary.trafficRouting.smi", "alb: it routes by ALB, whose weights Argo Rollouts would reset")
	run("adopt", "rollout/alb", "--force", "--argo-rollouts-lease-namespace", theirs).Expect(t, 1, "it routes by ALB")
	bed.Apply(t, ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: g}, spec: {metrics: [{name: m, provider: {graphite: {}}}]}}
`+rollout("trial", "web:1", "", "steps: [{experiment: {templates: [{name: a, specRef: canary}], analyses: [{name: g, templateName: g}]}}]"))
	run("adopt", "rollout/trial").Expect(t, 1, "steps[0].experiment.analyses[0]", "provider.graphite is not supported")
	run("adopt", "rollout/other").Expect(t, 1, `it belongs to the instance "other"`)
	run("adopt", "rollout/missing").Expect(t, 1, `"missing" not found`)
	run("adopt", "namespace/missing").Expect(t, 1, `"missing" not found`)
	run("adopt", "deployment/web").Expect(t, 1, `cannot move a "deployment"`)
	run("adopt", "namespace", unwatched).Expect(t, 1, "does not watch the namespace "+unwatched)
	bed.Flotilla(t, "adopt", "--all").Expect(t, 1, "name the fleet with --instance-id")
	if got, want := instances(t, ns), "Rollout= Rollout=refusing Rollout=other Rollout= Rollout=refusing Rollout= "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	stop()
	testbed.Must(t, bed.Client.Delete(t.Context(), lease(theirs, lock+"-any", 0)))
	run("adopt", "rollout/alb", "--force", "--argo-rollouts-lease-namespace", theirs).Expect(t, 0, "alb adopted")
	run("adopt", "rollout/other", "--original-instance-id=other").Expect(t, 0, "other adopted")
	run("release", "rollout/other", "--original-instance-id=other").Expect(t, 0, "other released")
	if got := get[rollouts.Rollout](t, ns, "other").Labels[rollouts.LabelInstanceID]; got != "other" {
		t.Errorf("it went back to %q", got)
	}
}

func TestAMoveThatFailsIsUndone(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	bed.Apply(t, ns, rollout("web", "web:1", rollouts.LabelInstanceID+": undone", ""))
	grant(t, "undone", ns, `{apiGroups: [argoproj.io], resources: [rollouts], verbs: ["*"]}`)
	mover(t, ns, "undone")("release", "rollout/web", "--as=someone", "--as-group=undone").Expect(t, 1, "listing Experiments", "forbidden")
	if got := instances(t, ns); got != "Rollout=undone " {
		t.Errorf("it is left as %q", got)
	}
}

func TestReleaseAllWithTheFleetDown(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"down", ""} {
		t.Run("id "+id, func(t *testing.T) {
			t.Parallel()
			ns, labels := bed.Namespace(t), ""
			if id != "" {
				labels = rollouts.LabelInstanceID + ": " + id
			}
			fleet := startFleet(t, ns, "--controllers=rollout", "--watch-namespaces", ns, "--instance-id", id)
			bed.Apply(t, ns, rollout("a", "web:1", labels, "")+rollout("b", "web:1", labels, ""))
			awaitPhase(t, ns, "a", rollouts.RolloutPhaseHealthy)
			awaitPhase(t, ns, "b", rollouts.RolloutPhaseHealthy)
			bed.Kubectl(t, "patch", "-n", ns, "rollout/a", "--type=merge", "-p", `{"metadata":{"finalizers":["flotilla.dev/any","example.com/kept"]}}`).OK(t)
			// Without its id, the fleet that is meant is either another or still at work.
			mover(t, ns, "")("release", "--all", "--fleet-namespace", ns).Expect(t, 1, "2 of 2 did not move")

			fleet.Live()[0].Terminate()
			testbed.Must(t, fleet.All()[0].Wait(t.Context()))
			mover(t, ns, id)("release", "--all", "--fleet-namespace", ns).Expect(t, 0, "a released", "b released")
			expectNoMarks(t, &bed, "rollouts,replicasets", "-n", ns)
			if a := get[rollouts.Rollout](t, ns, "a"); len(a.Labels) > 0 || !slices.Equal(a.Finalizers, []string{"example.com/kept"}) {
				t.Errorf("labels %v, finalizers %v", a.Labels, a.Finalizers)
			}
			mover(t, ns, id)("release", "--all", "--fleet-namespace", ns).Expect(t, 0, "nothing to move")
		})
	}
}

package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

type finding struct{ Kind, Name, Message string }

type findings struct {
	Compared                                                   int
	Unsupported, HealthRules, Disagreements, Prunes, Unchecked []finding
}

// checkAs runs the check as a new user who may get and list everything, and do nothing else.
func checkAs(t *testing.T, user string, args ...string) (found findings) {
	t.Helper()
	grant(t, user, "", `{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}`)
	kubeconfig, err := bed.KubeconfigFor(user, user)
	testbed.Must(t, err)
	testbed.Eventually(t, "the rights", func() error {
		if r := bed.Kubectl(t, "--kubeconfig", kubeconfig, "get", "namespace/default"); r.Code != 0 {
			return errors.New(r.Stderr)
		}
		return nil
	})
	result := bed.Flotilla(t, append([]string{"check", "--kubeconfig", kubeconfig, "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &found); err != nil || len(found.Unchecked) > 0 {
		t.Fatal(err, result)
	}
	return found
}

func TestCheckAgreesWithTheController(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	specs := map[string]string{
		"good":     "steps: [{setWeight: 10}]",
		"router":   "trafficRouting: {ambassador: {mappings: [a]}}",
		"two":      "steps: [{plugin: {name: p}}, {setWeight: 200}]",
		"service":  "stableService: missing",
		"provider": "analysis: {templates: [{templateName: wavefront}]}",
		"template": "analysis: {templates: [{templateName: missing}]}",
		"route":    "trafficRouting: {istio: {virtualService: {name: v}, destinationRule: {name: d, stableSubsetName: s, canarySubsetName: c}}}",
	}
	bed.Apply(t, ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: wavefront},
  spec: {metrics: [{name: m, provider: {wavefront: {query: q}}}]}}`)
	for name, canary := range specs {
		bed.Apply(t, ns, rollout(name, "web:1", "", canary))
	}
	found := checkAs(t, "reader", "-n", ns).Unsupported
	if !slices.ContainsFunc(found, func(f finding) bool {
		return f.Kind == "AnalysisTemplate" && strings.Contains(f.Message, "provider.wavefront")
	}) {
		t.Errorf("the template is not among %v", found)
	}

	startFleet(t, ns, "--controllers=rollout", "--watch-namespaces", ns)
	for name := range specs {
		phase, said := rollouts.RolloutPhaseHealthy, 0
		if name != "good" {
			phase = rollouts.RolloutPhaseDegraded
		}
		awaitPhase(t, ns, name, phase)
		message := get[rollouts.Rollout](t, ns, name).Status.Message
		for _, f := range found {
			if f.Name == name {
				if said++; !strings.Contains(message, f.Message) {
					t.Errorf("%s: the check says %q, the controller %q", name, f.Message, message)
				}
			}
		}
		if (said == 0) != (message == "") {
			t.Errorf("%s: the check has %d findings, and the controller says %q", name, said, message)
		}
	}
}

func TestCheckKnowsWhichRoutesAreShared(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	for _, name := range []string{"stable", "canary"} {
		bed.Apply(t, ns, "{apiVersion: v1, kind: Service, metadata: {name: "+name+"}, spec: {selector: {app: web}, ports: [{port: 80}]}}")
	}
	bed.Apply(t, ns, rollout("web", "web:1", "", "stableService: stable, canaryService: canary, trafficRouting: {istio: {virtualService: {name: web.edge}}}"))
	const refusal = `the routes of namespace "edge" are not shared`
	bed.Flotilla(t, "check", "-n", ns).Expect(t, 2, refusal)
	if result := bed.Flotilla(t, "check", "-n", ns, "--shared-route-namespaces=other,edge"); !strings.Contains(result.Stdout, "Objects checked: 1.") ||
		strings.Contains(result.Stdout, refusal) {
		t.Error(result)
	}
}

func TestCheckNamesWhatItMayNotRead(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	bed.Apply(t, ns, rollout("web", "web:1", "", "stableService: stable"))
	grant(t, "narrow", ns, `{apiGroups: [argoproj.io], resources: [rollouts], verbs: [list]}`)
	bed.Flotilla(t, "check", "-n", ns, "--as=someone", "--as-group=narrow").Expect(t, 1,
		"Not checked:", `cannot get resource "services"`, `cannot list resource "applications"`, "the check is incomplete")
}

// A fleet writes the statuses, which the test then makes into those of an Argo CD that sees things differently.
func TestCompare(t *testing.T) {
	t.Parallel()
	app := newApp(t)
	fleet := startAppFleet(t, app)
	revision := app.Repo.Commit(apptest.Files{
		"a.yaml": apptest.ConfigMap("a", "1") + apptest.ConfigMap("b", "1", "sync-options: ServerSideApply=true"),
	})
	app.Create(apptest.Automated)
	app.WaitSynced(revision)
	app.WaitStatus(applications.Synced, applications.HealthHealthy)
	fleet.Stop()
	// A newer commit is no disagreement.
	app.Repo.Commit(apptest.Files{"c.yaml": apptest.ConfigMap("c", "1")})
	args := []string{"--compare", "-n", app.Control, "--argocd-namespace", app.Control}
	if found := checkAs(t, "comparer", args...); found.Compared != 1 || len(found.Disagreements)+len(found.Prunes)+len(found.HealthRules) > 0 {
		t.Fatalf("%+v", found)
	}

	bed.Apply(t, app.Namespace, apptest.ConfigMap("a", "drifted")+
		apptest.ConfigMap("left", "1", fmt.Sprintf("tracking-id: %s:/ConfigMap:%s/left", app.Name, app.Namespace))+
		apptest.ConfigMap("kept", "1", fmt.Sprintf("tracking-id: %s:/ConfigMap:%s/kept", app.Name, app.Namespace), "sync-options: Prune=false"))
	app.Patch(`status: {health: {status: Degraded}, resources: [
  {version: v1, kind: ConfigMap, namespace: ` + app.Namespace + `, name: a, status: Synced},
  {group: example.com, version: v1, kind: Judged, name: x, status: Synced, health: {status: Healthy}},
  {group: example.com, version: v1, kind: Unjudged, name: x, status: Synced}]}`)
	found := checkAs(t, "comparer", args...)
	for _, want := range []string{
		"sync status: Argo CD says Synced, the fleet OutOfSync", "health: Argo CD says Degraded, the fleet Healthy",
		"/a: Argo CD says Synced, the fleet OutOfSync", "/left: Argo CD says nothing of it, the fleet surplus",
	} {
		if !strings.Contains(fmt.Sprint(found.Disagreements), want) {
			t.Errorf("want %q among %v", want, found.Disagreements)
		}
	}
	if len(found.Prunes) != 1 || !strings.HasSuffix(found.Prunes[0].Message, "/left, automatically") {
		t.Errorf("prunes: %v", found.Prunes)
	}
	if len(found.HealthRules) != 1 || found.HealthRules[0].Kind != "Judged.example.com" {
		t.Errorf("health rules: %v", found.HealthRules)
	}

	app.Patch("spec: {source: {path: missing}}")
	if found := checkAs(t, "comparer", args...); !strings.Contains(fmt.Sprint(found.Disagreements), "the fleet would fail") {
		t.Errorf("%+v", found)
	}
	writes, err := bed.Audit(func(r testbed.Request) bool { return r.User == "comparer" && r.Wrote() })
	if err != nil || len(writes) > 0 {
		t.Errorf("it wrote: %v %v", writes, err)
	}
}

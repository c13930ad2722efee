package rollout

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
)

// A halfway is a state in which one controller leaves a release to the other.
type halfway struct {
	name, strategy string
	// reach follows a new image, and ends in state. finish leads from there to Healthy.
	reach, finish func(*app)
	state         string
}

func halfways() []halfway {
	const services = `stableService: APP-stable, canaryService: APP-canary, `
	nothing, promote := func(*app) {}, (*app).promote
	return []halfway{
		{"settled", `canary: {` + services + `stableMetadata: {labels: {role: stable}}, steps: [{setWeight: 50}]}`, nothing, nothing, "Healthy"},
		{"paused", `canary: {` + services + `steps: [{setWeight: 25}, {setWeight: 50}, {pause: {duration: 1h}}]}`, nothing, promote, "Paused at step 2"},
		{"routed", `canary: {` + services + `trafficRouting: {nginx: {stableIngress: route}}, scaleDownDelaySeconds: 1,
			steps: [{setCanaryScale: {replicas: 1}}, {setWeight: 30}, {pause: {}}]}`, nothing, promote, "Paused at step 2"},
		{"previewed", `blueGreen: {activeService: APP-stable, previewService: APP-canary, autoPromotionEnabled: false, scaleDownDelaySeconds: 1}`,
			nothing, promote, "Paused: BlueGreenPause"},
		{"aborted", `canary: {` + services + `steps: [{setWeight: 50}, {pause: {}}]}`,
			func(a *app) { a.await("Paused"); a.command("abort: true") },
			func(a *app) { a.command("abort: false"); a.await("Paused"); a.promote() }, "Degraded at step 0"},
		{"analysed", `canary: {analysis: {templates: [{templateName: watch}]}, steps: [{setWeight: 50}, {analysis: {templates: [{templateName: job}]}}]}`,
			func(a *app) { a.jobPod() },
			func(a *app) {
				bed.Patch(a.t, a.jobPod(), `{metadata: {annotations: {`+testbed.PlayAnnotation+`: succeed}}}`)
			}, "Progressing at step 1"},
	}
}

const takeoverTemplates = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: watch, labels: %[1]s}
spec: {metrics: [{name: up, interval: 1s, successCondition: result.up, provider: {web: {url: %[2]q}}}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: job, labels: %[1]s}
spec: {metrics: [{name: test, provider: {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: test, image: "test:unready"}]}}}}}}]}`

// jobPod waits for the one pod of an analysis that is running.
func (a *app) jobPod() (found client.Object) {
	a.t.Helper()
	a.expect("running pods of Jobs", "1", func() string {
		n := 0
		for _, pod := range a.pods() {
			if pod.Labels["job-name"] != "" && pod.Status.Phase == "Running" {
				found, n = &pod, n+1
			}
		}
		return fmt.Sprint(n)
	})
	return found
}

// inventory lists all that a change of controllers must leave as it is.
func (a *app) inventory() string {
	var lines []string
	for kind, fields := range map[string]string{
		"rollouts":     "{.status.currentPodHash} {.status.stableRS} {.status.currentStepHash} {.status.phase} {.status.pauseConditions} {.status.canary.weights}",
		"replicasets":  `{.spec.replicas} {.metadata.generation} {.metadata.annotations.rollout\.argoproj\.io/revision}`,
		"pods":         "{.metadata.labels.role} {.metadata.deletionTimestamp}",
		"services":     "{.spec.selector}",
		"ingresses":    "{.metadata.annotations} {.spec}",
		"analysisruns": "{.status.phase} {.spec.terminate}",
		"jobs":         "",
	} {
		out := bed.Kubectl(a.t, "get", kind, "-n", a.ns, "-o", `jsonpath={range .items[*]}{.kind} {.metadata.name} `+fields+`{"\n"}{end}`).OK(a.t)
		lines = append(lines, strings.Split(out, "\n")...)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestTakeoverFromArgoRolloutsAndBack(t *testing.T) {
	argorollouts.Need(t)
	all := newApp(t).named("settled")
	all.labels = `{` + v1alpha1.LabelInstanceID + `: ` + all.ns + `}`
	argo := func() func() {
		return argorollouts.Start(t, bed.Cluster, argorollouts.Options{
			Args: []string{"--instance-id", all.ns, "--namespaced", "--namespace", all.ns, "--leader-elect=false"},
		}).Kill
	}
	fleet := func() func() { return all.ownFleet(3, "--controllers", "rollout,analysis,experiment").Stop }

	var measurements atomic.Int64
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		measurements.Add(1)
		fmt.Fprint(w, `{"up": true}`)
	}))
	t.Cleanup(provider.Close)
	bed.Apply(t, all.ns, fmt.Sprintf(takeoverTemplates, all.labels, provider.URL))
	bed.Apply(t, all.ns, strings.Replace(ingress, "PARTS", all.named("routed").fill(path), 1))

	each := func(do func(*app, halfway)) {
		for _, h := range halfways() {
			do(all.named(h.name), h)
		}
	}
	stop := argo()
	each(func(a *app, h halfway) {
		a.apply(a.fill(`replicas: 2, strategy: {`+h.strategy+`}`), a.name+"-stable", a.name+"-canary")
	})
	each(func(a *app, _ halfway) { a.await("Healthy") })

	for round, next := range []func() func(){fleet, argo} {
		tag := fmt.Sprint(round + 2)
		each(func(a *app, _ halfway) { a.setImage(tag) })
		each(func(a *app, h halfway) { h.reach(a); a.await(h.state) })
		var before string
		all.expect("two inventories alike", "true", func() string {
			earlier := before
			before = all.inventory()
			return fmt.Sprint(before == earlier)
		})
		stop()
		stop = next()

		// An edit that changes nothing shows when the new controller has had its turn.
		each(func(a *app, _ halfway) { a.patch("revisionHistoryLimit: 2" + tag) })
		each(func(a *app, h halfway) { a.await(h.state) })
		measured := measurements.Load()
		all.expect("two more measurements", "true", func() string { return fmt.Sprint(measurements.Load() >= measured+2) })
		if diff := cmp.Diff(before, all.inventory()); diff != "" {
			t.Errorf("handover %d has changed:\n%s", round+1, diff)
		}
		each(func(a *app, h halfway) { h.finish(a) })
		each(func(a *app, _ halfway) {
			a.await("Healthy")
			a.expect("the only revision with pods", "v"+tag+"=2", func() string {
				return strings.Join(slices.DeleteFunc(strings.Fields(a.sizes()), func(size string) bool { return strings.HasSuffix(size, "=0") }), " ")
			})
		})
	}
}

package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const check = `{templates: [{templateName: check}], args: [{name: hash, valueFrom: {podTemplateHashValue: Latest}}]}`

// template has no instance label, whatever the Rollout has: every fleet reads all templates.
func (a *app) template() {
	bed.Apply(a.t, a.ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: check},
		spec: {args: [{name: hash}], metrics: [{name: up, provider: {web: {url: "http://localhost/{{args.hash}}"}}}]}}`)
}

func (a *app) child(suffix string) string {
	return a.name + "-" + a.get().Status.CurrentPodHash + suffix
}

// judge gives the current revision's run, once it exists, a phase.
func (a *app) judge(suffix, phase string) {
	a.t.Helper()
	a.setPhase(suffix, phase, &v1alpha1.AnalysisRun{})
}

func (a *app) setPhase(suffix, phase string, object client.Object) {
	a.t.Helper()
	object.SetNamespace(a.ns)
	testbed.Eventually(a.t, "the child "+suffix, func() error {
		object.SetName(a.child(suffix))
		return bed.Client.Patch(a.t.Context(), object, testbed.MergePatch(a.t, `{status: {phase: `+phase+`}}`))
	})
}

// runs lists the ends of the runs' names, with a ! after those that were told to stop.
func (a *app) runs() string {
	var list v1alpha1.AnalysisRunList
	testbed.Must(a.t, bed.Client.List(a.t.Context(), &list, client.InNamespace(a.ns)))
	var names []string
	for _, run := range list.Items {
		name := strings.TrimPrefix(run.Name, "web-"+run.Labels[v1alpha1.LabelPodTemplateHash])
		if run.Spec.Terminate {
			name += "!"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestATemplateThatCannotBeDecodedStopsNoAbort(t *testing.T) {
	a := newApp(t)
	a.template()
	a.deploy(`replicas: 2, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}, {analysis: ` + check + `}]}}`)
	a.setImage("2")
	a.await("Paused at step 1")
	bed.Apply(t, a.ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: check},
		spec: {metrics: [{name: up, count: 3000000000, provider: {web: {url: "http://localhost"}}}]}}`)
	a.await("Degraded", "cannot decode")
	a.command("abort: true")
	a.expectSizes("v1=2 v2=0")
}

func TestStepAndBackgroundAnalysis(t *testing.T) {
	a := newApp(t)
	a.template()
	a.deploy(`replicas: 2, strategy: {canary: {analysis: ` + check + `, steps: [{setWeight: 50}, {analysis: ` + check + `}]}}`)
	a.setImage("2")
	a.judge("-2", "Running")
	a.judge("-2-1", "Inconclusive")
	a.await("Paused at step 1: InconclusiveAnalysisRun")
	var run v1alpha1.AnalysisRun
	testbed.Must(t, bed.Client.Get(t.Context(), a.key(a.child("-2-1")), &run))
	if got := *run.Spec.Args[0].Value; got != a.get().Status.CurrentPodHash {
		t.Errorf("the argument is %q", got)
	}

	a.promote()
	a.judge("-2-1.1", "Failed")
	a.await("Degraded", "Step-based analysis")
	a.expectSizes("v1=2 v2=0")
	a.expect("runs", "-2! -2-1 -2-1.1", a.runs)

	a.command("abort: false")
	a.judge("-2.1", "Running")
	a.judge("-2-1.2", "Successful")
	a.await("Progressing", "background analysis")
	a.judge("-2.1", "Running, metricResults: [{name: up, phase: Running, count: 1, successful: 1}]")
	a.await("Healthy")
	a.expect("runs", "-2! -2-1 -2-1.1 -2-1.2 -2.1!", a.runs)
}

func TestAForeignRunIsNoEvidence(t *testing.T) {
	a := newApp(t)
	a.template()
	a.deploy(`strategy: {canary: {steps: [{pause: {}}, {analysis: ` + check + `}]}}`)
	a.setImage("2")
	a.await("Paused")
	bed.Apply(t, a.ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, metadata: {name: `+a.child("-2-1")+`}, spec: {metrics: []}, status: {phase: Successful}}`)
	a.promote()
	a.judge("-2-1.1", "Failed")
	a.await("Degraded")
}

func TestPromotionAnalysesAndScaling(t *testing.T) {
	a := newApp(t)
	a.template()
	a.deploy(`replicas: 2, strategy: {blueGreen: {activeService: active, abortScaleDownDelaySeconds: 1,
		prePromotionAnalysis: `+check+`, postPromotionAnalysis: `+check+`}}`, "active")
	a.setImage("2")
	a.judge("-2-pre", "Running")
	a.expectSelects("active", "1")
	a.judge("-2-pre", "Successful")
	a.judge("-2-post", "Running")
	a.expectSelects("active", "2")
	a.patch("replicas: 3")
	a.expectSizes("v1=3 v2=3")

	a.judge("-2-post", "Failed")
	a.await("Degraded", "post-promotion")
	a.expectSelects("active", "1")
	a.expectSizes("v1=3 v2=0")
	a.expect("runs", "-2-post -2-pre", a.runs)
}

func TestExperimentStepAndScaling(t *testing.T) {
	a := newApp(t)
	a.deploy(`replicas: 2, strategy: {canary: {steps: [{experiment: {templates: [{name: old, specRef: stable}, {name: new, specRef: canary}]}}]}}`)
	a.setImage("2")
	a.setPhase("-2-0", "Running", &v1alpha1.Experiment{})
	a.patch("replicas: 3")
	a.expectSizes("v1=3 v2=0")
	a.setPhase("-2-0", "Successful", &v1alpha1.Experiment{})
	a.await("Healthy")
	a.expect("Experiments", "web:1 web:2;", func() (images string) {
		var list v1alpha1.ExperimentList
		testbed.Must(t, bed.Client.List(t.Context(), &list, client.InNamespace(a.ns)))
		for _, e := range list.Items {
			images += fmt.Sprintf("%s %s;", e.Spec.Templates[0].Template.Spec.Containers[0].Image, e.Spec.Templates[1].Template.Spec.Containers[0].Image)
		}
		return images
	})
}

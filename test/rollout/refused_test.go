package rollout

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// refuse has a policy turn down all writes of a resource in the namespace. It returns once a dry run of probe is refused.
func (a *app) refuse(resource, probe string) (allow func()) {
	a.t.Helper()
	bed.Apply(a.t, a.ns, `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: `+a.ns+`}, spec: {
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `+a.ns+`}},
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [`+resource+`]}]},
  validations: [{expression: "false", message: change freeze}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: `+a.ns+`},
  spec: {policyName: `+a.ns+`, validationActions: [Deny]}}`)
	objects, err := testbed.Decode(probe)
	testbed.Must(a.t, err)
	objects[0].SetNamespace(a.ns)
	testbed.Eventually(a.t, "the policy", func() error {
		return testbed.Contains(fmt.Sprint(bed.Client.Create(a.t.Context(), objects[0].DeepCopy(), client.DryRunAll)), "change freeze")
	})
	return func() {
		testbed.Must(a.t, bed.Client.Delete(a.t.Context(), &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: a.ns}}))
	}
}

func (a *app) expectEvent(reason string) {
	a.t.Helper()
	testbed.Eventually(a.t, "the Event "+reason, func() error { return testbed.Contains(a.reasons(), reason) })
}

func TestARolloutScalesAndAbortsWhileItsRouteCannotBeWritten(t *testing.T) {
	a, r := newApp(t), routers()["ALB"]
	route := strings.Replace(r.object, "PARTS", a.fill(r.part), 1)
	bed.Apply(t, a.ns, route)
	a.deploy(`replicas: 2, strategy: {canary: {stableService: web-stable, canaryService: web-canary, abortScaleDownDelaySeconds: 1,
		trafficRouting: {`+r.routing+`}, steps: [{setWeight: 20}, {pause: {}}, {setWeight: 50}, {pause: {}}]}}`, "web-stable", "web-canary")
	a.setImage("2")
	a.await("Paused at step 1")
	allow := a.refuse("ingresses", route)

	a.promote()
	a.expectEvent("TrafficRoutingError")
	a.patch("replicas: 3")
	a.expect("the stable size", "3", func() string { return fmt.Sprint(*a.sets()["1"].Spec.Replicas) })
	if weight := a.get().Status.Canary.Weights.Canary.Weight; weight != 20 {
		t.Errorf("the status has weight %d, which no route has", weight)
	}

	a.command("abort: true")
	a.await("Degraded", "RolloutAborted")
	a.expectSelects("web-canary", "1")
	a.expectSizes("v1=3 v2=0")
	a.expectShares(r, "stable=80,canary=20")
	allow()
	a.expectShares(r, "stable=100,canary=0")
}

func TestARefusedAnalysisRunHoldsUpOnlyItsStep(t *testing.T) {
	a := newApp(t)
	const metrics = `metrics: [{name: up, provider: {web: {url: "http://127.0.0.1:1"}}}]`
	bed.Apply(t, a.ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: check}, spec: {`+metrics+`}}`)
	a.deploy(`replicas: 2, strategy: {canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: check}]}}]}}`)
	allow := a.refuse("analysisruns", `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, metadata: {name: probe}, spec: {`+metrics+`}}`)
	a.setImage("2")
	a.expectEvent("AnalysisRunCreateError")
	a.patch("replicas: 4")
	a.expectSizes("v1=2 v2=2")
	a.await("Progressing at step 1")

	name := a.get().Status.Canary.CurrentStepAnalysisRunStatus.Name
	allow()
	a.expectJSON("argoproj.io/v1alpha1 AnalysisRun "+name, "[.spec.metrics[].name]", "[up]")
}

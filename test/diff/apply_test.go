package diff_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const (
	configMap  = "apiVersion: v1, kind: ConfigMap, "
	widget     = "apiVersion: example.com/v1, kind: Widget, "
	policy     = "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}"
	serverSide = "ServerSideApply=true"
)

func newApplication(t *testing.T, options ...string) *application {
	t.Parallel()
	return newDestination(t).newApplication(t, options...)
}

// deploy syncs a manifest that is not applied yet.
func (a *application) deploy(fields string) {
	a.t.Helper()
	a.must(a.sync(a.expect(fields, v1alpha1.OutOfSync)))
	a.expect(fields, v1alpha1.Synced)
}

func (a *application) expect(fields string, want v1alpha1.SyncStatusCode) compare.Item {
	a.t.Helper()
	item := a.compare(a.manifest(fields))
	if item.Status() != want {
		a.t.Fatalf("%s, and not %s: %.2000s (%v)", item.Status(), want, fmt.Sprint(item.Diff.Predicted), item.Rejection)
	}
	return item
}

func (a *application) mustEdit(path, value string) {
	a.t.Helper()
	if !a.edit(path, value) {
		a.t.Fatalf("the edit of %s was refused", path)
	}
}

func (a *application) field(path ...string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(a.live.Object, path...)
	return fmt.Sprint(value)
}

func TestDefaultsAndNewValuesCostNoRequest(t *testing.T) {
	a := newApplication(t)
	image := func(tag string) string { return strings.Replace(kinds["StatefulSet"].base, "web:1", "web:"+tag, 1) }
	for _, manifest := range []string{policy, widget + "spec: {routes: [{path: /}]}", image("1")} {
		a.live = nil
		before := a.requests.Load()
		a.deploy(manifest)
		testbed.Equal(t, "requests beside the creation", a.requests.Load()-before-1, 0)
	}
	before := a.requests.Load()
	a.deploy(image("2"))
	testbed.Equal(t, "requests beside the patch", a.requests.Load()-before-1, 0)
}

func TestAnObjectTooLargeForARecordLosesWhatLeavesIt(t *testing.T) {
	a := newApplication(t)
	large := "large: " + strings.Repeat("x", 300<<10)
	a.deploy(configMap + "data: {dropped: x, " + large + "}")
	testbed.Equal(t, "record", apply.Annotation(a.live, corev1.LastAppliedConfigAnnotation), "")
	a.mustEdit("data added", "x")
	a.deploy(configMap + "data: {" + large + "}")
	testbed.Equal(t, "dropped and added", a.field("data", "dropped")+a.field("data", "added"), "<nil>x")
}

func TestAMoveToServerSideApplyKeepsWhatOthersAdded(t *testing.T) {
	a := newApplication(t)
	a.deploy(widget + "spec: {size: 1, listeners: [{name: a}]}")
	a.mustEdit("spec listeners 1", "{name: added}")
	a.subject.App.Spec.SyncPolicy.SyncOptions = []string{serverSide}
	a.expect(widget+"spec: {size: 1, listeners: [{name: a}]}", v1alpha1.Synced)
	a.deploy(widget + "spec: {listeners: [{name: a}]}")
	testbed.Equal(t, "spec", a.field("spec"), "map[colour:red listeners:[map[name:a port:80] map[name:added port:80]]]")
	testbed.Equal(t, "record", apply.Annotation(a.live, corev1.LastAppliedConfigAnnotation), "")
}

func TestServerSideApplyTakesOverFromTheNamedManager(t *testing.T) {
	a := newApplication(t, serverSide)
	old := a.manifest(configMap + "data: {kept: x, dropped: x}")
	old.SetNamespace(a.namespace)
	var err error
	a.live, err = applier.New(a.client, "helm").Create(a.ctx, old)
	a.must(err)
	a.deploy(configMap + "data: {kept: x}")
	testbed.Equal(t, "without the annotation", a.field("data"), "map[dropped:x kept:x]")
	a.subject.App.Annotations = map[string]string{"argocd.argoproj.io/client-side-apply-migration-manager": "helm"}
	a.deploy(configMap + "data: {kept: x}")
	testbed.Equal(t, "with it", a.field("data"), "map[kept:x]")
}

func TestAFieldThatTheServerDropsIsAskedAboutAgain(t *testing.T) {
	a := newApplication(t)
	const manifest = widget + "spec: {shape: round}"
	a.deploy(manifest)
	before := a.requests.Load()
	a.expect(manifest, v1alpha1.Synced)
	a.memo.Expire()
	a.expect(manifest, v1alpha1.Synced)
	testbed.Equal(t, "dry runs", a.requests.Load()-before, 1)
}

func TestADeniedDryRunIsAboutItsObjectAlone(t *testing.T) {
	a := newApplication(t)
	a.deploy(policy)
	a.mustEdit("spec ingress 0 ports 0 endPort", "90")
	bed.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [networkpolicies]}]
  validations: [{expression: "false", reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, a.namespace))
	testbed.Eventually(t, "the policy", func() error {
		if a.edit("metadata labels a", "b") {
			return fmt.Errorf("%s can still be edited", a.name)
		}
		return nil
	})
	a.expect(strings.Replace(policy, "80", "81, endPort: 90, protocol: TCP", 1), v1alpha1.OutOfSync)
	c, err := a.subject.Compare(a.ctx, compare.Input{Manifests: []*unstructured.Unstructured{a.manifest(policy), a.manifest(configMap + "data: {}")}, Live: a})
	a.must(err)
	testbed.Equal(t, "statuses", fmt.Sprint(c.Items[0].Status(), " ", c.Items[1].Status(), " ", c.Items[1].Drifted()), "OutOfSync Unknown false")
	testbed.Equal(t, "conditions", fmt.Sprint(len(c.Warnings), " ", c.Warnings[0].Type), "1 ComparisonError")
}

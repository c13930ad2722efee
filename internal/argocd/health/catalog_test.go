package health

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/internal/argocd"
)

func TestEveryRuleOfTheCatalogCompiles(t *testing.T) {
	rules := readCatalog(catalogText)
	for i, r := range rules {
		if _, err := r.steps(); err != nil || r.isGeneral() != (i == len(rules)-1) {
			t.Errorf("rule %d, for %v: %v", i+1, r.kinds, err)
		}
		// YAML splits a pattern at its commas unless it is quoted.
		if err := argocd.CheckGlobs(r.kinds...); err != nil || slices.ContainsFunc(r.kinds, func(k string) bool { return !strings.Contains(k, "/") }) {
			t.Errorf("%v: %v", r.kinds, err)
		}
	}
}

func TestCustomResources(t *testing.T) {
	const widget, sealed, route = "example.com/v1 Widget", "bitnami.com/v1alpha1 SealedSecret", "gateway.networking.k8s.io/v1 HTTPRoute"
	const edited = "metadata: {generation: 2}, "
	for _, c := range []struct {
		kind, rest string
		want       Status
		message    string
	}{
		{widget, "", "", ""},
		{widget, edited + "status: {observedGeneration: 1}", "", ""},
		{widget, "status: {phase: Pending, state: {phase: Failed}, conditions: [7, {type: Available, status: 'False'}]}", "", ""},
		{widget, "status: {phase: Failed, message: no disk}", Degraded, "no disk"},
		{widget, "status: {state: provisioning}", Progressing, "status.state is provisioning"},
		{widget, "status: {conditions: [{type: Ready, status: 'False', reason: CreateFailed}]}", Degraded, "Ready is False/CreateFailed"},
		{widget, edited + "status: {observedGeneration: 1, phase: Failed}", Progressing, unobserved.Message},
		{widget, edited + "status: {observedGeneration: abc, phase: Ready}", Healthy, ""},
		{widget, "status: {phase: Failed, message: " + strings.Repeat("x", 9999) + "}", Degraded, strings.Repeat("x", maxMessage-3) + "..."},
		{"certificates.k8s.io/v1 CertificateSigningRequest", "status: {conditions: [{type: Failed, status: 'True'}]}", "", ""},
		{sealed, "", "", ""},
		{sealed, "status: {conditions: [{type: Synced, status: 'False', message: no key}]}", Degraded, "no key"},
		{"keda.sh/v1alpha1 ScaledObject", "status: {}", "", ""},
		{"cdi.kubevirt.io/v1beta1 DataVolume", "status: {phase: WaitForFirstConsumer, conditions: [{type: Ready, status: 'False'}]}", Healthy, ""},
		{"kustomize.toolkit.fluxcd.io/v1 Kustomization", edited + "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'False', observedGeneration: 2, message: m}]}", Degraded, "m"},
		{"kustomize.toolkit.fluxcd.io/v1 Kustomization", edited + "spec: {}, status: {observedGeneration: -1}", Progressing, unobserved.Message},
		{"source.toolkit.fluxcd.io/v1 HelmRepository", edited + "spec: {type: oci}, status: {observedGeneration: -1}", "", ""},
		{"cert-manager.io/v1 Certificate", "status: {conditions: [{type: Ready, status: 'True'}, {type: Issuing, status: 'False', reason: Failed}]}", Healthy, ""},
		{"apps.kruise.io/v1beta1 StatefulSet", "spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {readyReplicas: 2, updatedReadyReplicas: 0}", Healthy, ""},
		{route, "status: {parents: []}", "", ""},
		{route, "status: {parents: [{conditions: [{type: Accepted, status: 'True'}]}, {conditions: [{type: Accepted, status: 'False', message: m}]}]}", Degraded, "m"},
		{route, edited + "status: {parents: [{conditions: [{type: Accepted, status: 'False', observedGeneration: 1}]}, {conditions: [{type: Accepted, status: 'True', observedGeneration: 2}]}]}", Healthy, ""},
	} {
		got, ok := NewRules(nil, "").Assess(object(t, c.kind, c.rest))
		if Status(got.Status) != c.want || got.Message != c.message || ok != (c.want != "") {
			t.Errorf("%s {%.200s}: got %v, %v; want %q, %q", c.kind, c.rest, got, ok, c.want, c.message)
		}
	}
}

func TestTheCatalogsKindsHaveARule(t *testing.T) {
	rules := NewRules(nil, "")
	for kind, want := range map[string]bool{
		"Certificate.cert-manager.io": true, "Bucket.s3.aws.upbound.io": true, "Policy.kyverno.io": true,
		"Widget.example.com": false, "Application.argoproj.io": false,
	} {
		if rules.Has(schema.ParseGroupKind(kind)) != want {
			t.Errorf("%s: want %v", kind, want)
		}
	}
}

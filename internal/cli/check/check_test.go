package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func run(t *testing.T, stdin string, args ...string) (output string, code int) {
	t.Helper()
	var out strings.Builder
	cmd := Command(kube.NewFlags())
	cmd.SilenceUsage = true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	code = kube.ExitCode(cmd.ExecuteContext(t.Context()))
	return out.String(), code
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func argo(kind, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: " + kind + "\nmetadata: {name: web}\nspec: {" + spec + "}\n"
}

func slice(manifest string) string {
	return "{apiVersion: eno.azure.io/v1, kind: ResourceSlice, metadata: {name: a}, spec: {resources: [{manifest: '" + manifest + "'}]}}"
}

const (
	pods        = "selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}, "
	workload    = "workloadRef: {apiVersion: apps/v1, kind: Deployment, name: elsewhere}, "
	destination = "project: p, destination: {name: remote, namespace: n1}, "
	certificate = "{apiVersion: example.org/v1, kind: Certificate, metadata: {name: c}}\n"
)

func TestFiles(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{argo("Rollout", pods+"strategy: {canary: {stableService: elsewhere, analysis: {templates: [{templateName: elsewhere}]}}}"), ""},
		{argo("Rollout", workload+"strategy: {canary: {}}"), ""},
		{argo("Rollout", workload+"strategy: {canary: {trafficRouting: {smi: {}}}}"), "trafficRouting.smi: Forbidden"},
		{argo("Rollout", "workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: a}"), "spec.workloadRef: Unsupported value"},
		{argo("Rollout", pods+"strategy: {canary: {newer: true}}"), "spec.strategy.canary.newer: unknown field"},
		{argo("Rollout", "replicas: many"), "replicas"},
		{argo("Rollout", "template: {spec: {containers: [{resources: {limits: {cpu: lots}}}]}}"), "resources.limits.cpu"},
		{argo("Rollout", "template: {spec: {containers: [{resources: {limits: {cpu: '1e-999999999'}}}]}}"), "resources.limits.cpu"},
		{argo("AnalysisTemplate", "metrics: [{name: m, count: '{{args.n}}', provider: {web: {url: u}}}]"), ""},
		{argo("ClusterAnalysisTemplate", "metrics: [{name: m, provider: {kayenta: {}}}]"), "spec.metrics[0]: provider.kayenta is not supported"},
		{argo("AnalysisRun", "metrics: [{name: m, provider: {graphite: {}}}]"), "provider.graphite is not supported"},
		{argo("AnalysisRun", "metrics: [{name: m, provider: {graphite: {}}}]") + "status: {phase: Successful}", ""},
		{argo("Application", destination+"source: {repoURL: r, path: a}") + "status: {sourceType: Plugin}", "a plugin rendered"},
		{argo("Application", destination+"source: {repoURL: r, path: a, directory: {recurse: true}}") + "status: {sourceType: Plugin}", ""},
		{argo("Application", destination+"sources: [{repoURL: r, path: a}, {repoURL: r, ref: v}]") + "status: {sourceTypes: [Plugin, '']}", "a plugin rendered"},
		{argo("Application", destination+"source: {repoURL: r, path: a}") + "status: {sync: {status: Unknown}, history: [{id: 0}]}", "whether a plugin deployed it"},
		{argo("Application", destination+"source: {repoURL: r, path: a}, syncPolicy: {syncOptions: [Force=true]}"), "Force=true has no effect"},
		{"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {resource.exclusion: x}}", "resource.exclusion has no effect"},
		{"{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {argocd.argoproj.io/secret-type: repository}}, stringData: {pasword: x}}", "pasword has no effect"},
		{argo("Experiment", "templates: [], duration: soon"), "Experiment web"},
		{argo("Application", destination+"source: {repoURL: 'https://example.com/r', path: p}"), ""},
		{argo("Application", destination+"sources: [{repoURL: r, path: p}, {repoURL: r, path: p, plugin: {}}]"), "source 2 of 2: plugin is not supported"},
		{argo("Application", destination+"sourceHydrator: {}"), "sourceHydrator is not supported"},
		{argo("AppProject", "signatureKeys: [{keyID: a}]"), "signature checks are not supported"},
		{"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {timeout.reconciliation: often}}", "timeout.reconciliation"},
		{"{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: a}, spec: {}}", "spec.template: Required"},
		{"{apiVersion: v1, kind: DeploymentConfig, metadata: {name: a}}", "use apps.openshift.io/v1"},
		{"{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: a}, spec: {lookupPolicy: {local: true}}}", "lookupPolicy.local"},
		{"{apiVersion: eno.azure.io/v1, kind: Composition, metadata: {name: a}, spec: {synthesizer: {labelSelector: {}}}}", "labelSelector"},
		{"{apiVersion: eno.azure.io/v1, kind: Symphony, metadata: {name: a}}", "Symphony is not supported"},
		{slice(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`), ""},
		{slice(`{"apiVersion": "eno.azure.io/v1", "kind": "Patch", "metadata": {"name": "a"}}`), "Patch a: the kind Patch is not supported"},
		{slice(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "annotations": {"eno.azure.io/overrides": "[]"}}}`), "overrides is not supported"},
		{slice(`{`), "spec.resources[0]: not a Kubernetes object"},
		{"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}}", ""},
		{"{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}}", ""},
		{certificate, "Certificate.example.org\n    Argo CD may have a rule"},
		{certificate + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {resource.customizations.health.example.org_Certificate: x}}", ""},
	} {
		output, code := run(t, c.file, "-")
		if want := min(len(c.want), 1) * kube.ExitDegraded; code != want || !strings.Contains(output, c.want) {
			t.Errorf("%s\nwant %q and exit code %d, got %d:\n%s", c.file, c.want, want, code, output)
		}
		saved := "\ufeff# saved on Windows\r\n---\r\n---\r\n" + strings.ReplaceAll(c.file, "\n", "\r\n") + "\r\n---\r\n"
		if again, _ := run(t, saved, "-f", "-"); again != output {
			t.Errorf("as saved:\n%s\nclean:\n%s", again, output)
		}
	}
}

func TestMisspeltKinds(t *testing.T) {
	for head, want := range map[string]string{
		"argoproj.io/v1alpha1, kind: Rolout":                "did you mean Rollout of argoproj.io/v1alpha1?",
		"argoproj.io/v1alpha1, kind: rollouts":              "did you mean Rollout of",
		"argoproj.io/v1alpha1, kind: AnalysisTempalte":      "did you mean AnalysisTemplate of",
		"apps.openshift.io/v1, kind: Deploymentconfig":      "did you mean DeploymentConfig of",
		"eno.azure.io/v1, kind: Synthesiser":                "did you mean Synthesizer of",
		"argoproj.com/v1alpha1, kind: Application":          "use argoproj.io/v1alpha1",
		"apps/v1, kind: Rollout":                            "use argoproj.io/v1alpha1",
		"argoproj.io/v1alpha1, kind: ApplicationSet":        "",
		"argoproj.io/v1alpha1, kind: Workflow":              "",
		"image.openshift.io/v1, kind: ImageStreamTag":       "",
		"rollouts.kruise.io/v1beta1, kind: Rollout":         "",
		"resource.k8s.io/v1, kind: ResourceSlice":           "",
		"apiextensions.crossplane.io/v1, kind: Composition": "",
	} {
		output, _ := run(t, "{apiVersion: "+head+", metadata: {name: a}}", "-")
		if refused := strings.Contains(output, "Unsupported"); refused != (want != "") || !strings.Contains(output, want) || refused && strings.Contains(output, "health") {
			t.Errorf("%s: want %q, got:\n%s", head, want, output)
		}
	}
}

func TestFolders(t *testing.T) {
	root := folder(t, map[string]string{
		"a/b/rollout.YML": argo("Rollout", pods), "values.yaml": "replicas: 3", ".git/x.yaml": "[", "notes.txt": "[", "broken.yaml": "a: [",
		"kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
	})
	output, code := run(t, "", root, "-o", "json")
	var r report
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&r); err != nil || code != kube.ExitDegraded || r.Objects != 1 || len(r.HealthRules) > 0 ||
		len(r.Unsupported) != 1 || filepath.Base(r.Unsupported[0].File) != "rollout.YML" ||
		len(r.Unchecked) != 1 || filepath.Base(r.Unchecked[0].File) != "broken.yaml" {
		t.Errorf("%v, exit code %d:\n%s", err, code, output)
	}
	for want, args := range map[string][]string{
		"not a Kubernetes object": {filepath.Join(root, "values.yaml")},
		"no such file":            {filepath.Join(root, "missing")},
		"no Kubernetes object":    {t.TempDir()},
		"takes no files":          {root, "--compare"},
		"health rules":            {root, "--health-rules", filepath.Join(root, "missing")},
	} {
		if output, code := run(t, "", args...); code != kube.ExitFailure || !strings.Contains(output, want) {
			t.Errorf("%v: want %q, got exit code %d:\n%s", args, want, code, output)
		}
	}
}

func TestHealthRuleFolders(t *testing.T) {
	rules := folder(t, map[string]string{"example.org/Certificate/health.lua": "return {}"})
	file := certificate + "---\n{apiVersion: example.com/v1, kind: Plain, metadata: {name: a}}"
	if output, _ := run(t, file, "-", "--argocd-health-rules", rules); !strings.Contains(output, "Argo CD has a rule") || strings.Contains(output, "Plain") {
		t.Error(output)
	}
	if output, code := run(t, file, "-", "--argocd-health-rules", rules, "--health-rules", rules); code != 0 {
		t.Error(output)
	}
}

func TestTheExamplesPass(t *testing.T) {
	examples, _ := filepath.Glob("../../../examples/*.yaml")
	if output, _ := run(t, "", examples...); len(examples) == 0 || !strings.Contains(output, "Objects checked") || strings.Contains(output, "Unsupported") {
		t.Error(output)
	}
}

func TestEndlessInputIsRefusedWithinBounds(t *testing.T) {
	var c checker
	bounded.Run(t, func() { c.checkFile(t.Context(), "-", bounded.Endless("# more\n"), true) })
	if got := fmt.Sprint(c.Unchecked); !strings.Contains(got, "larger than 256 MiB") {
		t.Errorf("got %s", got)
	}
}

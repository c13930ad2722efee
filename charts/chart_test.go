package charts

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func helm(t *testing.T, args ...string) testbed.Result {
	t.Helper()
	testbed.Need(t, "helm")
	result, err := testbed.Capture(exec.CommandContext(t.Context(), "helm", args...))
	testbed.Must(t, err)
	return result
}

type rendered []*unstructured.Unstructured

// render leaves the CRDs out unless the values ask for them, since they are most of the text.
func render(t *testing.T, values string, args ...string) rendered {
	t.Helper()
	args = append([]string{"template", "flotilla", "flotilla", "-n", "fleet", "--set", "crds.install=false", "--set", values}, args...)
	objects, err := testbed.Decode(helm(t, args...).OK(t))
	testbed.Must(t, err)
	return objects
}

func (r rendered) names(kinds ...string) (names []string) {
	for _, obj := range r {
		if slices.Contains(kinds, obj.GetKind()) {
			names = append(names, obj.GetName())
		}
	}
	return names
}

func (r rendered) text(t *testing.T, kinds ...string) string {
	data, err := json.Marshal(slices.DeleteFunc(slices.Clone(r), func(obj *unstructured.Unstructured) bool {
		return !slices.Contains(kinds, obj.GetKind())
	}))
	testbed.Must(t, err)
	return string(data)
}

func (r rendered) statefulSet(t *testing.T) appsv1.StatefulSetSpec {
	var sets []appsv1.StatefulSet
	testbed.Must(t, yaml.UnmarshalStrict([]byte(r.text(t, "StatefulSet")), &sets))
	return sets[0].Spec
}

const everyFamily = "applications.enabled=true,compositions.enabled=true"

func TestLint(t *testing.T) {
	helm(t, "lint", "--strict", "flotilla", "--values", "testdata/everything.yaml").OK(t)
}

func TestScalingLeavesPodsAlone(t *testing.T) {
	want := render(t, "replicas=3").statefulSet(t).Template
	for values, replicas := range map[string]*int32{"replicas=0": new(int32(0)), "replicas=7": new(int32(7)), "autoscaling.enabled=true": nil} {
		set := render(t, values).statefulSet(t)
		if diff := cmp.Diff(want, set.Template) + cmp.Diff(replicas, set.Replicas); diff != "" {
			t.Errorf("%s:\n%s", values, diff)
		}
	}
}

func TestGoMemLimit(t *testing.T) {
	for values, want := range map[string][]string{
		"resources.limits.memory=1Gi":                       {"858993459"},
		"resources.limits.memory=1.5G":                      {"1200000000"},
		"resources.limits.memory=500000000":                 {"400000000"},
		"resources.limits=null":                             nil,
		"extraEnv[0].name=GOMEMLIMIT,extraEnv[0].value=off": {"off"},
	} {
		var got []string
		for _, env := range render(t, values).statefulSet(t).Template.Spec.Containers[0].Env {
			if env.Name == "GOMEMLIMIT" {
				got = append(got, env.Value)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", values, got, want)
		}
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		"replica=3":                          "replica",
		"replicas=three":                     "/replicas",
		"replicas=-1":                        "/replicas",
		"metrics.serviceMonitor.enable=true": "enable",
		"crds.skip={rollout}":                "/crds/skip",
		"resources.limits.memory=1GB":        "/resources/limits/memory",
		"autoscaling.enabled=true,autoscaling.minReplicas=11":             "minReplicas",
		"rollouts.enabled=false,deploymentConfigs.enabled=false":          "enable at least one",
		"compositions.enabled=true,compositions.synthesisNamespace=fleet": "synthesisNamespace",
	} {
		if r := helm(t, "template", "flotilla", "-n", "fleet", "--set", values); r.Code == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%s: exit code %d: %s", values, r.Code, r.Stderr)
		}
	}
}

func TestWildcardsComeOnlyWithBroadRights(t *testing.T) {
	for values, want := range map[string]bool{
		"replicas=3":                false,
		"applications.enabled=true": true,
		"compositions.enabled=true": true,
		everyFamily + ",applications.broadRights=false,compositions.broadRights=false": false,
	} {
		if got := strings.Contains(render(t, values).text(t, "Role", "ClusterRole"), `"*"`); got != want {
			t.Errorf("%s: wildcards granted: %t", values, got)
		}
	}
}

func TestNamespacedInstallHasNothingClusterWide(t *testing.T) {
	r := render(t, "applications.enabled=true,watchNamespaces={a,b}")
	for _, obj := range r {
		if !slices.Contains([]string{"fleet", "argocd", "a", "b"}, obj.GetNamespace()) {
			t.Errorf("%s %s is in namespace %q", obj.GetKind(), obj.GetName(), obj.GetNamespace())
		}
	}
}

func TestCRDs(t *testing.T) {
	r := render(t, "crds.install=true,deploymentConfigs.enabled=true,applications.enabled=true,crds.skip={rollouts}")
	want := []string{"applications.argoproj.io", "appprojects.argoproj.io", "deploymentconfigs.apps.openshift.io", "imagestreams.image.openshift.io"}
	got := slices.Sorted(slices.Values(r.names("CustomResourceDefinition")))
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if kept := strings.Count(r.text(t, "CustomResourceDefinition"), `"helm.sh/resource-policy":"keep"`); kept != len(want) {
		t.Errorf("only %d would survive an uninstall", kept)
	}
}

func TestOpenShiftsGroupsComeOnlyOnRequestAndStayOnceThere(t *testing.T) {
	fresh, upgraded := render(t, "crds.install=true"), render(t, "crds.install=true", "--api-versions", "apps.openshift.io/v1")
	has := func(r rendered) bool {
		return slices.Contains(r.names("CustomResourceDefinition"), "deploymentconfigs.apps.openshift.io")
	}
	if has(fresh) || !has(upgraded) {
		t.Errorf("the CRD is in a fresh cluster: %t, and in one that had it: %t", has(fresh), has(upgraded))
	}
	if !strings.Contains(fresh.text(t, "StatefulSet"), "deploymentconfig") {
		t.Error("where the renderer cannot see the cluster, DeploymentConfigs would stop being served")
	}
}

func TestTheChartHoldsNoProjectThatCouldReplaceTheUsers(t *testing.T) {
	r := render(t, "applications.enabled=true")
	if len(r.names("AppProject")) > 0 || !strings.Contains(r.text(t, "StatefulSet"), "--default-project=true") {
		t.Error("the chart, not the fleet, makes the default project")
	}
}

func TestLeasesHaveAPriorityOfTheirOwn(t *testing.T) {
	for values, want := range map[string]int{
		"replicas=3": 2, "leasePriority=false": 0, "watchNamespaces={a}": 0, "watchNamespaces={a},leasePriority=true": 2,
	} {
		if got := render(t, values).names("FlowSchema", "PriorityLevelConfiguration"); len(got) != want {
			t.Errorf("%s: got %v", values, got)
		}
	}
}

func TestOpenShiftKeepsItsOwnKinds(t *testing.T) {
	r := render(t, "crds.install=true", "--api-versions", "security.openshift.io/v1")
	if text := r.text(t, "CustomResourceDefinition", "ClusterRole", "StatefulSet"); strings.Contains(text, "deploymentconfig") || strings.Contains(text, "imagestream") {
		t.Error("DeploymentConfigs or ImageStreams are served")
	}
}

func TestPolicyForOCNeedsAClusterThatServesIt(t *testing.T) {
	const kind, all = "MutatingAdmissionPolicy", "crds.install=true,deploymentConfigs.enabled=true"
	served := []string{"--api-versions", "admissionregistration.k8s.io/v1/" + kind}
	with, without, second := render(t, all, served...), render(t, all), render(t, "deploymentConfigs.enabled=true", served...)
	if got := []int{len(with.names(kind)), len(without.names(kind)), len(second.names(kind))}; !slices.Equal(got, []int{1, 0, 0}) {
		t.Errorf("got %v policies", got)
	}
}

func TestOptionalParts(t *testing.T) {
	kinds := []string{"ServiceMonitor", "PrometheusRule", "HorizontalPodAutoscaler", "NetworkPolicy", "ConfigMap"}
	if names := render(t, "replicas=3").names(kinds...); len(names) > 0 {
		t.Errorf("on by default: %v", names)
	}
	r := render(t, "fullnameOverride=ships", "--values", "testdata/everything.yaml")
	if names := r.names(kinds...); len(names) != 4+1+3 {
		t.Errorf("want one of each, the policy for Redis and three dashboards, got %v", names)
	}
	if rules := r.text(t, "PrometheusRule"); !strings.Contains(rules, `{job=\"ships\",namespace=\"fleet\"}`) || strings.Contains(rules, `job=\"flotilla\"`) {
		t.Errorf("the alerts do not select this release: %s", rules)
	}
	pod := r.statefulSet(t).Template.Spec
	if len(pod.InitContainers) != 1 || len(pod.Volumes) != 2 || pod.PriorityClassName != "system-cluster-critical" || len(pod.ImagePullSecrets) != 1 {
		t.Errorf("the pod lacks an extra: %+v", pod)
	}
}

func TestEveryValueIsInTheReference(t *testing.T) {
	reference, err := os.ReadFile("../docs/reference.md")
	testbed.Must(t, err)
	text, err := os.ReadFile("flotilla/values.yaml")
	testbed.Must(t, err)
	var values map[string]any
	testbed.Must(t, yaml.Unmarshal(text, &values))
	var check func(path string, values map[string]any)
	check = func(path string, values map[string]any) {
		for key, value := range values {
			if strings.Contains(string(reference), "`"+path+key+"`") {
				continue
			}
			if nested, _ := value.(map[string]any); len(nested) > 0 {
				check(path+key+".", nested)
			} else {
				t.Errorf("%s%s is missing", path, key)
			}
		}
	}
	check("", values)
}

func TestANetworkPolicyLetsReplicasProbeEachOther(t *testing.T) {
	r := render(t, "networkPolicy.enabled=true,networkPolicy.from[0].ipBlock.cidr=10.0.0.0/8,networkPolicy.egress[0].ports[0].port=443")
	const replicas = `{"podSelector":{"matchLabels":{"app.kubernetes.io/instance":"flotilla","app.kubernetes.io/name":"flotilla"}}}`
	if policy := r.text(t, "NetworkPolicy"); !strings.Contains(policy, `"10.0.0.0/8"}},`+replicas) || !strings.Contains(policy, `{"ports":[{"port":8080}],"to":[`+replicas) {
		t.Errorf("got %s", policy)
	}
}

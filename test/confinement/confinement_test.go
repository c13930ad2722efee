// Package confinement_test checks that the editor of one namespace cannot borrow the fleet's rights in another.
package confinement_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// The editor works in "own", and aims at what is in "other" and at a Rollout in "released".
// Kubernetes' own edit role is not aggregated here, so a role stands in for its right to create ReplicaSets.
const surroundings = `
{apiVersion: v1, kind: Namespace, metadata: {name: own}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: other}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: released}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token, namespace: other}, stringData: {api-key: a, app-key: b}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: private, namespace: other}, spec: {metrics: [{name: m, provider: {web: {url: u}}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: replicasets}, rules: [{apiGroups: [apps], resources: [replicasets], verbs: [create]}]}
`

const (
	pods       = `template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}`
	replicaSet = `apiVersion: apps/v1, kind: ReplicaSet, spec: {selector: {matchLabels: {app: web}}, ` + pods + `}`
)

func rollout(canary string) string {
	return `apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {selector: {matchLabels: {app: web}}, ` + pods + `, strategy: {canary: {` + canary + `}}}`
}

// routed also creates the two Services that a router needs.
func routed(t *testing.T, bed *testbed.Bed, name, routing string) string {
	for _, side := range []string{"stable", "canary"} {
		bed.Apply(t, "own", fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s-%s}, spec: {clusterIP: None}}", name, side))
	}
	return rollout(fmt.Sprintf("stableService: %s-stable, canaryService: %[1]s-canary, trafficRouting: {%s}", name, routing))
}

func analysis(args, provider string) string {
	return `apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, spec: {args: [` + args + `], metrics: [{name: m, provider: {` + provider + `}}]}`
}

func secretArg(name string) string {
	return analysis(`{name: s, valueFrom: {secretKeyRef: {name: "`+name+`", key: api-key}}}`, `web: {url: "{{args.s}}"}`)
}

func TestAnEditorStaysInItsNamespace(t *testing.T) {
	testbed.Need(t, "helm")
	bed := testbed.New(t, testbed.Options{Level: testbed.StandIn, Replicas: 1, Audit: true, Manifests: []string{surroundings}})
	editor := newEditor(t, bed)

	t.Run("rights", func(t *testing.T) {
		for _, c := range []struct{ namespace, fields string }{
			{"other", rollout("")},
			{"own", "apiVersion: argoproj.io/v1alpha1, kind: Application"},
			{"own", "apiVersion: argoproj.io/v1alpha1, kind: AppProject"},
			{"own", "apiVersion: eno.azure.io/v1, kind: Composition"},
			{"own", "apiVersion: eno.azure.io/v1, kind: ResourceSlice"},
			{"", "apiVersion: eno.azure.io/v1, kind: Synthesizer"},
			{"", "apiVersion: argoproj.io/v1alpha1, kind: ClusterAnalysisTemplate"},
		} {
			if err := editor.Create(t.Context(), object(t, c.namespace, "web", c.fields)); !apierrors.IsForbidden(err) {
				t.Errorf("%s: got %v", c.fields, err)
			}
		}
	})

	for _, c := range []struct{ name, fields, want string }{
		{"istio", routed(t, bed, "istio", `istio: {virtualService: {name: web.other}}`), `"other" are not shared`},
		{"gateway", routed(t, bed, "gateway", `plugins: {argoproj-labs/gatewayAPI: {namespace: other, httpRoute: web}}`), `"other" are not shared`},
		{"template", rollout(`steps: [{analysis: {templates: [{templateName: private}]}}]`), "not found"},
		{"secret", secretArg("token"), "in namespace own"},
		{"secret-by-path", secretArg("../../other/secrets/token"), "../../other"},
		{"account", analysis("", `datadog: {query: q, secretRef: {name: token, namespaced: true}}`), "in namespace own"},
		{"tag", `apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, spec: {` + pods +
			`, strategy: {rollingParams: {pre: {failurePolicy: Retry, tagImages: [{to: {name: "web:live", namespace: other}}]}}}}`, "deployer may not update it"},
	} {
		t.Run(c.name, func(t *testing.T) {
			attempt := object(t, "own", c.name, c.fields)
			testbed.Must(t, editor.Create(t.Context(), attempt))
			awaitStatus(t, editor, attempt, c.want)
		})
	}

	t.Run("job", func(t *testing.T) {
		const job = `job: {metadata: {namespace: other}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}`
		run := object(t, "own", "job", analysis("", job))
		testbed.Must(t, editor.Create(t.Context(), run))
		awaitStatus(t, editor, run, "job-name")
		var jobs batchv1.JobList
		if testbed.Must(t, bed.Client.List(t.Context(), &jobs)); len(jobs.Items) != 1 || jobs.Items[0].Namespace != "own" {
			t.Errorf("the Jobs are %v", jobs.Items)
		}
	})

	t.Run("root annotation and slot label", func(t *testing.T) {
		root := object(t, "released", "web", rollout(""))
		forged := object(t, "own", "forged", replicaSet)
		forged.SetLabels(map[string]string{"app": "web", "rollouts-pod-template-hash": "forged"})
		shard.Inherit(forged, root)
		testbed.Must(t, errors.Join(editor.Create(t.Context(), forged), bed.Client.Create(t.Context(), root)))
		awaitStatus(t, bed.Client, root, "phase:Healthy")
		var after appsv1.ReplicaSet
		if testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKeyFromObject(forged), &after)); metav1.GetControllerOf(&after) != nil {
			t.Errorf("it was adopted by %v", after.OwnerReferences)
		}
	})

	requests, err := bed.Audit(func(r testbed.Request) bool { return r.Namespace == "other" && bed.Fleet.Replica(r.User) != nil })
	testbed.Must(t, err)
	for _, r := range requests {
		if r.Resource != "localsubjectaccessreviews" {
			t.Errorf("the fleet sent %s %s", r.Verb, r.URI)
		}
	}
	if len(requests) == 0 {
		t.Error("the audit log lacks even the review of the deployer's rights")
	}
}

// newEditor binds all of the chart's roles for users in the namespace "own".
func newEditor(t *testing.T, bed *testbed.Bed) client.Client {
	rendered := bed.Helm(t, "template", "flotilla", "../../charts/flotilla", "--namespace", "flotilla",
		"--show-only", "templates/rbac-users.yaml", "--set", "applications.enabled=true,compositions.enabled=true").OK(t)
	bed.Apply(t, "", rendered)
	roles, err := testbed.Decode(rendered)
	testbed.Must(t, err)
	var names []string
	for _, role := range roles {
		names = append(names, role.GetName())
	}
	for _, name := range append(names, "replicasets") {
		bed.Apply(t, "own", fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %q},
			roleRef: {kind: ClusterRole, name: %[1]q}, subjects: [{kind: User, name: editor}]}`, name))
	}
	editor, err := client.New(bed.ConfigFor(t, "editor"), client.Options{Mapper: bed.Client.RESTMapper()})
	testbed.Must(t, err)
	// The authorizer learns of bindings in order, and this one was the last.
	testbed.Eventually(t, "the editor's rights", func() error {
		return editor.Create(t.Context(), object(t, "own", "web", replicaSet), client.DryRunAll)
	})
	return editor
}

// object takes the insides of a YAML flow mapping.
func object(t *testing.T, namespace, name, fields string) *unstructured.Unstructured {
	objects, err := testbed.Decode(fmt.Sprintf("{metadata: {namespace: %q, name: %q}, %s}", namespace, name, fields))
	testbed.Must(t, err)
	return objects[0]
}

func awaitStatus(t *testing.T, c client.Reader, of *unstructured.Unstructured, want string) {
	t.Helper()
	testbed.Eventually(t, "a status with "+want, func() error {
		err := c.Get(t.Context(), client.ObjectKeyFromObject(of), of)
		if status := fmt.Sprint(of.Object["status"]); err == nil && !strings.Contains(status, want) {
			return errors.New(status)
		}
		return err
	})
}

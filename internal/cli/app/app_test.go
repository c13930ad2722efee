package app

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSecretsAreMaskedButShowWhatChanges(t *testing.T) {
	const head = "apiVersion: v1, kind: Secret, metadata: {annotations: {token: hunter2, flotilla.dev/generated-for: hunter2, note: visible, kubectl.kubernetes.io/last-applied-configuration: hunter2}}, "
	before := parse[unstructured.Unstructured](t, head+"data: {same: hunter2, changed: hunter2, gone: hunter2}")
	after := parse[unstructured.Unstructured](t, head+"data: {same: hunter2, changed: hunter22}, stringData: hunter2")
	secrets := argocd.NewSecretMask(map[string]string{"resource.sensitive.mask.annotations": "other, token"})
	for _, sides := range [][2]*unstructured.Unstructured{{before, nil}, {nil, after}, {before, after}} {
		var out strings.Builder
		if err := printDiff(&out, "Secret s", secrets.Hide(sides[:]...)); err != nil || strings.Contains(out.String(), "hunter2") {
			t.Errorf("%v\n%s", err, &out)
		}
		want := []string{"note: visible"}
		if sides[0] != nil && sides[1] != nil {
			want = []string{"-  changed: ++++++++\n", "+  changed: ++++++++++++\n", "-  gone: ++++++++\n", "   same: ++++++++\n"}
		}
		for _, line := range want {
			if !strings.Contains(out.String(), line) {
				t.Errorf("%q is not in\n%s", line, &out)
			}
		}
	}
}

func TestWaitIsNotFooledByAnOldStatus(t *testing.T) {
	const (
		manual    = "spec: {source: {path: a}}, "
		automated = "spec: {source: {path: a}, syncPolicy: {automated: {}}}, "
		synced    = "sync: {status: Synced, comparedTo: {source: {path: a}}}, "
		drifted   = "sync: {status: OutOfSync, comparedTo: {source: {path: a}}}, "
		invalid   = "sync: {status: Unknown, comparedTo: {destination: {name: typo}}}, conditions: [{type: InvalidSpecError}]"
		healthy   = "health: {status: Healthy}"
		degraded  = "health: {status: Degraded}"
	)
	for text, want := range map[string]string{
		manual + "status: {" + synced + healthy + "}": "reached",
		manual: "waits",
		"spec: {source: {path: a}, destination: {name: east}}, status: {" + synced + healthy + "}":                                                                  "waits",
		"spec: {source: {path: a}, ignoreDifferences: [{kind: Pod}]}, status: {" + synced + healthy + "}":                                                           "waits",
		"spec: {destination: {name: east}}, status: {" + invalid + "}":                                                                                              "waits",
		"spec: {destination: {name: typo}}, status: {" + invalid + "}":                                                                                              "fails",
		"spec: {source: {path: b}}, status: {" + synced + healthy + "}":                                                                                             "waits",
		manual + "operation: {}, status: {" + synced + healthy + "}":                                                                                                "waits",
		manual + "metadata: {annotations: {argocd.argoproj.io/refresh: hard}}, status: {" + synced + healthy + "}":                                                  "waits",
		manual + "status: {reconciledAt: '2026-01-01T00:00:00Z', operationState: {phase: Succeeded, finishedAt: '2026-01-01T00:00:01Z'}, " + synced + healthy + "}": "waits",
		manual + "status: {" + synced + degraded + "}":                                                                                                              "fails",
		manual + "status: {operationState: {phase: Failed, syncResult: {}}, " + drifted + healthy + "}":                                                             "fails",
		manual + "status: {operationState: {phase: Failed, syncResult: {revision: older}}, " + drifted + healthy + "}":                                              "waits",
		automated + "status: {" + drifted + degraded + "}":                                                                                                          "waits",
		automated + "status: {conditions: [{type: SyncError}], " + drifted + healthy + "}":                                                                          "fails",
	} {
		got := "waits"
		if reached, failure := (goal{sync: true, health: true, operation: true}).check(parse[v1alpha1.Application](t, text)); failure != nil {
			got = "fails"
		} else if reached {
			got = "reached"
		}
		if got != want {
			t.Errorf("%s: it %s, want %s", text, got, want)
		}
	}
}

func TestRollbackChoosesAnEntry(t *testing.T) {
	const history = "status: {history: [{id: 3, revision: a}, {id: 4, revision: b, source: {repoURL: r}}, {id: 5, revisions: [c], sources: [{repoURL: r}]}]}"
	for _, c := range []struct{ app, id, want string }{
		{history, "", "b[]"},
		{history, "5", "[c]"},
		{history, "3", "does not record its source"},
		{history, "0", "not an ID"},
		{"", "", "no earlier sync"},
		{"spec: {syncPolicy: {automated: {}}}, " + history, "", "automated sync"},
	} {
		sync, err := rollbackTo(parse[v1alpha1.Application](t, c.app), strings.Fields(c.id))
		got := fmt.Sprint(err)
		if err == nil {
			got = sync.Revision + fmt.Sprint(sync.Revisions)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestResourcesAreFoundByName(t *testing.T) {
	app := parse[v1alpha1.Application](t, "status: {resources: [{group: apps, kind: Deployment, namespace: a, name: web}, {kind: Service, namespace: a, name: web}, {kind: Service, namespace: b, name: web}]}")
	for name, want := range map[string]string{
		"deployment/web": "{apps Deployment web a}", "Deployment.apps/a/web": "{apps Deployment web a}", "Service/b/web": "{ Service web b}",
		"Service/web": "matches 2 objects", "web": "not among",
	} {
		if got := fmt.Sprint(findResource(app, name)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

package decide

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

var noon = time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)

func application(t *testing.T, fields string) *v1alpha1.Application {
	t.Helper()
	app := &v1alpha1.Application{}
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), app); err != nil {
		t.Fatal(err)
	}
	app.Spec.Source = &v1alpha1.ApplicationSource{RepoURL: "r"}
	return app
}

func TestAutomate(t *testing.T) {
	ref := compare.Ref{Key: apply.Key{Kind: "Pod", Name: "a"}, Version: "v1"}
	same := compare.Item{Ref: ref, Desired: ref.Stub(), Live: ref.Stub()}
	drifted := compare.Item{Ref: ref, Desired: ref.Stub(), Live: ref.Stub(), Diff: diff.Result{Modified: true}}
	surplus := compare.Item{Ref: ref, Live: ref.Stub()}
	last := func(phase, revision, sync string) string {
		return fmt.Sprintf(`operationState: {phase: %s, finishedAt: "2026-01-05T11:59:59Z", operation: {sync: {%s}},
  syncResult: {revision: %s, source: {repoURL: r}}}`, phase, sync, revision)
	}
	wanted := compare.Item{Ref: ref, Live: ref.Stub()}
	apply.Annotate(wanted.Live, "helm.sh/resource-policy", "keep")
	kept := func(message string) string {
		return strings.Replace(last("Succeeded", "new", ""), "syncResult: {", fmt.Sprintf("syncResult: {resources: [{kind: Pod, name: a, status: PruneSkipped, message: %q}], ", message), 1)
	}
	failedHeal := func(count int, message string) string {
		return strings.Replace(last("Failed", "new", fmt.Sprint("autoHealAttemptsCount: ", count)), "syncResult: {",
			fmt.Sprintf("syncResult: {resources: [{kind: Pod, namespace: shop, name: a, status: SyncFailed, message: %q}], ", message), 1)
	}
	healed := strings.Replace(failedHeal(1, `namespaces "shop" not found`), "11:59:59", "11:59:50", 1)
	elsewhere := strings.Replace(last("Succeeded", "new", ""), "operation: {", "operation: {info: [{name: Destination server, value: old}], ", 1)
	type items = []compare.Item
	for name, c := range map[string]struct {
		policy, status string
		items          items
		want           string
	}{
		"in sync":                      {"", "", items{same}, "nothing"},
		"switched off":                 {"enabled: false", "", items{drifted}, "nothing"},
		"first":                        {"", "", items{drifted}, "full"},
		"a new revision":               {"selfHeal: true", last("Succeeded", "old", ""), items{drifted}, "full"},
		"a fix":                        {"", last("Failed", "old", ""), items{drifted}, "full"},
		"running":                      {"", last("Running", "old", ""), items{drifted}, "nothing"},
		"drift":                        {"", last("Succeeded", "new", ""), items{drifted}, "nothing"},
		"self-heal":                    {"selfHeal: true", last("Succeeded", "new", ""), items{drifted}, "partial 1"},
		"third self-heal":              {"selfHeal: true", last("Succeeded", "new", "autoHealAttemptsCount: 2"), items{drifted}, "wait 5s"},
		"longest wait":                 {"selfHeal: true", last("Succeeded", "new", "autoHealAttemptsCount: 999"), items{drifted}, "wait 4m59s"},
		"after a failure":              {"selfHeal: true", last("Failed", "new", ""), items{drifted}, "Failed last sync"},
		"its namespace may have come":  {"selfHeal: true", healed, items{drifted}, "partial 2"},
		"but not at once":              {"selfHeal: true", failedHeal(3, `namespaces "shop" not found`), items{drifted}, "Failed last sync"},
		"after a refused self-heal":    {"selfHeal: true", strings.Replace(healed, "not found", "is forbidden", 1), items{drifted}, "Failed last sync"},
		"healing a new destination":    {"selfHeal: true", elsewhere, items{drifted}, "full"},
		"a new destination alone":      {"", elsewhere, items{drifted}, "nothing"},
		"after a dry run":              {"selfHeal: true", last("Succeeded", "new", "dryRun: true"), items{drifted}, "full"},
		"after a partial by hand":      {"selfHeal: true", last("Succeeded", "new", "resources: [{kind: Pod, name: b}]"), items{drifted}, "full"},
		"after inline manifests":       {"selfHeal: true", last("Succeeded", "new", "manifests: [a]"), items{drifted}, "full"},
		"surplus":                      {"", "", items{same, surplus}, "nothing"},
		"prune":                        {"prune: true", "", items{same, surplus}, "full"},
		"prune of everything":          {"prune: true", "", items{surplus}, "Skipping sync"},
		"a prune that was put off":     {"prune: true", kept("kept: needed"), items{same, surplus}, "partial 1"},
		"a prune still put off":        {"prune: true", kept("kept: needed"), items{same, wanted}, "nothing"},
		"an object that was another's": {"prune: true", kept("ignored (owned)"), items{same, surplus}, "nothing"},
		"a kept object heals nothing":  {"prune: true, selfHeal: true", last("Succeeded", "new", ""), items{same, wanted}, "nothing"},
		"allowEmpty":                   {"prune: true, allowEmpty: true", "", items{surplus}, "full"},
	} {
		app := application(t, fmt.Sprintf("spec: {syncPolicy: {automated: {%s}}}, status: {%s}", c.policy, c.status))
		d, got := automate(app, newTarget(app.Spec.Source, nil, "new", nil), c.items, noon), "nothing"
		switch {
		case d.Refusal != "":
			got = d.Refusal
		case d.Wait > 0:
			got = fmt.Sprint("wait ", d.Wait)
		case d.Start != nil && len(d.Start.Sync.Resources) > 0:
			got = fmt.Sprint("partial ", d.Start.Sync.SelfHealAttemptsCount)
		case d.Start != nil:
			got = "full"
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyThePolicysOwnRetriesEndWithIt(t *testing.T) {
	const waiting = `finishedAt: "2026-01-05T11:59:59Z", `
	for _, c := range []struct {
		policy, state, by string
		want              bool
	}{
		{"enabled: false", waiting, "automated: true", true},
		{"", waiting, "automated: true", false},
		{"enabled: false", "", "automated: true", false},
		{"enabled: false", waiting, "automated: true, username: applicationset-controller", false},
		{"enabled: false", waiting, "", false},
	} {
		app := application(t, fmt.Sprintf("spec: {syncPolicy: {automated: {%s}}}, status: {operationState: {%soperation: {initiatedBy: {%s}}}}", c.policy, c.state, c.by))
		if withdrawn(app) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestRetriesBackOff(t *testing.T) {
	app := application(t, "operation: {sync: {}, retry: {limit: 6}}")
	beginOperation(app, noon)
	var waits []time.Duration
	for endAttempt(app, v1alpha1.OperationFailed, "no", noon); argocd.Running(app); endAttempt(app, v1alpha1.OperationFailed, "no", noon) {
		at, _ := retryAt(app.Status.OperationState)
		waits = append(waits, at.Sub(noon))
	}
	if got := fmt.Sprint(waits, app.Operation, app.Status.History); got != "[10s 20s 40s 1m20s 2m40s 3m0s] <nil> []" {
		t.Errorf("got %s", got)
	}
}

func TestARequestWrittenOverTheRunningOneIsKept(t *testing.T) {
	app := application(t, "operation: {sync: {}}")
	beginOperation(app, noon)
	pin(app, Latest(app))
	app.Operation.Sync.Prune = true
	if endAttempt(app, v1alpha1.OperationSucceeded, "", noon); app.Operation == nil || len(app.Status.History) != 1 {
		t.Errorf("request %v, history %v", app.Operation, app.Status.History)
	}
}

func TestASelfHealKeepsItsRevisionAndGivesUp(t *testing.T) {
	app := application(t, `spec: {syncPolicy: {automated: {selfHeal: true}, retry: {limit: -1, refresh: true}}},
  status: {operationState: {phase: Succeeded, operation: {sync: {}}, syncResult: {revision: old, source: {repoURL: r}}}}`)
	ref := compare.Ref{Key: apply.Key{Kind: "Pod", Name: "a"}, Version: "v1"}
	drifted := []compare.Item{{Ref: ref, Desired: ref.Stub(), Diff: diff.Result{Modified: true}}}
	app.Operation = automate(app, TargetOf(app), drifted, noon).Start
	beginOperation(app, noon)
	for range 6 {
		if got := TargetOf(app).Revisions; got[0] != "old" {
			t.Fatalf("retry %d syncs %q", app.Status.OperationState.RetryCount, got)
		}
		endAttempt(app, v1alpha1.OperationFailed, "no", noon)
	}
	if argocd.Running(app) {
		t.Error("it is still retried")
	}
}

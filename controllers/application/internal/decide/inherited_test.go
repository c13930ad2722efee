package decide

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// holding is an object whose manifest says "git". Its other field is left to whoever writes it.
func holding(kind, name, value, other string) compare.Item {
	ref := compare.Ref{Key: apply.Key{Kind: kind, Name: name}, Version: "v1"}
	with := func(value string) *unstructured.Unstructured {
		obj := ref.Stub()
		obj.Object["data"] = map[string]any{"list": []any{value, other}}
		return obj
	}
	return compare.Item{Ref: ref, Desired: with("git"), Live: with(value), Diff: diff.Result{Live: with(value), Predicted: with("git"), Modified: value != "git"}}
}

func TestAnUpgradeStartsNoSync(t *testing.T) {
	pod := func(name, value string) compare.Item { return holding("Pod", name, value, "") }
	same, changed, missing, surplus, doubted, rejected := pod("b", "git"), pod("a", "old"), pod("a", "old"), pod("a", "git"), pod("a", "git"), pod("a", "guess")
	missing.Live, missing.Diff.Live = nil, nil
	surplus.Desired, surplus.Diff = nil, diff.Result{}
	doubted.Doubt, rejected.Rejection = errors.New("down"), errors.New("down")
	type items = []compare.Item
	var many items
	for i := range 2*entriesPerMessage + 1 {
		many = append(many, pod(fmt.Sprint(i), "old"))
	}
	for name, c := range map[string]struct {
		// comparisons come one after the other. In one that is nil, the kind of an object that only status lists is unreadable.
		comparisons []items
		was         v1alpha1.SyncStatusCode
		// commit and byHand happen after the first comparison.
		commit, byHand, ours bool
		// unsynced says that the last sync was of an earlier commit.
		unsynced bool
		want     string
	}{
		"changed":                        {comparisons: []items{{changed}, {changed}}},
		"newly rendered":                 {comparisons: []items{{missing}, {missing}}},
		"newly surplus":                  {comparisons: []items{{surplus, same}, {surplus, same}}},
		"many":                           {comparisons: []items{many, many}},
		"after a comparison that failed": {comparisons: []items{{changed}}, was: v1alpha1.SyncUnknown},
		"in doubt at first":              {comparisons: []items{{doubted}, {changed}, {changed}}},
		"in doubt later":                 {comparisons: []items{{changed}, {doubted}, {rejected}, {changed}}},
		"unreadable later":               {comparisons: []items{{surplus, same}, nil, {surplus, same}}},
		"another field is written":       {comparisons: []items{{changed}, {holding("Pod", "a", "old", "new")}}},
		"edited":                         {comparisons: []items{{changed}, {pod("a", "new")}}, want: "a"},
		"edited after a doubt":           {comparisons: []items{{doubted}, {changed}, {pod("a", "new")}}, want: "a"},
		"deleted":                        {comparisons: []items{{changed}, {missing}}, want: "a"},
		"mended, and edited back":        {comparisons: []items{{changed}, {pod("a", "git")}, {changed}}, want: "a"},
		"another object is edited":       {comparisons: []items{{changed, same}, {changed, pod("b", "new")}}, want: "b"},
		"an edit after a commit that changed nothing": {comparisons: []items{{changed, same}, {changed, pod("b", "new")}}, unsynced: true, want: "b"},
		"a commit that awaits its sync":               {comparisons: []items{{changed, pod("b", "new")}}, was: v1alpha1.OutOfSync, unsynced: true, want: "all"},
		"a new commit":                                {comparisons: []items{{changed}, {changed}}, commit: true, want: "all"},
		"a sync by hand":                              {comparisons: []items{{surplus, same}, {surplus, same}}, byHand: true, want: "a"},
		"it was OutOfSync before":                     {comparisons: []items{{changed}}, was: v1alpha1.OutOfSync, want: "a"},
		"no upgrade":                                  {comparisons: []items{{changed}}, ours: true, want: "a"},
	} {
		app := application(t, `spec: {syncPolicy: {automated: {selfHeal: true, prune: true}}},
  status: {operationState: {phase: Succeeded, operation: {sync: {}}, syncResult: {revision: one, source: {repoURL: r}}}}`)
		app.Status.Resources = []v1alpha1.ResourceStatus{{Kind: "Pod", Name: "a", Status: c.was}}
		current, got := newTarget(app.Spec.Source, nil, "one", nil), ""
		if c.unsynced {
			app.Status.OperationState.SyncResult.Revision = "zero"
		}
		for i, found := range c.comparisons {
			comparison := &compare.Comparison{Items: found}
			if found == nil {
				comparison.Unread = app.Status.Resources
			}
			found, app.Status.Conditions = excuseInherited(app, current, comparison, !c.ours && (i == 0 || len(app.Status.Conditions) > 0), noon)
			if op := automate(app, current, found, noon).Start; op != nil {
				if i != len(c.comparisons)-1 {
					t.Errorf("%s: comparison %d starts a sync", name, i)
				}
				if len(op.Sync.Resources) == 0 {
					got = "all"
				}
				for _, r := range op.Sync.Resources {
					got += r.Name
				}
			}
			if c.commit {
				current.Revisions = []string{"two"}
			}
			if c.byHand {
				app.Status.OperationState.StartedAt = *stamp(noon.Add(time.Second))
			}
		}
		if got != c.want {
			t.Errorf("%s: it syncs %q, and not %q", name, got, c.want)
		}
		if slices.ContainsFunc(app.Status.Conditions, func(c v1alpha1.ApplicationCondition) bool { return len(c.Message) > 3400 }) {
			t.Errorf("%s: a message has no room for a long name", name)
		}
	}
}

func TestTheRecordOfDriftSaysNothingOfASecretsValues(t *testing.T) {
	if driftOf(holding("Secret", "a", "one", ""), noon) != driftOf(holding("Secret", "a", "two", ""), noon) {
		t.Error("the digest depends on the value")
	}
}

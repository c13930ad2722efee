package resource

import (
	"iter"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

func TestWalks(t *testing.T) {
	entries := list(
		item("A", "late", "readiness-group=1", "deletion-group=-1"),
		item("A", "plain"),
		item("A", "peer", "deletion-group=2"),
		item("Widget", "custom", "readiness-group=-100"),
		item("ConfigMap", "config"),
		`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"crd"},"spec":{"group":"test.dev","names":{"kind":"Widget"}}}`,
	)
	for _, tc := range []struct {
		walk        func([]*Entry) iter.Seq[*Entry]
		stuck, want string
	}{
		{ApplyOrder, "", "crd custom config plain peer late"},
		{ApplyOrder, "plain", "crd custom config plain peer"},
		{ApplyOrder, "crd", "crd config"},
		{DeletionOrder, "", "plain custom late peer config crd"},
		{DeletionOrder, "plain", "plain custom late peer config crd"},
		{DeletionOrder, "late", "plain custom late"},
	} {
		var visited []string
		for e := range tc.walk(Entries(sliced(t, nil, entries))) {
			if visited = append(visited, e.Key.Name); e.Key.Name != tc.stuck {
				*e.State = enov1.ResourceState{Reconciled: true, Ready: &metav1.Time{}, Deleted: true}
			}
		}
		if got := strings.Join(visited, " "); got != tc.want {
			t.Errorf("with %q stuck: visited %s, want %s", tc.stuck, got, tc.want)
		}
	}
}

func TestTombstonesComeLastAndHoldUpNothing(t *testing.T) {
	before := sliced(t, nil, list(item("ConfigMap", "old"), item("A", "old-late", "readiness-group=1")))
	for stuck, want := range map[string]string{
		"":    "new user old old-late",
		"old": "new user old old-late",
		"new": "new old", // the old one may be in its way
	} {
		var visited []string
		for e := range ApplyOrder(Entries(sliced(t, before, list(item("ConfigMap", "new"), item("A", "user"))))) {
			if visited = append(visited, e.Key.Name); e.Key.Name != stuck {
				*e.State = enov1.ResourceState{Reconciled: true, Ready: &metav1.Time{}, Deleted: e.Tombstone}
			}
		}
		if got := strings.Join(visited, " "); got != want {
			t.Errorf("with %q stuck: visited %s, want %s", stuck, got, want)
		}
	}
}

func TestNext(t *testing.T) {
	ready := enov1.ResourceState{Reconciled: true, Ready: &metav1.Time{}}
	for name, tc := range map[string]struct {
		settings            Settings
		state               enov1.ResourceState
		tombstone, teardown bool
		want                Step
	}{
		"new":                            {want: Converge},
		"ready":                          {state: ready, want: Settled},
		"ready, with an interval":        {state: ready, settings: Settings{Interval: time.Second}, want: Recheck},
		"dropped":                        {tombstone: true, want: Remove},
		"pruned":                         {tombstone: true, state: enov1.ResourceState{Deleted: true}, want: Settled},
		"an orphan is still pruned":      {tombstone: true, settings: Settings{Orphan: true}, want: Remove},
		"an orphan outlives a teardown":  {teardown: true, settings: Settings{Orphan: true}, state: ready, want: Leave},
		"a disabled one is never erased": {tombstone: true, settings: Settings{Disabled: true}, want: Leave},
		"a kept one is not pruned":       {tombstone: true, settings: Settings{Keep: true}, want: Leave},
		"torn down":                      {teardown: true, state: ready, want: Remove},
	} {
		if got := (&Entry{Tombstone: tc.tombstone, State: &tc.state}).Next(tc.settings, tc.teardown); got != tc.want {
			t.Errorf("%s: got step %d, want %d", name, got, tc.want)
		}
	}
}

func TestTheResourceOverridesItsComposition(t *testing.T) {
	r, err := parse(item("A", "a", "replace=false", "reconcile-interval=1ms"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := r.Settings(map[string]string{
		enov1.Prefix + "replace": "true", enov1.Prefix + "deletion-strategy": "Orphan", enov1.Prefix + "use-default-reconcile-interval": "true",
	})
	if want := (Settings{Interval: time.Second, Orphan: true}); err != nil || got != want {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestReadiness(t *testing.T) {
	now, then := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	live := &unstructured.Unstructured{}
	if err := live.UnmarshalJSON([]byte(`{"kind":"A","size":"1Gi","conditions":[{"type":"Bare","status":"True"},
		{"type":"Up","status":"True","reason":"Yes","lastTransitionTime":"2026-01-01T00:00:00Z"},{"type":"Down","status":"False","reason":"No"}]}`)); err != nil {
		t.Fatal(err)
	}
	for checks, want := range map[string]time.Time{ // zero: not ready
		"self.kind.lowerAscii() == 'a'":                     now,
		"compareResourceQuantities(self.size, '900Mi') > 0": now,
		"composition.metadata.deletionTimestamp == null":    now,
		"composition.metadata.name == ''":                   now,
		"self.conditions.filter(c, c.type == 'Up')":         then,
		"true; self.conditions.filter(c, c.type == 'Up')":   now,
		"self.conditions.filter(c, c.type != 'Up')":         {},
		"true; false":        {},
		"self.status.absent": {},
		"'true'":             {},
		"lists.range(9999).all(a, lists.range(9999)[0] == 0)": {},
	} {
		since, ready := checker(t).Ready(t.Context(), strings.Split(checks, "; "), live, now)
		if ready == want.IsZero() || ready && !since.Equal(want) {
			t.Errorf("%s: got %v since %v, want %v", checks, ready, since, want)
		}
	}
}

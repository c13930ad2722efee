package ownership

import (
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/election"
)

func TestRivalsOverlap(t *testing.T) {
	type list = []string
	roots := func(namespaces ...string) map[string][]string { return map[string][]string{"c": namespaces} }
	for name, c := range map[string]struct {
		theirs            Scope
		watched, confined list
		want              bool
	}{
		"both watch all":           {Scope{Controllers: list{"c"}, Roots: roots()}, nil, nil, true},
		"another controller":       {Scope{Controllers: list{"d"}}, nil, nil, false},
		"one watches all":          {Scope{Controllers: list{"c"}, Namespaces: list{"a"}}, nil, nil, true},
		"a namespace in common":    {Scope{Controllers: list{"c"}, Namespaces: list{"a", "b"}}, list{"b", "c"}, nil, true},
		"none in common":           {Scope{Controllers: list{"c"}, Namespaces: list{"a"}}, list{"b"}, nil, false},
		"confined apart":           {Scope{Controllers: list{"c"}, Roots: roots("a")}, nil, list{"b"}, false},
		"confined together":        {Scope{Controllers: list{"c"}, Roots: roots("a")}, nil, list{"a"}, true},
		"their glob misses":        {Scope{Controllers: list{"c"}, Roots: roots("a", "team-*")}, nil, list{"b"}, false},
		"their glob matches":       {Scope{Controllers: list{"c"}, Roots: roots("a", "team-*")}, nil, list{"team-b"}, true},
		"only ours is confined":    {Scope{Controllers: list{"c"}, Roots: roots()}, nil, list{"a"}, true},
		"format 1 cannot be known": {Scope{Controllers: list{"c"}}, nil, list{"a"}, false},
	} {
		if got := (Rival{scopes: []Scope{c.theirs}}).Overlaps("c", c.watched, c.confined); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestARivalThatRestartsIsNotGone(t *testing.T) {
	start := time.Now()
	running := func(renewed time.Duration) election.View {
		return election.View{Members: []election.Peer{{Note: `{"controllers":["c"]}`}}, Since: start.Add(-time.Hour), Renewed: start.Add(renewed)}
	}
	var rivals Rivals
	for _, step := range []struct {
		what string
		at   time.Duration
		view election.View
		want bool
	}{
		{"Leases left long ago", 0, running(-time.Hour), false},
		{"a renewal", time.Second, running(time.Second), true},
		{"a restart", 50 * time.Second, election.View{Since: start.Add(-time.Hour)}, true},
		{"its end", 62 * time.Second, election.View{}, false},
	} {
		rival := rivals.Update(election.View{Since: start}, map[string]election.View{"other": step.view}, start.Add(step.at))["other"]
		if got := rival.Overlaps("c", nil, nil) && rival.Precedes(false); got != step.want {
			t.Errorf("after %s, the fleet waits: %t", step.what, got)
		}
	}
}

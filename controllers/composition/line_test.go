package composition

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

// Only a head watches the ledger, so a line whose head does not know that it is one would stall for good.
func TestEveryHeadKnowsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		told := map[types.NamespacedName]bool{}
		places := map[types.NamespacedName]place{}
		l := newLines(func(key types.NamespacedName) { told[key] = true })
		keys := rapid.SampledFrom([]types.NamespacedName{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}})
		t.Repeat(map[string]func(*rapid.T){
			"join": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				places[key] = place{rapid.SampledFrom([]string{"", "web"}).Draw(t, "line"), rapid.Uint64Max(3).Draw(t, "rank")}
				told[key] = l.join(key, places[key])
			},
			"leave": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				l.leave(key)
				delete(places, key)
			},
			"": func(t *rapid.T) {
				if l.len() != len(places) {
					t.Fatalf("%d wait, want %d", l.len(), len(places))
				}
				for _, at := range places {
					if head := l.waiting[at.rollout][0]; !told[head.key] || places[head.key].rank > at.rank {
						t.Fatalf("the head is %+v, and %+v waits; told: %v", head, at, told)
					}
				}
			},
		})
	})
}

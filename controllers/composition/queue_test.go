package composition

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
)

// Only a head watches the ledger, so a queue whose head does not know that it is one would stall for good.
func TestEveryHeadKnowsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		told := map[types.NamespacedName]bool{}
		positions := map[types.NamespacedName]decide.Position{}
		q := newQueues(func(key types.NamespacedName) { told[key] = true })
		keys := rapid.SampledFrom([]types.NamespacedName{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}})
		t.Repeat(map[string]func(*rapid.T){
			"join": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				positions[key] = decide.Position{Rollout: rapid.SampledFrom([]string{"", "web"}).Draw(t, "queue"), Rank: rapid.Uint64Max(3).Draw(t, "rank")}
				told[key] = q.join(key, positions[key])
			},
			"leave": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				q.leave(key)
				delete(positions, key)
			},
			"": func(t *rapid.T) {
				if q.len() != len(positions) {
					t.Fatalf("%d wait, want %d", q.len(), len(positions))
				}
				for _, at := range positions {
					if head := q.waiting[at.Rollout][0]; !told[head.key] || positions[head.key].Rank > at.Rank {
						t.Fatalf("the head is %+v, and %+v waits; told: %v", head, at, told)
					}
				}
			},
		})
	})
}

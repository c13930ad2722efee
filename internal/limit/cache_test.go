package limit

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestKeepsTheMostRecentValuesThatFit(t *testing.T) {
	type item struct{ key, cost int64 }
	rapid.Check(t, func(t *rapid.T) {
		const budget = 10
		cache, model := NewCache[int64, item](budget), []item{}
		for range rapid.IntRange(1, 50).Draw(t, "steps") {
			next := item{rapid.Int64Range(0, 5).Draw(t, "key"), rapid.Int64Range(1, budget+1).Draw(t, "cost")}
			at := slices.IndexFunc(model, func(i item) bool { return i.key == next.key })
			if rapid.Bool().Draw(t, "put") {
				cache.Put(next.key, next, next.cost)
			} else if got, ok := cache.Get(next.key); ok != (at >= 0) || ok && got != model[at] {
				t.Fatalf("got %v, %v with %v", got, ok, model)
			} else if next = got; !ok {
				continue
			}
			model = slices.DeleteFunc(model, func(i item) bool { return i.key == next.key })
			if next.cost <= budget {
				model = slices.Insert(model, 0, next)
			}
			total := int64(0)
			model = slices.DeleteFunc(model, func(i item) bool { total += i.cost; return total > budget })
			if len(cache.Values()) != len(model) {
				t.Fatalf("holds %v, want %v", cache.Values(), model)
			}
		}
	})
}

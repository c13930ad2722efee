package slots

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestOfIsAStoredFormat(t *testing.T) {
	for root, want := range map[string]int{
		"default/web":            423,
		"shop/checkout":          467,
		"/cluster-scoped":        552,
		"a/b":                    686,
		"kube-system/coredns.v2": 169,
	} {
		if got := Of(root); got != want {
			t.Errorf("Of(%q) = %d, want %d", root, got, want)
		}
	}
}

func TestParseAcceptsOnlyWhatASelectorMatches(t *testing.T) {
	for label, want := range map[string]bool{"0": true, "1023": true, "1024": false, "-1": false, "+1": false, "07": false, "": false, "x": false} {
		if _, ok := Parse(label); ok != want {
			t.Errorf("Parse(%q) = %v, want %v", label, ok, want)
		}
	}
}

func TestSetAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOfDistinct(rapid.IntRange(0, Count-1), rapid.ID)
		a, b := some.Draw(t, "a"), some.Draw(t, "b")
		x, y := NewSet(a...), NewSet(b...)
		for slot := range Count {
			inA, inB := slices.Contains(a, slot), slices.Contains(b, slot)
			if x.Union(y).Has(slot) != (inA || inB) || x.Minus(y).Has(slot) != (inA && !inB) || x.Intersect(y).Has(slot) != (inA && inB) {
				t.Fatalf("slot %d", slot)
			}
		}
		var parsed Set
		if err := parsed.UnmarshalText([]byte(x.String())); err != nil || parsed != x {
			t.Fatalf("%s came back as %s, %v", x, parsed, err)
		}
		if got := slices.Collect(x.All()); !slices.Equal(got, slices.Sorted(slices.Values(a))) || x.Len() != len(a) {
			t.Fatalf("the slots are %v", got)
		}
	})
}

func busiest(shares map[string]Set) (most int) {
	for _, share := range shares {
		most = max(most, share.Len())
	}
	return most
}

func TestSpreadIsEvenAndStableFrom1To32(t *testing.T) {
	var names []string
	var before map[string]Set
	var worstLoad, worstMoves float64
	for n := 1; n <= 32; n++ {
		names = append(names, fmt.Sprint("flotilla-", n-1))
		shares, mean, moved := Spread(names), Count/float64(n), 0
		for name, share := range before {
			moved += share.Minus(shares[name]).Len()
		}
		before, worstLoad, worstMoves = shares, max(worstLoad, float64(busiest(shares))/mean), max(worstMoves, float64(moved)/mean)
	}
	t.Logf("at worst, the busiest holds %.3f × the mean, and a join moves %.2f × the minimum", worstLoad, worstMoves)
	if worstLoad > 1.1 || worstMoves > 2 {
		t.Fail()
	}
}

func TestSpreadGivesEachSlotOneMemberInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-c]{1,3}-[0-9]{1,2}`), 1, 32, rapid.ID).Draw(t, "names")
		shares := Spread(names)
		var all Set
		total := 0
		for _, share := range shares {
			all, total = all.Union(share), total+share.Len()
		}
		if all != Full() || total != Count || float64(busiest(shares)*len(names)) > 1.1*Count {
			t.Fatalf("%d grants cover %d slots, and the busiest has %d", total, all.Len(), busiest(shares))
		}
		if !maps.Equal(shares, Spread(rapid.Permutation(names).Draw(t, "order"))) {
			t.Fatal("the order matters")
		}
	})
}

package simulation

import (
	"flag"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/rolloutmodel"
)

var (
	sequences = flag.Uint64("sequences", 1000, "how many random sequences to play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence; the others count up from it")
	acts      = flag.Int("acts", 16, "how many acts a sequence has")
	trace     = flag.Bool("trace-reconciles", false, "log the state after each reconcile")
)

// These sequences meet states that one in some 20,000 does.
func TestRareSequencesKeepTheRules(t *testing.T) {
	for _, seed := range []uint64{32484, 54911, 57884, 59453, 60296, 68143, 71596, 72497, 75550, 89808} {
		if err := rolloutmodel.Run(newCluster(t, seed), rolloutmodel.Options{Seed: seed, Acts: 16, CRDs: true}); err != nil {
			t.Error(err)
		}
	}
}

// TestRandomSequencesKeepTheRules reports the shortest sequence for each way in which a rule was broken.
func TestRandomSequencesKeepTheRules(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // nearly all is garbage
	shortest, counts, reconciles := map[string]string{}, map[string]int{}, 0
	for i := range *sequences {
		c := newCluster(t, *firstSeed+i)
		err := rolloutmodel.Run(c, rolloutmodel.Options{Seed: *firstSeed + i, Acts: *acts, CRDs: true})
		if reconciles += c.reconciles; err == nil {
			continue
		}
		line, _, _ := strings.Cut(err.Error(), "\n")
		parts := strings.SplitN(line, ": ", 3)
		kind := strings.Join(parts[:min(len(parts), 2)], ": ")
		if counts[kind]++; counts[kind] == 1 || len(err.Error()) < len(shortest[kind]) {
			shortest[kind] = err.Error()
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		t.Errorf("%d times %s", counts[kind], shortest[kind])
	}
	t.Logf("%d sequences, %d reconciles", *sequences, reconciles)
}

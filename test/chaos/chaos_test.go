package chaos

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/chaos/internal/checker"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var (
	faultCount  = flag.Int("faults", 2*len(faults), "how many faults TestChaos injects")
	labelFaults = flag.Int("labels", 1, "how many of them strike slot labels, at the same time as each of the others")
	faultKinds  = flag.String("kinds", "", "a regular expression for the other kinds of fault")
	seed        = flag.Uint64("seed", 1, "fixes the order of the faults, though not their timing")
)

// A run is one series of faults.
type run struct {
	*world
	random *rand.Rand
	// damaged counts the strikes at each object's label.
	damaged map[types.UID]int

	mu         sync.Mutex
	recoveries map[string][]time.Duration
}

// TestChaos injects each fault as soon as the fleet has recovered from the last, while that one's victim is still coming back.
func TestChaos(t *testing.T) {
	t.Parallel()
	r := &run{
		world:   newWorld(t, setup{lease: *leaseDuration, watched: []string{namespace, spareNamespace, argoNamespace}}),
		random:  rand.New(rand.NewPCG(*seed, 0)),
		damaged: map[types.UID]int{}, recoveries: map[string][]time.Duration{},
	}
	r.createProbes()
	users := r.newUsers()
	defer r.judge(users) // What the log shows is the best clue to a fleet that has not recovered.
	stop := r.keepBusy(users)
	start := time.Now()
	r.injectFaults()
	t.Logf("%s with a Lease of %s:\n%s", time.Since(start).Round(time.Second), *leaseDuration, r.table())
	stop()
	r.awaitAll()
}

func (r *run) injectFaults() {
	var labels sync.WaitGroup
	r.Cleanup(labels.Wait)
	defer func() {
		if !r.Failed() {
			labels.Wait()
		}
	}()
	for count, deck := 0, r.deal(); count < *faultCount && !r.Failed(); count, deck = count+1, deck[1:] {
		s := &strike{run: r, before: r.await("two holders", func(status shard.Status) bool { return len(holders(status)) >= 2 })}
		s.victim = holders(s.before)[r.random.IntN(len(holders(s.before)))]
		for range min(*labelFaults, *faultCount-count-1) {
			count++
			kind, recovery := r.damageLabel()
			labels.Go(func() {
				if took, err := recovery(); err == nil {
					r.record(kind, took)
				} else if r.Context().Err() == nil {
					r.Error(err)
				}
			})
		}
		s.began = time.Now()
		deck[0].inject(s)
		r.record(deck[0].name, s.recovery)
		r.Logf("%s fault %d: %s, %s: %s", time.Now().Format(time.TimeOnly), count+1, deck[0].name, s.victim.Name, s.recovery.Round(time.Millisecond))
	}
}

// deal returns one fault of each kind, and then more by their weights.
func (r *run) deal() []fault {
	chosen := regexp.MustCompile(*faultKinds)
	deck := slices.Clone(faults)
	if *faultCount > 2*len(faults) || *faultKinds != "" {
		deck = append(deck, longFaults...)
	}
	deck = slices.DeleteFunc(deck, func(f fault) bool { return !chosen.MatchString(f.name) })
	if len(deck) == 0 {
		r.Fatalf("no kind of fault matches %q", *faultKinds)
	}
	var pack []fault
	for _, f := range deck {
		pack = append(pack, slices.Repeat([]fault{f}, f.weight)...)
	}
	r.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	for len(deck) < *faultCount {
		r.random.Shuffle(len(pack), func(i, j int) { pack[i], pack[j] = pack[j], pack[i] })
		deck = append(deck, pack...)
	}
	return deck
}

func (r *run) record(kind string, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recoveries[kind] = append(r.recoveries[kind], took)
}

// table gives percentiles by nearest rank.
func (r *run) table() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var table strings.Builder
	table.WriteString("| Fault | Count | p50 | p99 |\n|---|---|---|---|\n")
	for _, kind := range slices.Sorted(maps.Keys(r.recoveries)) {
		times := slices.Sorted(slices.Values(r.recoveries[kind]))
		percentile := func(p int) float64 { return times[(len(times)*p+99)/100-1].Seconds() }
		fmt.Fprintf(&table, "| %s | %d | %.1f s | %.1f s |\n", kind, len(times), percentile(50), percentile(99))
	}
	return table.String()
}

func (r *run) judge(users []*user) {
	opts := checker.Options{
		ReplicaPrefix: fleetName + "-", Namespaces: map[string]string{"default": argoNamespace, spareNamespace: spareNamespace}, Shared: []string{ledger.Name},
	}
	for _, name := range probes() {
		opts.Namespaces[name] = namespace
	}
	releases := map[string]int{}
	for _, u := range users {
		opts.Namespaces[u.name], opts.Namespaces[u.name+"s"], releases[u.name] = namespace, namespace, u.releases
		if u.repo != nil {
			opts.Namespaces[u.name] = argoNamespace
		}
	}
	log, err := os.Open(r.auditLog)
	testbed.Must(r, err)
	defer log.Close()
	report, err := checker.Check(log, opts)
	testbed.Must(r, err)

	r.Logf("releases: %v; cases waived: %d", releases, report.Waived)
	broken := map[checker.Rule]int{}
	for _, violation := range report.Violations {
		if broken[violation.Rule]++; broken[violation.Rule] <= 10 {
			r.Errorf("VIOLATED: %s: %s", violation.Rule, violation.Detail)
		}
	}
	for _, rule := range checker.Rules() {
		r.Logf("%s: %d cases, %d violations", rule, report.Judged[rule], broken[rule])
		if report.Judged[rule] == 0 {
			r.Errorf("nothing was checked for: %s", rule)
		}
	}
}

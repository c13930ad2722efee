// Package mutants_test shows that the tests of the guarantees can fail. It takes one
// protection at a time out of a build, and expects a named test to catch that.
package mutants_test

import (
	"crypto/sha256"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

const (
	root       = "../.."
	onAPI      = "./test/shard"
	simulation = "./shard/internal/ownership"
)

type mutant struct {
	name           string
	file, old, new string
	pkg, test      string
}

var mutants = []mutant{
	{"G1 no gate", "election/gate.go", "request.Method == http.MethodGet ||", "true ||", onAPI, "TestG1WorkThatOutlivesItsSlot"},
	{"G1 no deadline", "election/writes.go", "left := w.until.Sub(now)", "left := 2 * needed", simulation, "TestSimulation"},
	{"G1 no server-side timeout", "election/gate.go", "request.URL.RawQuery = query.Encode()", "", simulation, "TestSimulation"},
	{"G1 no fence on the connection", "election/fence.go", "!c.open()", "false", "./election", "TestAWriteAdmittedBeforeAFreeze"},
	{"G1 no acknowledgement", "shard/internal/ownership/plan.go", "note.Epoch >= g.LeavingSince", "true", simulation, "TestSimulation"},
	{"G1 a missing Lease is a release", "election/roster.go", "now.Add(before.duration())", "now", simulation, "TestSimulation"},
	{"G1 a lost assignment opens at once", "shard/internal/ownership/plan.go", "!a.Open && !mayOpen(a, f)", "false", simulation, "TestSimulation"},
	{"G2 no revocation", "election/leader.go", `term != "" && m.dead(ctx, view, seen)`, "false", simulation, "TestSimulation"},
	{"G2 an outage counts against others", "election/view.go", " && v.contact >= seen.duration()", "", simulation, "TestAnOutageMovesNoSlot"},
	{"G3 no drain", "election/writes.go", "last.IsZero()", "true", onAPI, "TestG3ANewOwnerWaits"},
	{"G3 no fresh list", "shard/internal/informer/cache.go", "s.stopList()", "", "./shard/internal/informer", "TestCacheFollowsItsSlots"},
	{"G3 own writes unseen", "shard/kind.go", "k.sliced.Wrote(object)", "k.wake(nil, &informer.Entry{Item: informer.Item{Object: object}})", onAPI, "TestG3AReconcileSeesItsOwnWrites"},
	{"G4 work before the children are listed", "shard/runner.go", "synced = synced.Intersect(k.synced(k.sharedWithRoots(namespace)))", "_ = k", onAPI, "TestG4"},
	{"G4 unlabelled children unseen", "shard/children.go", "append(cached, k.strays.Lookup(p.String())...)", "cached", onAPI, "TestExistingChildren"},
	{"G4 absence unconfirmed", "shard/kind.go", "cfg.KeepDeparted = SlotLabel, true", "cfg.KeepDeparted = SlotLabel, false", onAPI, "TestLosingALabel"},
	{"G4 a mislabelled child is absent", "shard/verify.go", "for _, child := range live {", "for _, child := range live[:0] {", onAPI, "TestAChildInTheWrongSlot"},
	{"G5 no filter on the server", "shard/internal/informer/stream.go", `cfg.SlotLabel != ""`, "false", onAPI, "TestG5"},
	{"G6 every reconcile reads", "shard/label.go", "!k.uncertain(cached, k.strays.Get(key))", "false", onAPI, "TestG6"},
	{"G7 a panic is fatal", "shard/runner.go", "cause := recover()", "cause := error(nil)", onAPI, "TestG7"},
	{"G7 first come, first served", "shard/internal/queue/order.go", "l.turns.MoveToBack(waiting.turn)", "", "./shard/internal/queue", "TestOrder"},
	{"G7 one namespace takes every worker", "shard/internal/queue/order.go", "workers - workers/4", "workers", "./shard/internal/queue", "TestSlowNamespaces"},
	{"G7 a lost namespace stops all", "shard/runner.go", "r.synced(key.Namespace).Has(slot)", `r.synced("").Has(slot)`, onAPI, "TestALostNamespace"},
	{"G7 waiting work is blamed", "shard/internal/ownership/isolation.go", "i.running && i.requests == 0", "i.running", "./shard/internal/ownership", "TestWorkThatWaits"},
	{"a lost freeze is a thaw", "shard/internal/ownership/orders.go", "later || len(s.Frozen) == 0", "later || true", "./shard/internal/ownership", "TestOnlyLaterOrders"},
	{"a second fleet works", "shard/rivals.go", "r.hold(otherFleet, reason)", "r.hold(otherFleet, reason[:0])", onAPI, "TestASecondFleet"},
	{"caches outlive a restore", "shard/history.go", "h.term != nil && h.term != term", "false", onAPI, "TestARestoreOfEtcd"},
	{"G7 a bad object stops its kind", "shard/internal/informer/source.go", "Err: err}, kjson.Unmarshal(data, metadata)", "Err: err}, err", onAPI, "TestG7"},
}

func TestMutantsAreCaught(t *testing.T) {
	all := slices.Concat(mutants, horizonMutants, clusterMutants)
	chosen := sample(len(all))
	for i, m := range all {
		t.Run(m.name, func(t *testing.T) {
			overlay := m.overlay(t)
			skipUnless(t, slices.Contains(chosen, i))
			output, err := runGo(t, []string{"RAPID_NOFAILFILE=true", "RAPID_SHRINKTIME=1ms"},
				"test", "-count=1", "-vet=off", "-timeout=5m", "-overlay", overlay, "-run", "^"+m.test, m.pkg)
			if caught := strings.Contains(output, "--- FAIL: "+m.test) || strings.Contains(output, "panic: on purpose"); err == nil || !caught {
				t.Errorf("%s did not catch it:\n%s", m.test, output)
			}
		})
	}
}

// chaosMutants are built into the replicas, and must break a named rule of the audit log's checker.
var chaosMutants = []struct {
	mutant
	faults string
	rule   string
}{
	{mutant{name: "no gate", file: "election/gate.go", old: "request.Method == http.MethodGet ||", new: "true ||"}, "^SIGSTOP$", "only the holder"},
	{mutant{name: "no drain", file: "election/writes.go", old: "wr.deadline.After(last) && chosen(wr)", new: "false"}, "drain", "only the holder"},
	{mutant{name: "no fresh list", file: "shard/internal/informer/stream.go", old: "Limit: pageSize}", new: `ResourceVersion: "0"}`}, "drain", "a new holder lists"},
}

func TestChaosCatchesMutants(t *testing.T) {
	for _, m := range chaosMutants {
		t.Run(m.name, func(t *testing.T) {
			overlay, binary := m.overlay(t), filepath.Join(t.TempDir(), "flotilla")
			skipUnless(t, false)
			if output, err := runGo(t, nil, "build", "-ldflags=-s -w", "-overlay", overlay, "-o", binary, "./cmd/flotilla"); err != nil {
				t.Fatal(output)
			}
			output, _ := runGo(t, []string{"FLOTILLA_BIN=" + binary},
				"test", "-count=1", "-vet=off", "./test/chaos", "-run", "TestChaos", "-kinds", m.faults, "-faults", "8", "-labels", "0")
			_, violation, caught := strings.Cut(output, "VIOLATED: "+m.rule)
			if !caught {
				t.Fatalf("the checker did not catch it:\n%s", output)
			}
			t.Log(m.rule + strings.SplitN(violation, "\n", 2)[0])
		})
	}
}

// sample picks a few of n mutants by the seed in FLOTILLA_MUTANTS_SEED, and none without one.
func sample(n int) []int {
	const few = 3
	seed := os.Getenv("FLOTILLA_MUTANTS_SEED")
	if seed == "" {
		return nil
	}
	return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed)))).Perm(n)[:few]
}

// skipUnless skips a mutant, whose edit has been seen to apply, unless it is in the sample or all are asked for.
func skipUnless(t *testing.T, sampled bool) {
	if !sampled && os.Getenv("FLOTILLA_MUTANTS") == "" {
		t.Skip("the edit applies; `make mutants` builds and tests it")
	}
}

func runGo(t *testing.T, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = root, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// overlay writes the file that has the go command build the edit in, leaving the tree alone.
func (m mutant) overlay(t *testing.T) string {
	path, err := filepath.Abs(filepath.Join(root, m.file))
	testbed.Must(t, err)
	source, err := os.ReadFile(path)
	testbed.Must(t, err)
	if count := strings.Count(string(source), m.old); count != 1 {
		t.Fatalf("%s has %q %d times; bring the mutant up to date", m.file, m.old, count)
	}
	dir := t.TempDir()
	edited, overlay := filepath.Join(dir, "edited.go"), filepath.Join(dir, "overlay.json")
	testbed.Must(t, os.WriteFile(edited, []byte(strings.Replace(string(source), m.old, m.new, 1)), 0o600))
	description, err := json.Marshal(map[string]map[string]string{"Replace": {path: edited}})
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(overlay, description, 0o600))
	return overlay
}

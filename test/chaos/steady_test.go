package chaos

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var (
	outage     = flag.Duration("outage", 12*time.Second, "how long the API server is down in TestSteadyFleet")
	rebalances = flag.Int("rebalances", 24, "how many rebalances TestSteadyFleet makes")
	crashes    = flag.Int("crashes", 2, "how many replicas TestSteadyFleet kills, the leader and another in turn")
)

// TestSteadyFleet runs with the default timings, and with objects that do not decode among the users' own.
func TestSteadyFleet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{lease: election.DefaultTimings().LeaseDuration})
	w.createProbes()
	w.createUndecodable()
	users := w.newUsers()
	stop := w.keepBusy(users)
	w.checkOutage()
	stop()
	w.checkEndurance(users)
	w.checkCrashes()
}

// checkCrashes shows that probes between real processes work: without them no term could end so soon.
func (w *world) checkCrashes() {
	timings := election.DefaultTimings()
	for i := range *crashes {
		status, err := w.fleet.WaitSettled(w.Context())
		testbed.Must(w, err)
		victim := status.Members[slices.IndexFunc(status.Members, func(m shard.MemberStatus) bool { return (m.Name == status.Leader) == (i%2 == 0) })]
		s := (&run{world: w}).strikeAt(victim.Name)
		s.replica().Kill()
		// Not await, which also waits for its slots: one of those may rightly be held up by a slow write.
		testbed.Eventually(w, "its revocation", func() error {
			now, err := w.fleet.Status(w.Context())
			if err == nil && !s.victimIsGone(now) {
				err = errors.New("it is still a member")
			}
			return err
		})
		if took := time.Since(s.began); took >= timings.LeaseDuration-timings.RenewPeriod {
			w.Errorf("%s was revoked after %s, which is when its Lease ran out", victim.Name, took)
		}
		s.recovered(anyhow)
		w.Logf("SIGKILL of %s, under the leader %s: served again after %s", victim.Name, status.Leader, s.recovery.Round(10*time.Millisecond))
		w.start(victim.Name)
	}
}

// undecodable holds manifests that their CRDs accept, given a name and a quantity.
var undecodable = []string{
	`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: %s}, spec: {selector: {matchLabels: {a: b}}, strategy: {canary: {}}, template: POD}}`,
	`{apiVersion: argoproj.io/v1alpha1, kind: Experiment, metadata: {name: %s}, spec: {templates: [{name: a, selector: {matchLabels: {a: b}}, template: POD}]}}`,
	`{apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, metadata: {name: %s}, spec: {metrics: [{name: a, provider: {job: {spec: {template: POD}}}}]}}`,
	`{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: %s}, spec: {metrics: [{name: a, provider: {job: {spec: {template: POD}}}}]}}`,
	`{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: %s}, spec: {template: POD}}`,
}

func (w *world) createUndecodable() {
	const pod = `{metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a, resources: {limits: {cpu: %q}}}]}}`
	for i, quantity := range []string{"plenty", "1e-999999999"} {
		for _, manifest := range undecodable {
			objects, err := testbed.Decode(fmt.Sprintf(strings.Replace(manifest, "POD", pod, 1), fmt.Sprint("bad", i), quantity))
			testbed.Must(w, err)
			object := objects[0]
			object.SetNamespace(namespace)
			testbed.Must(w, w.bed.Client.Create(w.Context(), object))
			testbed.Eventually(w, "the status of a bad "+object.GetKind(), func() error {
				err := w.bed.Client.Get(w.Context(), client.ObjectKeyFromObject(object), object)
				status, _, _ := unstructured.NestedMap(object.Object, "status")
				if object.GetKind() != "AnalysisTemplate" && !strings.Contains(fmt.Sprint(status), "quantit") {
					return errors.Join(fmt.Errorf("it is %v", status), err)
				}
				return nil
			})
		}
	}
}

func grants(status shard.Status) map[election.TermID][]int {
	slots := map[election.TermID][]int{}
	for _, member := range status.Members {
		slots[member.Term] = member.Slots
	}
	return slots
}

func (w *world) slotsMoved() float64 {
	metrics, err := w.fleet.Metrics(w.Context())
	testbed.Must(w, err)
	return metrics.Sum("flotilla_slots_moved_total")
}

func (w *world) checkOutage() {
	before, err := w.fleet.WaitSettled(w.Context())
	testbed.Must(w, err)
	moved := w.slotsMoved()
	w.restartControlPlane(*outage)
	back := time.Now()
	for _, member := range before.Members {
		testbed.Must(w, w.poke(probeIn(member.Slots)))
	}
	w.Logf("after an outage of %s and the server's start, every replica served again within %s", *outage, time.Since(back).Round(100*time.Millisecond))
	// A member is first judged one Lease duration after the judge's own return.
	pause(w.Context(), time.Until(back.Add(election.DefaultTimings().LeaseDuration*3/2)))
	if after := w.awaitAll(); !reflect.DeepEqual(grants(after), grants(before)) || w.slotsMoved() != moved {
		w.Errorf("the outage moved %v slots, and left the holders %v", w.slotsMoved()-moved, names(holders(after)))
	}
}

// A usage is what one replica holds on to.
type usage struct{ goroutines, heapKiB, watches, series int }

func (w *world) usageOf(replica *testbed.Replica) usage {
	// Two collections empty the pools too.
	for range 2 {
		response, err := http.Get("http://" + replica.Address + "/debug/pprof/heap?gc=1")
		testbed.Must(w, err)
		testbed.Must(w, response.Body.Close())
	}
	metrics, err := replica.Metrics(w.Context())
	testbed.Must(w, err)
	return usage{int(metrics.Sum("go_goroutines")), int(metrics.Sum("go_memstats_heap_alloc_bytes")) >> 10, w.proxies[replica.Name].openWatches(), len(metrics)}
}

// rebalance drains replicas, or brings them all back, and waits until the slots that moved are served.
func (w *world) rebalance(drained ...string) {
	w.setDrained(drained...)
	status := w.await("a rebalance", func(status shard.Status) bool {
		return len(holders(status)) == len(status.Members)-len(drained) &&
			!slices.ContainsFunc(holders(status), func(m shard.MemberStatus) bool { return slices.Contains(drained, m.Name) })
	})
	for _, member := range holders(status) {
		testbed.Must(w, w.poke(probeIn(member.Slots)))
	}
}

func (w *world) checkEndurance(users []*user) {
	replicas := w.fleet.Live()
	// Some caches and series begin at their first use, so each replica first serves a release of every root.
	for i := range replicas {
		w.rebalance(replicas[(i+1)%3].Name, replicas[(i+2)%3].Name)
		w.keepBusy(users)()
	}
	w.rebalance()
	var start []usage
	for _, replica := range replicas {
		start = append(start, w.usageOf(replica))
	}
	for i := range *rebalances / 2 {
		w.rebalance(replicas[i%3].Name)
		w.rebalance()
	}
	for i, replica := range replicas {
		var now usage
		w.Logf("%s before %d rebalances: %+v", replica.Name, *rebalances, start[i])
		testbed.Eventually(w, replica.Name+" to be back at its starting level", func() error {
			// The margins are for what one scrape catches in passing. A leak of one for each rebalance exceeds them.
			if now = w.usageOf(replica); now.goroutines > start[i].goroutines+8 || now.watches > start[i].watches ||
				now.series > start[i].series+8 || now.heapKiB > start[i].heapKiB*11/10 {
				return fmt.Errorf("%+v, from %+v", now, start[i])
			}
			return nil
		})
		w.Logf("%s after them: %+v", replica.Name, now)
	}
}

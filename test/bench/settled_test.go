package bench

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/canaries"
)

var (
	settledCounts   = flag.String("settled", "2000,20000", "Rollouts of each run of BenchmarkSettled")
	settledReplicas = flag.Int("settled-replicas", 8, "its replicas")
	settledPhase    = flag.Duration("settled-phase", 20*time.Second, "length of its quiet phase, and of each phase of changes")
)

// BenchmarkSettled starts a fleet on a cluster full of Healthy Rollouts, leaves it alone, and then changes 20
// Rollouts a second: first with steady members, then while one replica joins and another leaves.
func BenchmarkSettled(b *testing.B) {
	for _, size := range numbersIn(b, *settledCounts) {
		b.Run(fmt.Sprint(size), func(b *testing.B) { serveSettled(b, size) })
	}
}

func serveSettled(b *testing.B, size int) {
	bed := newCluster(b)
	restoreSettled(b, bed, size)
	begun := time.Now()
	s := fleetOf(*settledReplicas)(b, bed)
	m := newMeter(b, "settled", size, s, bed)
	awaitReconciled(b, s, size)
	m.report("Cold start, s", time.Since(begun).Seconds())
	started, _ := combine(usageOf(b, s.processes))
	m.report("CPU of the cold start, s", started.CPU)

	quiet := time.Now()
	idle, _ := combine(sample(b, s.processes, func() { time.Sleep(*settledPhase) }))
	m.report("CPU while settled, cores", idle.CPU/settledPhase.Seconds())
	steady, changes := time.Now(), &changer{b: b, bed: bed, size: size}
	changes.during(func() { time.Sleep(*settledPhase) })
	_, before := combine(usageOf(b, s.processes))
	m.report("Busiest replica's heap, MiB", slices.Max(liveHeaps(b, s.fleet)))
	stopProfiles, moving := startProfiles(b, s, bed), time.Now()
	changes.during(func() { rebalance(b, s.fleet) })
	stopProfiles()
	var live []*testbed.Process
	for _, replica := range s.fleet.Live() {
		live = append(live, replica.Process)
	}
	_, after := combine(usageOf(b, live))
	m.report("Busiest replica's peak memory, MiB", max(before.Peak, after.Peak)/mebibyte)

	requests, err := bed.Audit(func(r testbed.Request) bool {
		return r.Resource != "leases" && r.Verb != "watch" && r.Received.After(begun)
	})
	testbed.Must(b, err)
	var atStart, whileSettled float64
	for _, r := range requests {
		switch {
		case r.User == "admin" || r.Received.After(steady):
		case r.Received.After(quiet):
			whileSettled++
		case !isRead(r) && r.Resource != "selfsubjectaccessreviews":
			atStart++
		}
	}
	m.report("Writes at the cold start", atStart)
	m.report("Requests while settled", whileSettled)
	reportDelays(m, "steady", requests, steady, moving)
	reportDelays(m, "in a rebalance", requests, moving, time.Now())
}

// restoreSettled has a replica release one Rollout, and fills the cluster with copies of it and its ReplicaSet.
// If the copies were not settled, the fleet would write to them, and that is counted.
func restoreSettled(b *testing.B, bed *testbed.Bed, size int) {
	first := bed.NewFleet(b, testbed.FleetOptions{Replicas: 1, Args: []string{"--lease-duration=4s", "--renew-period=500ms"}})
	load := canaries.New(b, bed, "default")
	load.Create(1)
	load.WaitHealthy("web:1")
	time.Sleep(afterglow)
	first.Stop()
	var rollouts v1alpha1.RolloutList
	var sets appsv1.ReplicaSetList
	testbed.Must(b, bed.Client.List(b.Context(), &rollouts))
	testbed.Must(b, bed.Client.List(b.Context(), &sets))

	var roots, children []client.Object
	for i := range 10 {
		bed.Apply(b, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+settledKey(i).Namespace+"}}")
	}
	for i := 1; i < size; i++ {
		ro, rs, key := rollouts.Items[0].DeepCopy(), sets.Items[0].DeepCopy(), settledKey(i)
		ro.Namespace, ro.Name, ro.UID = key.Namespace, key.Name, uuid.NewUUID()
		ro.Labels[shard.SlotLabel] = strconv.Itoa(shard.Slot(ro))
		rs.Namespace, rs.Name, rs.UID = key.Namespace, key.Name+"-"+ro.Status.CurrentPodHash, uuid.NewUUID()
		rs.OwnerReferences[0].Name, rs.OwnerReferences[0].UID = ro.Name, ro.UID
		shard.Inherit(rs, ro)
		for j, condition := range ro.Status.Conditions {
			ro.Status.Conditions[j].Message = strings.ReplaceAll(condition.Message, sets.Items[0].Name, rs.Name)
		}
		roots, children = append(roots, ro), append(children, rs)
	}
	restore(b, bed, "replicasets", children)
	restore(b, bed, "argoproj.io/rollouts", roots)
}

func settledKey(i int) client.ObjectKey {
	return client.ObjectKey{Namespace: fmt.Sprint("team-", i%10), Name: fmt.Sprint("web", i)}
}

// restore returns when the API server's cache has the last of the objects.
func restore(b *testing.B, bed *testbed.Bed, folder string, objects []client.Object) {
	testbed.Must(b, bed.Restore(b.Context(), folder, objects))
	last := objects[len(objects)-1]
	testbed.Within(b, *loadPatience, "the API server to read "+folder, func() error {
		return bed.Client.Get(b.Context(), client.ObjectKeyFromObject(last), last, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}})
	})
}

// awaitReconciled returns when every replica has reconciled each of its Rollouts.
func awaitReconciled(b *testing.B, s subject, size int) {
	fleet := s.fleet
	testbed.Within(b, *loadPatience, "the Rollouts to be cached", func() error {
		status, err := fleet.Status(b.Context())
		testbed.Must(b, err)
		cached := 0
		for _, member := range status.Members {
			cached += member.Objects["Rollout"]
		}
		if cached != size {
			return fmt.Errorf("%d are", cached)
		}
		return nil
	})
	// Scrapes cost much more than the polling above, so they begin once there is likely to be need of only one.
	testbed.Within(b, *loadPatience, "the fleet to rest", func() error {
		if used, _ := combine(sample(b, s.processes, func() { time.Sleep(samplePeriod) })); used.CPU > samplePeriod.Seconds()/2 {
			return fmt.Errorf("it has used %v s in %v", used.CPU, samplePeriod)
		}
		return nil
	})
	for _, replica := range fleet.Live() {
		testbed.Within(b, *loadPatience, "the Rollouts to be reconciled", func() error {
			metrics := scrapeReplica(b, replica)
			done, own := metrics.Sum("flotilla_reconciles_total", "controller", "rollout", "result", "success"), metrics.Sum("flotilla_objects", "kind", "Rollout")
			if own == 0 || done < own {
				return fmt.Errorf("%s has done %v of %v", replica.Name, done, own)
			}
			return nil
		})
	}
}

func rebalance(b *testing.B, fleet *testbed.Fleet) {
	end := time.Now().Add(*settledPhase)
	_, err := fleet.Add()
	testbed.Must(b, err)
	awaitSlots(b, fleet)
	time.Sleep(time.Until(end) / 2)
	fleet.Live()[1].Terminate()
	awaitSlots(b, fleet)
	time.Sleep(time.Until(end))
}

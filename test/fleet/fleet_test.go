// Package fleet_test tests real processes that release Rollouts while replicas come and go.
// How long that takes is measured in test/bench.
package fleet_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/canaries"
)

var bed testbed.Bed

func TestMain(m *testing.M) {
	bed.Main(m, testbed.Options{Level: testbed.StandIn, Audit: true, Schemes: []func(*runtime.Scheme) error{v1alpha1.AddToScheme}})
}

// A scene is a fleet with a namespace of Rollouts to itself.
type scene struct {
	*testbed.Fleet
	t    *testing.T
	load *canaries.Load
}

func newScene(t *testing.T, replicas, rollouts int) scene {
	t.Parallel()
	namespace := bed.Namespace(t)
	s := scene{t: t, load: canaries.New(t, &bed, namespace)}
	s.Fleet = bed.NewFleet(t, testbed.FleetOptions{Namespace: namespace, Replicas: replicas, Args: []string{"--watch-namespaces", namespace, "--controllers", "rollout"}})
	s.settled()
	s.load.Create(rollouts)
	s.load.WaitHealthy("web:1")
	return s
}

func (s scene) settled() shard.Status {
	s.t.Helper()
	status, err := s.WaitSettled(s.t.Context())
	testbed.Must(s.t, err)
	return status
}

// turns returns, for each Rollout, the replicas that have written for it, in order.
func (s scene) turns(since time.Time) map[string][]string {
	writes, err := s.Writes(since)
	testbed.Must(s.t, err)
	slices.SortFunc(writes, func(a, b testbed.Request) int { return a.Received.Compare(b.Received) })
	turns := map[string][]string{}
	for _, write := range writes {
		root := canaries.RootOf(write)
		turns[root] = slices.Compact(append(turns[root], write.User))
	}
	return turns
}

// expectRevisions checks that no release was repeated.
func (s scene) expectRevisions(each int) {
	s.t.Helper()
	var sets appsv1.ReplicaSetList
	testbed.Must(s.t, bed.Client.List(s.t.Context(), &sets, client.InNamespace(s.load.Namespace)))
	if want := each * len(s.load.Names); len(sets.Items) != want {
		s.t.Errorf("there are %d ReplicaSets, want %d", len(sets.Items), want)
	}
}

func (s scene) exported(r *testbed.Replica) int {
	metrics, err := r.Metrics(s.t.Context())
	testbed.Must(s.t, err)
	return len(metrics.Select("rollout_info"))
}

func TestEachRolloutHasOneWriterAndAJoinWritesNothing(t *testing.T) {
	s := newScene(t, 3, 30)
	s.load.Release("web:2")
	s.load.WaitHealthy("web:2")
	status, turns := s.settled(), s.turns(time.Time{})
	for _, name := range s.load.Names {
		if owner := testbed.OwnerOf(status, s.load.Namespace, name); !slices.Equal(turns[name], []string{owner}) {
			t.Errorf("%s belongs to %s, and was written by %v", name, owner, turns[name])
		}
	}

	// The last Event of a release follows its last status.
	var start time.Time
	testbed.Eventually(t, "the fleet to fall quiet", func() error {
		defer func() { start = time.Now() }()
		if writers := s.turns(time.Now().Add(-time.Second)); len(writers) > 0 {
			return fmt.Errorf("%v are being written", writers)
		}
		return nil
	})
	joined, err := s.Add()
	testbed.Must(t, err)
	status = s.settled()
	moved := slices.DeleteFunc(slices.Clone(s.load.Names), func(name string) bool {
		return testbed.OwnerOf(status, s.load.Namespace, name) != joined.Name
	})
	testbed.Eventually(t, "the new replica to reconcile its share", func() error {
		metrics, err := joined.Metrics(t.Context())
		if done := int(metrics.Sum("flotilla_reconciles_total", "result", "success")); err == nil && (done < len(moved) || s.exported(joined) != len(moved)) {
			return fmt.Errorf("it has reconciled %d of %d", done, len(moved))
		}
		return err
	})
	if turns := s.turns(start); len(turns) > 0 {
		t.Errorf("the join caused writes: %v", turns)
	}
}

func TestReleasesFinishWhenTheLeaderEnds(t *testing.T) {
	for signal, end := range map[string]func(*testbed.Replica){"SIGTERM": (*testbed.Replica).Terminate, "SIGKILL": (*testbed.Replica).Kill} {
		t.Run(signal, func(t *testing.T) {
			s := newScene(t, 3, 15)
			leader := s.Replica(s.settled().Leader)
			s.load.Release("web:2")
			end(leader)
			if err := leader.Wait(t.Context()); signal == "SIGTERM" && err != nil {
				t.Errorf("its exit: %v", err)
			}
			s.load.WaitHealthy("web:2")
			s.settled()
			s.expectRevisions(2)
			for name, turns := range s.turns(time.Time{}) {
				if len(slices.Compact(slices.Sorted(slices.Values(turns)))) != len(turns) {
					t.Errorf("writers of %s interleaved: %v", name, turns)
				}
			}
		})
	}
}

func TestAFrozenReplicaWritesNothingStaleAndRejoins(t *testing.T) {
	s := newScene(t, 2, 15)
	frozen := s.Replica(s.settled().Leader)
	s.load.Release("web:2")
	frozen.Freeze()
	s.load.WaitHealthy("web:2")
	s.settled()

	thawed := time.Now()
	frozen.Thaw()
	s.settled()
	stale, err := s.StaleWrites(frozen, thawed, "rollouts")
	testbed.Must(t, err)
	for _, write := range stale {
		t.Errorf("a stale write was sent: %+v", write)
	}
	s.load.Release("web:3")
	s.load.WaitHealthy("web:3")
	s.expectRevisions(3)
}

// Its calls for Leases fail, though its other calls would still pass.
func TestADeposedReplicaStopsWorkingAndExporting(t *testing.T) {
	s := newScene(t, 1, 12)
	grant := func(resources string) {
		bed.Apply(t, s.Namespace, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{apiGroups: ["*"], resources: [%s], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: r},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{kind: Group, name: limited}]}`, resources))
	}
	grant(`"*"`)
	s.Groups = []string{"limited"}
	deposed, err := s.Add()
	testbed.Must(t, err)
	s.settled()
	other := s.Live()[0]

	s.load.Release("web:2")
	grant("rollouts, rollouts/status, replicasets, events")
	testbed.Eventually(t, "the other replica to take over", func() error {
		if count := s.exported(other); count != len(s.load.Names) {
			return fmt.Errorf("it exports %d Rollouts", count)
		}
		return nil
	})
	if count := s.exported(deposed); count > 0 || deposed.Ready(t.Context()) == nil {
		t.Errorf("the deposed replica is ready, or still exports some of its Rollouts (%d)", count)
	}
	start := time.Now()
	s.load.Release("web:3")
	s.load.WaitHealthy("web:3")
	for name, turns := range s.turns(start) {
		if !slices.Equal(turns, []string{other.Name}) {
			t.Errorf("%s was written by %v", name, turns)
		}
	}
	grant(`"*"`)
	s.settled()
}

func TestFleetsOfTwoInstancesShareANamespace(t *testing.T) {
	s := newScene(t, 1, 4)
	second := bed.NewFleet(t, testbed.FleetOptions{Namespace: s.Namespace, Args: s.Args})
	other, err := second.Start(s.Namespace+"-other", "--instance-id", "other")
	testbed.Must(t, err)
	// Each holds all slots, as neither competes for the other's Leases.
	testbed.Must(t, second.WaitBalanced(t.Context()))
	testbed.Must(t, s.Balanced(t.Context()))

	s.load.Release("web:2")
	s.load.WaitHealthy("web:2")
	s.expectRevisions(2)
	if ours, theirs := s.exported(s.Live()[0]), s.exported(other); ours != len(s.load.Names) || theirs > 0 {
		t.Errorf("the Rollouts' own fleet serves %d of them, and the other %d", ours, theirs)
	}
}

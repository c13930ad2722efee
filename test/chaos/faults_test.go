package chaos

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A fault is a kind of trouble. weight is its share of a long run.
type fault struct {
	name   string
	weight int
	// inject returns when the fleet has recovered, and the cause is gone.
	inject func(*strike)
}

var faults = []fault{
	{"SIGKILL", 5, (*strike).kill},
	{"SIGKILL of the leader", 3, func(s *strike) { s.aimAt(s.before.Leader); s.kill() }},
	{"SIGKILL and restart at once", 3, (*strike).crashLoop},
	{"SIGTERM", 5, (*strike).terminate},
	{"scale", 6, (*strike).scale},
	{"drain with slow writes", 5, (*strike).drain},
	{"SIGSTOP", 5, (*strike).freeze},
	{"cut off", 4, partition(cut)},
	{"cut off from Leases", 3, partition(leasesCut)},
	{"replies lost", 3, partition(deaf)},
	{"control plane restart", 1, (*strike).restart},
	{"watches expired", 7, func(s *strike) { s.proxies[s.victim.Name].expireWatches(); s.recovered(anyhow) }},
	{"429", 5, storm(throttled)},
	{"500", 5, storm(failing)},
	{"member Lease deleted", 5, func(s *strike) { s.deleteLease("member." + s.victim.Name); s.recovered(s.victimIsGone) }},
	{"member Lease corrupted", 5, func(s *strike) { s.corruptLease("member." + s.victim.Name); s.recovered(s.victimIsGone) }},
	{"leader Lease deleted", 3, func(s *strike) { s.deleteLease("leader"); s.recovered(anyhow) }},
	{"leader Lease corrupted", 3, func(s *strike) { s.corruptLease("leader"); s.recovered(anyhow) }},
	{"assignment deleted", 3, func(s *strike) { s.deleteLease("assignment"); s.recovered(anyhow) }},
	{"assignment corrupted", 3, (*strike).corruptAssignment},
	{"slow webhook", 2, (*strike).slowWebhook},
	{"dead webhook that fails open", 2, (*strike).deadWebhook},
	{"dead webhook that fails closed", 2, (*strike).closedWebhook},
	{"slow Lease writes", 2, (*strike).slowLeases},
	{"API server saturated", 3, (*strike).saturate},
	{"namespace lost", 3, (*strike).loseNamespace},
}

// longFaults take about a minute each, and join only in runs that are longer than the default.
var longFaults = []fault{{"SIGSTOP behind a slow webhook", 1, (*strike).freezeBehindWebhook}}

// A strike is one fault, aimed at a replica that holds slots.
type strike struct {
	*run
	before shard.Status
	victim shard.MemberStatus
	// began is when the fault was injected, or when it ended for one that no replica can get round.
	began    time.Time
	recovery time.Duration
}

func (s *strike) aimAt(name string) {
	s.victim = s.before.Members[slices.Index(names(s.before.Members), name)]
}

func (s *strike) replica() *testbed.Replica { return s.fleet.Replica(s.victim.Name) }

func anyhow(shard.Status) bool { return true }

func (s *strike) victimIsGone(status shard.Status) bool {
	return !slices.ContainsFunc(status.Members, func(m shard.MemberStatus) bool { return m.Term == s.victim.Term })
}

// recovered waits until every slot has a holder, and a change in one of the victim's slots has been served.
func (s *strike) recovered(holds func(shard.Status) bool) {
	s.Helper()
	s.await("the fleet to recover", holds)
	testbed.Must(s, s.poke(probeIn(s.victim.Slots)))
	s.recovery = time.Since(s.began)
}

func (s *strike) kill() {
	s.replica().Kill()
	s.recovered(s.victimIsGone)
	s.start(s.victim.Name)
}

func (s *strike) crashLoop() {
	s.replica().Kill()
	s.start(s.victim.Name)
	s.recovered(s.victimIsGone)
}

func (s *strike) stop() {
	s.replica().Terminate()
	s.recovered(s.victimIsGone)
	testbed.Must(s, s.replica().Wait(s.Context()))
}

func (s *strike) terminate() {
	s.stop()
	s.start(s.victim.Name)
}

// scale goes from three replicas to four, or back.
func (s *strike) scale() {
	fourth := replicaName(3)
	isHolder := func(status shard.Status) bool { return slices.Contains(names(holders(status)), fourth) }
	if len(s.fleet.Live()) == 3 {
		s.start(fourth)
		s.before = s.await("the new replica", isHolder)
		s.aimAt(fourth)
		s.recovered(anyhow)
		return
	}
	s.before, s.began = s.awaitAll(), time.Now()
	s.aimAt(fourth)
	s.stop()
}

// catchWriting gives the victim work of several writes, and returns when one of them is being delayed.
func (s *strike) catchWriting(delay weather) {
	s.setWeather(delay, s.victim.Name)
	testbed.Must(s, s.stir(probeIn(s.victim.Slots)))
	for start := time.Now(); s.proxies[s.victim.Name].held.Load() == 0 && time.Since(start) < *leaseDuration; {
		time.Sleep(time.Millisecond)
	}
	s.began = time.Now()
}

func (s *strike) drain() {
	s.catchWriting(slow)
	defer s.setWeather(fair, s.victim.Name)
	s.setDrained(s.victim.Name)
	defer s.setDrained()
	s.recovered(func(status shard.Status) bool { return !slices.Contains(names(holders(status)), s.victim.Name) })
}

func (w *world) setDrained(replicas ...string) {
	testbed.Must(w, shard.AmendOrders(w.Context(), w.leases, fleetName, func(orders *shard.Orders) error {
		orders.Drained = replicas
		return nil
	}))
}

// freeze stops a replica in the middle of a reconcile, which it goes on with when its slots are another's.
func (s *strike) freeze() {
	s.catchWriting(slowReplies)
	s.replica().Freeze()
	defer s.replica().Thaw()
	s.setWeather(fair, s.victim.Name)
	s.recovered(s.victimIsGone)
}

func partition(how weather) func(*strike) {
	return func(s *strike) {
		s.setWeather(how, s.victim.Name)
		defer s.setWeather(fair, s.victim.Name)
		s.recovered(s.victimIsGone)
	}
}

// storm spares the replicas that are starting, which would exit for their kubelet to try again.
func storm(how weather) func(*strike) {
	return func(s *strike) {
		s.setWeather(how, names(s.before.Members)...)
		time.Sleep(time.Duration(s.random.Int64N(int64(*leaseDuration / 2))))
		s.setWeather(fair, names(s.before.Members)...)
		s.began = time.Now()
		s.recovered(anyhow)
	}
}

func (s *strike) restart() {
	s.awaitAll()
	s.restartControlPlane(0)
	s.began = time.Now()
	s.recovered(anyhow)
}

// deleteLease tries again if the fleet happens to be between two Leases of the name, as does editLease.
func (s *strike) deleteLease(name string) {
	testbed.Eventually(s, "a Lease to delete", func() error { return s.leases.Delete(s.Context(), fleetName+"."+name, metav1.DeleteOptions{}) })
}

func (s *strike) editLease(name string, patches ...string) {
	patch := []byte(patches[s.random.IntN(len(patches))])
	testbed.Eventually(s, "a Lease to edit", func() error {
		_, err := s.leases.Patch(s.Context(), fleetName+"."+name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

func (s *strike) corruptLease(name string) {
	s.editLease(name, `{"spec":{"holderIdentity":null}}`, `{"spec":{"holderIdentity":"nobody"}}`, `{"spec":{"leaseDurationSeconds":86400}}`, noteOf("{"))
}

func (s *strike) corruptAssignment() {
	forged := fmt.Sprintf(`{"format":1,"checksum":"0","assignment":{"lineage":"x","epoch":9,"open":true,"grants":{%q:{"slots":"0,1,2"}}}}`, s.victim.Term)
	s.editLease("assignment", noteOf(""), noteOf(`{"format":1,"chec`), noteOf(`{"format":99}`), noteOf(forged))
	s.recovered(anyhow)
}

func noteOf(text string) string {
	return fmt.Sprintf(`{"metadata":{"annotations":{"flotilla.dev/note":%q}}}`, text)
}

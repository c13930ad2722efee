package traffic_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

const (
	subsetRoutes = `{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web}, spec: {http: [
  {name: a, route: [{destination: {host: web, subset: a-old}, weight: 100}, {destination: {host: web, subset: a-new}}]},
  {name: b, route: [{destination: {host: web, subset: b-old}, weight: 100}, {destination: {host: web, subset: b-new}}]}]}}`
	sharedRule = `{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: web}, spec: {host: web, subsets: [
  {name: a-old}, {name: a-new}, {name: b-old}, {name: b-new}, {name: pinned, labels: {rollouts-pod-template-hash: mine}}]}}`
	viaSubsets = `{istio: {virtualService: {name: web, routes: [NAME]}, destinationRule: {name: web, stableSubsetName: NAME-old, canarySubsetName: NAME-new}}}`
	hashes     = `[.spec.subsets[].labels["rollouts-pod-template-hash"]]`
)

func (w *world) release(holder string) {
	w.t.Helper()
	must(w.t, w.releaseOrphan(traffic.Ref{Kind: "DestinationRule", Key: inShop("web")}, inShop(holder)))
}

func (w *world) expectHolders(want ...string) {
	w.t.Helper()
	rule := w.objects["DestinationRule"].DeepCopy()
	must(w.t, w.client.Get(w.t.Context(), client.ObjectKeyFromObject(rule), rule))
	var got []string
	for _, holder := range traffic.Holders(rule) {
		got = append(got, holder.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		w.t.Fatalf("the holders are %v, not %v", got, want)
	}
}

func TestADeletedRolloutReleasesOnlyItsOwnSubsets(t *testing.T) {
	for _, c := range []struct{ first, second, between string }{
		{"a", "b", "[null,null,b1,b2,mine,trial]"},
		{"b", "a", "[a1,a2,null,null,mine,trial]"},
	} {
		w := newWorld(t, subsetRoutes, sharedRule)
		for _, name := range []string{"a", "b"} {
			w.apply(rollout(t, name, viaSubsets), traffic.Split{Weight: 10, StableHash: name + "1", CanaryHash: name + "2", Experiments: experiment(name, 5)})
		}
		w.expectHolders("a", "b")
		w.release(c.first)
		w.expect("DestinationRule", hashes, c.between)
		w.expectHolders(c.second)
		w.release(c.second)
		w.expect("DestinationRule", "["+hashes+", .metadata.annotations]", "[[null,null,null,null,mine],null]")
	}
}

func TestSubsetsThatArgoRolloutsLeftAreReleased(t *testing.T) {
	w := newWorld(t, subsetRoutes, strings.NewReplacer(
		"{name: web}", "{name: web, annotations: {"+v1alpha1.AnnotationManagedBy+": a}}",
		"{name: a-old}", "{name: a-old, labels: {rollouts-pod-template-hash: a1}}").Replace(sharedRule))
	w.apply(rollout(t, "b", viaSubsets), traffic.Split{StableHash: "b1", CanaryHash: "b2", Experiments: experiment("b", 5)})
	w.release("a")
	w.expect("DestinationRule", hashes, "[null,null,b1,b2,null,trial]")
}

func TestASubsetHasOneOwner(t *testing.T) {
	w, first := newWorld(t, subsetRoutes, sharedRule), rollout(t, "a", viaSubsets)
	second := first.DeepCopy()
	second.Name = "renamed"
	must(t, w.client.Create(t.Context(), first))
	w.apply(first, traffic.Split{StableHash: "1", CanaryHash: "2"})
	if errs, err := w.check(second); err != nil || len(errs) != 1 || !strings.Contains(errs[0].Detail, "belongs to Rollout a") {
		t.Fatalf("while the first Rollout names the subsets: %v, %v", errs, err)
	}

	first.Spec.Strategy.Canary.TrafficRouting.Istio.DestinationRule.Name = "another"
	must(t, w.client.Update(t.Context(), first))
	w.apply(second, traffic.Split{StableHash: "3", CanaryHash: "4"})
	w.release("a")
	w.expect("DestinationRule", hashes+"[:2]", "[3,4]")
}

func TestASubsetThatIsNoLongerNamedIsGivenBack(t *testing.T) {
	w := newWorld(t, subsetRoutes, sharedRule)
	w.apply(rollout(t, "a", viaSubsets), traffic.Split{StableHash: "1", CanaryHash: "2"})
	w.apply(rollout(t, "a", strings.ReplaceAll(viaSubsets, "NAME", "b")), traffic.Split{StableHash: "1", CanaryHash: "2"})
	w.expect("DestinationRule", hashes, "[null,null,1,2,mine]")
}

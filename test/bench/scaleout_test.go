package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

var (
	fleetSizes  = flag.String("fleets", "1,2,4,8", "replicas of each fleet of BenchmarkScaleOut")
	cachedCount = flag.Int("cached", 2000, "Applications of BenchmarkCacheShare")
)

// BenchmarkScaleOut puts the loads of BenchmarkCanaries and BenchmarkSync on fleets of several sizes.
func BenchmarkScaleOut(b *testing.B) {
	scaleOut(b, "canaries", *canaryCount, releaseCanaries)
	scaleOut(b, "sync", *applicationCount, syncConfigMaps)
}

func scaleOut(b *testing.B, name string, size int, load func(*testing.B, *testbed.Bed, *meter)) {
	for _, replicas := range numbersIn(b, *fleetSizes) {
		b.Run(fmt.Sprint(name, "/", replicas), func(b *testing.B) {
			bed := newCluster(b)
			s := fleetOf(replicas)(b, bed)
			m := newMeter(b, "scale-out-"+name, size, s, bed)
			m.perReplica = true
			idle := liveHeaps(b, s.fleet)
			load(b, bed, m)
			grown := liveHeaps(b, s.fleet)
			for i := range grown {
				grown[i] -= idle[i]
			}
			m.report("Busiest replica's heap above idle, MiB", slices.Max(grown))
		})
	}
}

// BenchmarkCacheShare syncs Applications to one cluster on four replicas, and counts the live objects in each cache.
func BenchmarkCacheShare(b *testing.B) {
	bed := newCluster(b)
	s := fleetOf(4)(b, bed)
	m := newMeter(b, "cache-share", *cachedCount, s, bed)
	syncConfigMaps(b, bed, m)
	for i, replica := range s.fleet.Live() {
		m.report(fmt.Sprint("Live objects on replica ", i), scrapeReplica(b, replica).Sum("argocd_cluster_api_resource_objects"))
	}
}

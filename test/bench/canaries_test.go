package bench

import (
	"flag"
	"fmt"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
	"github.com/flotilla-dev/flotilla/test/testbed/canaries"
)

var (
	canaryCount = flag.Int("canaries", 1000, "Rollouts of BenchmarkCanaries and BenchmarkScaleOut")
	cappedCount = flag.Int("capped", 200, "Rollouts for each replica of BenchmarkCapped")
	cappedRate  = flag.Int("capped-qps", 15, "requests a second to which it holds each replica")
)

// BenchmarkCanaries gives every Rollout a new image at once, and waits until all are Healthy again.
func BenchmarkCanaries(b *testing.B) {
	beside(b, argoRollouts, argorollouts.Binary(), func(b *testing.B, start contender) {
		bed := newCluster(b)
		releaseCanaries(b, bed, newMeter(b, "canaries", *canaryCount, start(b, bed), bed))
	})
}

func releaseCanaries(b *testing.B, bed *testbed.Bed, m *meter) {
	load := canaries.New(b, bed, "default")
	load.Create(m.run.Size)
	load.WaitHealthy("web:1")
	m.measure(func() {
		load.Release("web:2")
		load.WaitHealthy("web:2")
	})
}

// BenchmarkCapped holds each replica to a request rate that the API server can serve five times over, so that the
// replicas are the bottleneck. It creates Rollouts, in proportion to the replicas, and waits until all are Healthy.
func BenchmarkCapped(b *testing.B) {
	for _, replicas := range []int{1, 5} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			bed, size := newCluster(b), replicas**cappedCount
			m := newMeter(b, "capped", size, fleetOf(replicas, fmt.Sprint("--kube-api-qps=", *cappedRate))(b, bed), bed)
			load := canaries.New(b, bed, "default")
			took := m.measure(func() {
				load.Create(size)
				load.WaitHealthy("web:1")
			})
			m.report("Rollouts a second", float64(size)/took.Seconds())
		})
	}
}

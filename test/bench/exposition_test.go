package bench

import (
	"flag"
	"sync"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

var scraped = flag.Int("scraped", 10000, "Rollouts of BenchmarkScrape")

// BenchmarkScrape scrapes one replica that holds all the Rollouts, and probes its readiness meanwhile.
func BenchmarkScrape(b *testing.B) {
	bed := newCluster(b)
	restoreSettled(b, bed, *scraped)
	s := fleetOf(1)(b, bed)
	awaitReconciled(b, s, *scraped)
	replica := s.fleet.Live()[0]
	timed := func(path string) (time.Duration, int) {
		start := time.Now()
		body, err := fetchFrom(replica, path)
		if err != nil {
			b.Error(err)
		}
		return time.Since(start), len(body)
	}

	var slowestScrape, slowestProbe time.Duration
	done := make(chan struct{})
	var probing sync.WaitGroup
	probing.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				took, _ := timed("/readyz")
				slowestProbe = max(slowestProbe, took)
			}
		}
	})
	stop := startProfiles(b, s, bed)
	for range 10 {
		took, size := timed("/metrics")
		slowestScrape = max(slowestScrape, took)
		b.ReportMetric(float64(size)/mebibyte, "MiB")
	}
	stop()
	close(done)
	probing.Wait()
	testbed.Must(b, s.fleet.Crashed())
	b.ReportMetric(slowestScrape.Seconds(), "s-slowest-scrape")
	b.ReportMetric(slowestProbe.Seconds(), "s-slowest-probe")
}

package bench

import (
	"sync"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/bench/internal/usage"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const samplePeriod = 250 * time.Millisecond

// usageOf returns what each process has used since it started, with its children.
func usageOf(b *testing.B, processes []*testbed.Process) []usage.Usage {
	var pids []int
	for _, process := range processes {
		pids = append(pids, process.PID())
	}
	used, err := usage.Of(pids...)
	if err != nil {
		b.Error(err)
	}
	return used
}

// sample returns the CPU that each process uses during work, and the most memory that it has had.
func sample(b *testing.B, processes []*testbed.Process, work func()) []usage.Usage {
	first := usageOf(b, processes)
	used := make([]usage.Usage, len(first))
	take := func() {
		for i, u := range usageOf(b, processes) {
			used[i] = usage.Usage{CPU: u.CPU - first[i].CPU, Peak: max(used[i].Peak, u.Peak, u.Resident), Private: max(used[i].Private, u.Private)}
		}
	}
	defer take()
	defer every(samplePeriod, take)()
	work()
	return used
}

// every calls do at each tick, until the function that it returns is called.
func every(period time.Duration, do func()) (stop func()) {
	ticker, done := time.NewTicker(period), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ticker.C:
				do()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

func combine(used []usage.Usage) (sum, most usage.Usage) {
	for _, u := range used {
		sum = usage.Usage{CPU: sum.CPU + u.CPU, Peak: sum.Peak + u.Peak, Private: sum.Private + u.Private}
		most = usage.Usage{CPU: max(most.CPU, u.CPU), Peak: max(most.Peak, u.Peak)}
	}
	return sum, most
}

func (m *meter) reportUsage(subject, controlPlanes []usage.Usage) {
	all, busiest := combine(subject)
	m.report("CPU, s", all.CPU)
	m.reportMemory(all)
	if m.perReplica {
		m.report("Busiest replica's CPU, s", busiest.CPU)
		m.report("Busiest replica's peak memory, MiB", busiest.Peak/mebibyte)
	}
	servers, _ := combine(controlPlanes)
	m.report("CPU of API server and etcd, s", servers.CPU)
}

func (m *meter) reportMemory(used usage.Usage) {
	m.report("Peak memory, MiB", used.Peak/mebibyte)
	m.report("Peak memory without code, MiB", used.Private/mebibyte)
}

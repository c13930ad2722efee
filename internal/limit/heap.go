package limit

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// ProcessMemory returns the budget of this process, whose size is GOMEMLIMIT. Without one, nothing waits.
func ProcessMemory() *Memory {
	m := NewMemory(debug.SetMemoryLimit(-1))
	if m.size < math.MaxInt64 {
		m.heap = &goHeap{}
	}
	return m
}

// A heap is the memory that a process uses without reserving it.
type heap interface {
	// live is as of the last collection.
	live() int64
	// collect reports false if the last collection is too recent for another.
	collect() bool
	keepUnder(bytes int64)
}

type noHeap struct{}

func (noHeap) live() int64     { return 0 }
func (noHeap) collect() bool   { return false }
func (noHeap) keepUnder(int64) {}

type goHeap struct {
	mu   sync.Mutex
	next time.Time
}

func (*goHeap) live() int64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// collect takes at most a tenth of the time.
func (h *goHeap) collect() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	start := time.Now()
	if start.Before(h.next) {
		return false
	}
	runtime.GC()
	h.next = start.Add(10 * time.Since(start))
	return true
}

func (*goHeap) keepUnder(bytes int64) { debug.SetMemoryLimit(bytes) }

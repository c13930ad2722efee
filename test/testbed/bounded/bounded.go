// Package bounded runs code on hostile input under a cap on memory and time.
package bounded

import (
	"fmt"
	"runtime/metrics"
	"testing"
	"time"
)

// The caps are far above what any input within a limit needs on a loaded machine, and far below what an unchecked one takes.
const (
	maxHeap = 1 << 30
	maxTime = time.Minute
)

// Run calls work, and ends the whole test binary if the heap outgrows 1 GiB or work takes a minute, as it cannot be stopped.
func Run(t testing.TB, work func()) {
	name, start, done := t.Name(), time.Now(), make(chan struct{})
	defer close(done)
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for {
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
			}
			if metrics.Read(heap); heap[0].Value.Uint64() > maxHeap || time.Since(start) > maxTime {
				panic(fmt.Sprintf("%s has a heap of %d MiB after %s", name, heap[0].Value.Uint64()>>20, time.Since(start)))
			}
		}
	}()
	work()
}

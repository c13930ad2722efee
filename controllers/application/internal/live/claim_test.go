package live_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestEstimatesCoverWhatTheRuntimeTakes(t *testing.T) {
	list := func(item string) string { return `{"a":[` + strings.Repeat(item+",", 20_000) + item + "]}" }
	var keys strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&keys, `"key-%d":"value",`, i)
	}
	for name, text := range map[string]string{
		"schemas": list(`{"type":"string","description":"A field of this resource, which the operator reads."}`),
		"numbers": list("1000"), "empty maps": list("{}"), "small maps": list(`{"a":1}`), "lists": list(`[[1]]`),
		"keys": "{" + keys.String() + `"z":1}`, "text": `{"a":"` + strings.Repeat("x", 1<<20) + `"}`,
	} {
		data, before := []byte(text), liveHeap()
		var value map[string]any
		if err := json.Unmarshal(data, &value); err != nil {
			t.Fatal(err)
		}
		liveHeap() // The decoder's buffers are pooled for one more collection.
		taken := liveHeap() - before
		for how, estimate := range map[string]int64{"encoded": live.SizeOfJSON(data), "decoded": live.SizeOf(value)} {
			if estimate < taken*3/4 {
				t.Errorf("%s, %s: %d bytes were taken, and %d estimated", name, how, taken, estimate)
			}
		}
	}
}

func TestAClaimThatHoldsMemoryNeverWaitsForMore(t *testing.T) {
	memory := limit.NewMemory(1600)
	other, _ := memory.TryReserve("other", 1000)
	claim := live.NewClaim(memory, "shop", 0)
	if err := claim.Take(t.Context(), 300); err != nil {
		t.Fatal(err)
	}
	if err := claim.Take(t.Context(), 600); !errors.Is(err, live.ErrShort) {
		t.Fatalf("growing in a full budget: %v", err)
	}
	short := claim.Release()
	if err := claim.Take(t.Context(), 500); err != nil || short != 900 || memory.Reserved() != 1000 {
		t.Fatalf("after its release: %v, %d short, %d reserved", err, short, memory.Reserved())
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := live.NewClaim(memory, "shop", short).Take(ended, 300); !errors.Is(err, context.Canceled) {
		t.Fatalf("the next one does not wait for all that it needs: %v", err)
	}
	other()
	claim = live.NewClaim(memory, "shop", short)
	err := claim.Take(t.Context(), 300)
	if err := errors.Join(err, claim.Take(t.Context(), 600)); err != nil || claim.Release() != 0 || memory.Reserved() != 0 {
		t.Errorf("with room: %v, and %d stay reserved", err, memory.Reserved())
	}
	if err := live.NewClaim(memory, "shop", 0).Take(t.Context(), 2000); !errors.Is(err, limit.ErrMemory) {
		t.Errorf("more than the budget: %v", err)
	}
}

package measure

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

// providers answers in memory, after a second. The host "hung" never does.
type providers struct {
	answer string

	mu         sync.Mutex
	open, most map[string]int
}

func (p *providers) count(host string, change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[host] += change
	p.most[host] = max(p.most[host], p.open[host])
}

func (p *providers) RoundTrip(request *http.Request) (*http.Response, error) {
	p.count(request.URL.Host, 1)
	defer p.count(request.URL.Host, -1)
	if request.URL.Host == "hung" {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	time.Sleep(time.Second)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(p.answer))}, nil
}

func withProviders(answer string, memory *limit.Memory) (*Measurer, *providers) {
	m, p := New(Config{Memory: memory}), &providers{answer: answer, open: map[string]int{}, most: map[string]int{}}
	m.secure = p
	return m, p
}

func ask(ctx context.Context, m *Measurer, namespace, host string) v1alpha1.Measurement {
	web := &v1alpha1.WebMetric{URL: "http://" + host, TimeoutSeconds: 5}
	return m.Take(ctx, &Request{namespace: namespace, Metric: v1alpha1.Metric{Provider: v1alpha1.MetricProvider{Web: web}}})
}

func TestAProviderIsNotFloodedAndWaitingIsNoError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, p := withProviders("1", limit.NewMemory(1<<30))
		var all sync.WaitGroup
		for i := range 1700 {
			all.Go(func() {
				if got := ask(t.Context(), m, fmt.Sprint("team-", i%50), "prometheus"); got.Phase != v1alpha1.AnalysisPhaseSuccessful {
					t.Errorf("%+v", got)
				}
			})
		}
		if all.Wait(); p.most["prometheus"] != perHost {
			t.Errorf("%d queries at once", p.most["prometheus"])
		}
	})
}

func TestConnectionsAreUsedAgain(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "1") }))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	m := New(Config{Memory: limit.NewMemory(1 << 30)})
	var all sync.WaitGroup
	for i := range 1700 {
		all.Go(func() {
			if got := ask(t.Context(), m, fmt.Sprint("team-", i%50), server.Listener.Addr().String()); got.Phase != v1alpha1.AnalysisPhaseSuccessful {
				t.Errorf("%+v", got)
			}
		})
	}
	all.Wait()
	// There may be a few more than perHost, as the transport dials while a connection is on its way back.
	if n := connections.Load(); n > 10*perHost {
		t.Errorf("1,700 queries took %d connections", n)
	}
}

func TestSlowOrManyQueriesHoldUpNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := limit.NewMemory(2 * evaluationMemory)
		m, _ := withProviders("1", memory)
		var all sync.WaitGroup
		for range 100 {
			all.Go(func() { ask(t.Context(), m, "busy", "hung") })
			all.Go(func() { ask(t.Context(), m, "busy", "shared") })
		}
		synctest.Wait()
		for _, c := range [][2]string{{"busy", "other"}, {"quiet", "shared"}} {
			start := time.Now()
			if got := ask(t.Context(), m, c[0], c[1]); got.Phase != v1alpha1.AnalysisPhaseSuccessful || time.Since(start) > time.Second {
				t.Errorf("%v: after %s: %+v", c, time.Since(start), got)
			}
		}
		if all.Wait(); memory.Reserved() != 0 {
			t.Errorf("%d bytes stay reserved", memory.Reserved())
		}
	})
}

func TestAnAnswerWaitsForMemoryOrIsRefusedByName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := "[" + strings.Repeat(`{"a":1},`, 10_000) + "0]"
		memory := limit.NewMemory(2 * evaluationMemory)
		m, _ := withProviders(answer, memory)
		release, _ := memory.TryReserve("other", evaluationMemory)
		time.AfterFunc(time.Hour, release)
		start := time.Now()
		if got := ask(t.Context(), m, "team", "web"); got.Phase != v1alpha1.AnalysisPhaseSuccessful || time.Since(start) < time.Hour || len(got.Value) > maxText {
			t.Errorf("after %s: %+v", time.Since(start), got)
		}
		m, _ = withProviders(answer, limit.NewMemory(evaluationMemory))
		if got := ask(t.Context(), m, "team", "web"); !strings.Contains(got.Message, limit.ErrMemory.Error()) {
			t.Errorf("%+v", got)
		}
	})
}

func TestAReplicaWithoutALimitStillHasABudget(t *testing.T) {
	const depth = maxAnswer / len(`{"":}`)
	costliest := decodedSize(strings.Repeat(`{"":`, depth)+strings.Repeat("}", depth)) + evaluationMemory
	if budget := newLimits(limit.NewMemory(math.MaxInt64)).memory.Size(); budget < costliest || budget >= 2*costliest {
		t.Errorf("the budget is %d MiB, for answers of up to %d", budget>>20, costliest>>20)
	}
}

func TestDecodedSizeCoversWhatTheRuntimeKeeps(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	wide := `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1}`
	for _, item := range []string{`{"a":1}`, `{"":{"":{"":{}}}}`, wide, `[[[[1]]]]`, `[]`, `1`, `"\"{"`} {
		text := []byte("[" + strings.Repeat(item+",", 20_000) + "0]")
		var document any
		before := heap()
		if err := json.Unmarshal(text, &document); err != nil {
			t.Fatal(err)
		}
		if kept := heap() - before; kept > decodedSize(text) {
			t.Errorf("%s takes %d bytes, and %d are reserved", item, kept, decodedSize(text))
		}
		runtime.KeepAlive(document)
	}
}

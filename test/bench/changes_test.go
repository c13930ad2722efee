package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/canaries"
)

// mostUnanswered keeps the load from burying an API server that has fallen behind.
const mostUnanswered = 40

// A changer scales one Rollout after another, 20 a second, whether or not the last has been answered.
type changer struct {
	b          *testing.B
	bed        *testbed.Bed
	size, sent int
	last       client.ObjectKey
}

// during returns when the fleet has answered the last change.
func (c *changer) during(work func()) {
	c.send(work)
	testbed.Eventually(c.b, "the last change to be answered", func() error {
		var ro v1alpha1.Rollout
		testbed.Must(c.b, c.bed.Client.Get(c.b.Context(), c.last, &ro))
		if ro.Status.Replicas != *ro.Spec.Replicas {
			return fmt.Errorf("%s has %d replicas", c.last, ro.Status.Replicas)
		}
		return nil
	})
	time.Sleep(2 * afterglow)
}

func (c *changer) send(work func()) {
	var sending errgroup.Group
	sending.SetLimit(mostUnanswered)
	stop := every(time.Second/20, func() {
		key, replicas := settledKey(1+c.sent%(c.size-1)), 11+c.sent/(c.size-1)
		c.sent, c.last = c.sent+1, key
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
		change := func() error {
			return c.bed.Client.Patch(c.b.Context(), canaries.Rollout(key.Namespace, key.Name), patch)
		}
		if !c.b.Failed() && !sending.TryGo(change) {
			c.b.Error("the API server cannot take 20 changes a second")
		}
	})
	defer func() {
		stop()
		if err := sending.Wait(); err != nil {
			c.b.Error(err)
		}
	}()
	work()
}

// reportDelays times each change from when the API server received it until it had answered the fleet's first write.
func reportDelays(m *meter, phase string, requests []testbed.Request, from, to time.Time) {
	slices.SortFunc(requests, func(a, b testbed.Request) int { return a.Received.Compare(b.Received) })
	var delays []float64
	changed := map[string]time.Time{}
	for _, r := range requests {
		root := canaries.RootOf(r)
		switch at, waiting := changed[root]; {
		case !r.Wrote() || r.Received.Before(from):
		case r.User == "admin" && !waiting && r.Received.Before(to):
			changed[root] = r.Received
		case r.User != "admin" && waiting:
			delays = append(delays, r.Answered.Sub(at).Seconds()*1000)
			delete(changed, root)
		}
	}
	if len(changed) > 0 || len(delays) == 0 {
		m.b.Fatalf("%d changes were answered, and %d were not", len(delays), len(changed))
	}
	slices.Sort(delays)
	m.report("Median to first write "+phase+", ms", delays[len(delays)/2])
	m.report("p99 to first write "+phase+", ms", delays[len(delays)*99/100])
}

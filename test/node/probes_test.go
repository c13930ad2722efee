package node

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const (
	probeCount = 24
	probePause = 200 * time.Millisecond
)

// A wait runs from a change to a Rollout until its status shows that the fleet has seen it.
type wait struct{ from, to time.Time }

// probes are Rollouts without pods, in slots of their own, whose specs change again and again.
type probes struct {
	namespace string
}

func newProbes(t testing.TB) *probes {
	t.Helper()
	p := &probes{namespace: bed.Namespace(t)}
	for i := range probeCount {
		bed.Apply(t, p.namespace, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: probe-%d},
  spec: {replicas: 0, selector: {matchLabels: {probe: "%[1]d"}}, strategy: {canary: {}},
    template: {metadata: {labels: {probe: "%[1]d"}}, spec: {containers: [{name: c, image: none}]}}}}`, i))
	}
	p.during(t, func() {})
	return p
}

// during returns the waits that began while act ran, once they have all ended.
func (p *probes) during(t testing.TB, act func()) []wait {
	t.Helper()
	acting, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	waits := make([][]wait, probeCount)
	for i := range probeCount {
		group.Go(func() {
			if err := p.poke(t.Context(), acting, fmt.Sprint("probe-", i), &waits[i]); err != nil {
				t.Errorf("probe %d: %v", i, err)
			}
		})
	}
	act()
	stop()
	group.Wait()
	return slices.Concat(waits...)
}

func (p *probes) poke(ctx, acting context.Context, name string, waits *[]wait) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	events, err := bed.Client.Watch(ctx, &rollouts.RolloutList{}, client.InNamespace(p.namespace), client.MatchingFields{"metadata.name": name})
	if err != nil {
		return err
	}
	defer events.Stop()
	ro := &rollouts.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: name}}
	for more := true; more; more = acting.Err() == nil {
		patch := fmt.Appendf(nil, `{"spec":{"revisionHistoryLimit":%d}}`, time.Now().UnixMilli()%1e9+1)
		if err := bed.Client.Patch(ctx, ro, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
		from := time.Now()
		for seen := false; !seen; {
			event := <-events.ResultChan()
			current, ok := event.Object.(*rollouts.Rollout)
			if !ok {
				return fmt.Errorf("the watch ended after a wait of %s: %v", time.Since(from), event.Object)
			}
			seen = current.Generation == ro.Generation && observed(current)
		}
		*waits = append(*waits, wait{from, time.Now()})
		time.Sleep(probePause)
	}
	return nil
}

// longest returns the longest wait, counting only time after since.
func longest(waits []wait, since time.Time) (worst time.Duration) {
	for _, w := range waits {
		worst = max(worst, min(w.to.Sub(w.from), w.to.Sub(since)))
	}
	return worst.Round(time.Millisecond)
}

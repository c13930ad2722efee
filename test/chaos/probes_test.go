package chaos

import (
	"fmt"
	"slices"
	"time"

	rolloutv1 "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
)

// probeCount is enough for each of four replicas to hold one.
const probeCount = 12

func probes() (names []string) {
	for i := range probeCount {
		names = append(names, fmt.Sprint("probe", i))
	}
	return names
}

func (w *world) createProbes() {
	for _, name := range probes() {
		w.bed.Apply(w, namespace, fmt.Sprintf(probeManifest, name))
	}
}

// probeIn returns a probe in one of the slots. A replica that has been granted only part of its share may have none, and any will do.
func probeIn(slots []int) string {
	all := probes()
	return all[max(0, slices.IndexFunc(all, func(name string) bool { return slices.Contains(slots, shard.Slot(new(meta(name)))) }))]
}

// touch makes a change that costs one write.
func (w *world) touch(probe string) error {
	return w.patch(w.Context(), &rolloutv1.Rollout{ObjectMeta: meta(probe)}, "spec: {progressDeadlineSeconds: %d}", 600+time.Now().UnixMicro()%1e6)
}

// poke touches a probe, and waits for the answer.
func (w *world) poke(probe string) error {
	ro := &rolloutv1.Rollout{ObjectMeta: meta(probe)}
	if err := w.touch(probe); err != nil {
		return err
	}
	return until(w.Context(), w, ro, "the probe's answer", func() bool { return observed(ro) })
}

// stir makes a change that costs several writes in one reconcile.
func (w *world) stir(probe string) error {
	return w.patch(w.Context(), &rolloutv1.Rollout{ObjectMeta: meta(probe)}, `spec: {template: {metadata: {annotations: {at: "%d"}}}}`, time.Now().UnixMicro())
}

package rolloutmodel

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// history is the model's own account of what has happened. Revisions go by their images.
type history struct {
	err error
	// stable and current are as the status last had them, and previous was current before.
	stable, current, previous string
	// proven has the revisions that have been stable, and aborted those whose last release was aborted.
	proven, aborted map[string]bool
	// shownAborted is aborted as the status last showed it, which a retry does not change until it is carried out.
	shownAborted map[string]bool
	// images has the image of each hash.
	images map[string]string
	evidence

	// served is the spec when it was last valid and at rest. unsure says that a later one may have been acted on.
	served            spec
	unsure, restoring bool
	// workloadPods is the size of the Deployment, until the Rollout has taken over from it.
	workloadPods int32

	last struct {
		at             time.Time
		status         *v1alpha1.RolloutStatus
		pods, serving  int32
		unproven, live int32
	}
}

func newHistory() history {
	return history{proven: map[string]bool{}, aborted: map[string]bool{}, shownAborted: map[string]bool{}, images: map[string]string{}}
}

// evidence is what speaks for the current revision, since its release began.
type evidence struct {
	ordered, passed       bool
	promotions, successes int
	// paused is the time that it has spent in pauses, as far as a background analysis was watching.
	paused, unwatched time.Duration
	watchedUntil      time.Time
}

// watched notes a measurement, which vouches for the time until the next is overdue.
func (l *history) watched(now time.Time) {
	if until := now.Add(interval + 3*time.Second); until.After(l.watchedUntil) {
		l.watchedUntil = until
	}
}

// observe keeps the history, and checks what must hold at every moment.
func (m *model) observe(s *State, exact bool) {
	if m.simulated = m.simulated || exact; s.Rollout == nil || m.err != nil {
		m.last.status = nil
		return
	}
	m.fail(s, m.checkBounds(s, exact))
	status, before := &s.Rollout.Status, m.last.status
	if status == before && s.Now.Equal(m.last.at) {
		return
	}
	for _, rs := range s.ReplicaSets {
		m.images[hashOf(rs)] = imageOf(rs)
	}
	if before != nil && (len(before.PauseConditions)+len(status.PauseConditions) > 0 || !ptr.Equal(before.CurrentStepIndex, status.CurrentStepIndex)) {
		until := s.Now
		if m.spec.background && m.watchedUntil.Before(until) {
			until = m.watchedUntil
		}
		watched := max(until.Sub(m.last.at), 0)
		m.paused, m.unwatched = m.paused+watched, m.unwatched+s.Now.Sub(m.last.at)-watched
	}
	m.last.at, m.last.status = s.Now, status

	stable, current := m.images[status.StableRS], m.images[status.CurrentPodHash]
	if stable == "" || current == "" {
		return
	}
	updated := current != m.current
	if updated {
		m.previous, m.current, m.evidence = m.current, current, evidence{}
		delete(m.aborted, current)
	} else if before != nil && before.CurrentStepHash != status.CurrentStepHash {
		m.evidence = evidence{}
	}
	if stable != m.stable {
		m.fail(s, m.checkPromotion(s, stable, updated))
		m.stable, m.proven[stable] = stable, true
		delete(m.aborted, stable)
	}
	if status.Phase == v1alpha1.RolloutPhaseHealthy && status.AvailableReplicas > 0 && m.spec.scaleDown != "never" {
		m.workloadPods = 0
	}
	if delete(m.shownAborted, current); status.AbortedAt != nil {
		m.shownAborted[current] = true
	}
	if status.Abort && status.AbortedAt != nil && !status.PromoteFull && current != stable {
		m.aborted[current], m.evidence = true, evidence{}
	}
}

func (m *model) checkPromotion(s *State, image string, updated bool) error {
	switch {
	case m.stable == "", updated && s.replicaSet(m.stable) == nil:
		return nil // a first deploy
	case m.aborted[image]:
		return fmt.Errorf("R1: an aborted revision has become stable: %s", image)
	case m.ordered, m.mayRollBackTo(image):
		return nil
	case m.spec.blueGreen:
		return m.checkGates(image, count(m.spec.manual), count(m.spec.preAnalysis)+count(m.spec.postAnalysis), 0)
	case m.spec.background && !m.passed:
		return fmt.Errorf("R1: a revision has become stable before its background analysis passed once: %s", image)
	}
	steps := func(kinds ...string) int {
		return len(slices.DeleteFunc(slices.Clone(m.spec.steps), func(step string) bool { return !slices.Contains(kinds, step) }))
	}
	return m.checkGates(image, steps("pause"), steps("analysis", "experiment"), steps("wait"))
}

func (m *model) mayRollBackTo(image string) bool {
	return m.proven[image] && (m.spec.window || m.spec.blueGreen || m.served.blueGreen)
}

// checkGates wants a promotion for each gate that has no evidence of its own.
func (m *model) checkGates(image string, pauses, verdicts, waits int) error {
	waited := int(m.paused / (pauseSeconds*time.Second - time.Second))
	if open := pauses + max(verdicts-m.successes, 0) + max(waits-waited, 0); open > m.promotions {
		return fmt.Errorf("R1: a revision has passed a gate without evidence: %s had %+v", image, m.evidence)
	}
	return nil
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// checkBounds holds one reconcile to maxSurge and maxUnavailable.
func (m *model) checkBounds(s *State, exact bool) error {
	before, now := m.last, &m.last
	now.pods, now.serving, now.unproven, now.live = 0, 0, 0, 0
	for _, rs := range s.ReplicaSets {
		_, ready := s.pods(imageOf(rs))
		size := *rs.Spec.Replicas
		now.pods, now.serving = now.pods+size, now.serving+min(size, ready)
		if imageOf(rs) == m.stable {
			now.live = min(size, ready)
		} else {
			now.unproven += size
		}
	}
	if !exact {
		return nil
	}
	valid := m.spec.valid(s)
	m.unsure = m.unsure || valid && m.spec.shape != m.served.shape
	in, status := m.spec, s.Rollout.Status
	if !valid {
		in.shape = m.served.shape
	}
	surge, unavailable := in.limits()
	restarting := m.spec.restartAt != nil && (before.status == nil || !before.status.RestartedAt.Equal(m.spec.restartAt))
	if restarting {
		surge++
	}
	switch stable := s.replicaSet(m.stable); {
	case !valid && m.unsure, stable == nil, m.restoring, s.image(status.StableRS) != m.stable && now.unproven > before.unproven:
	case in.blueGreen || in.routed() && !in.dynamic:
		if floor := in.replicas - unavailable; now.live < min(before.live, floor) && s.image(status.StableRS) == m.stable {
			return fmt.Errorf("bounds: the stable revision is left with too few ready pods: %d, from %d", now.live, before.live)
		}
	case in.routed():
		pinned := slices.Contains(in.steps, "scale")
		if ceiling := in.replicas + max(surge, 1+int32(count(restarting))); in.surge >= 0 && !pinned && !status.PromoteFull &&
			now.unproven > before.unproven && now.pods > max(before.pods+int32(count(restarting)), ceiling) && now.pods-now.unproven <= before.pods-before.unproven {
			return fmt.Errorf("bounds: a routed canary exceeds maxSurge: %d pods, from %d", now.pods, before.pods)
		}
	case now.pods > max(before.pods+int32(count(restarting)), in.replicas+surge):
		return fmt.Errorf("bounds: maxSurge is exceeded: %d pods, from %d", now.pods, before.pods)
	case now.serving < min(before.serving, in.replicas-unavailable) && (len(m.aborted)+len(m.shownAborted) == 0 && !status.Abort || now.live < min(before.live, in.replicas-unavailable)):
		return fmt.Errorf("bounds: maxUnavailable is exceeded: %d ready pods, from %d", now.serving, before.serving)
	}
	return nil
}

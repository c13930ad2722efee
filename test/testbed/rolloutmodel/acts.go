package rolloutmodel

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// act does one thing, drawn by weight. One that makes no sense at the time does nothing.
func (m *model) act() {
	acts := []struct {
		weight int
		do     func(*model)
	}{
		{14, (*model).release}, {10, (*model).promote}, {2, (*model).promoteFull}, {7, (*model).abort}, {3, (*model).retry}, {4, (*model).undo},
		{3, (*model).restart}, {7, (*model).scale}, {2, (*model).pause}, {2, (*model).editSteps}, {1, (*model).editStrategy}, {3, (*model).editRouter},
		{2, (*model).makeMistake}, {4, (*model).deleteNamed}, {1, (*model).deleteChild}, {1, (*model).deployAnew}, {5, (*model).mend},
		{3, (*model).freeze}, {5, (*model).handover}, {3, (*model).restore},
		{4, (*model).crash}, {1, (*model).flap}, {3, (*model).stick}, {3, (*model).heal}, {2, (*model).fillQuota},
		{8, (*model).verdict}, {2, (*model).changeAnswer}, {8, (*model).idle},
	}
	total := 0
	for _, a := range acts {
		total += a.weight
	}
	for told := len(m.trace); len(m.trace) == told && m.err == nil; {
		n := m.random.IntN(total)
		for _, a := range acts {
			if n -= a.weight; n < 0 {
				a.do(m)
				break
			}
		}
	}
}

func (m *model) deploy() {
	m.note("deploy", m.spec.String())
	m.Create(m.written(Key{"Service", experimentService}))
	if key := (Key{"Deployment", Name}); m.spec.scaleDown != "" && !m.provided[key] {
		m.provided[key], m.workloadPods = true, m.spec.replicas
		m.Create(m.spec.deployment(m.workloadPods))
		m.stuck[m.spec.image] = m.chance(50)
	}
	m.provide(false)
	m.Create(&v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Name: Name}, Spec: m.spec.rolloutSpec()})
	m.rest()
}

// provide creates what the spec names for the first time, or all that is missing.
func (m *model) provide(again bool) {
	for _, key := range m.spec.names() {
		if !m.provided[key] || again && m.State().Objects[key] == nil {
			m.provided[key] = true
			m.Create(m.written(key))
		}
	}
}

// edit changes the spec, and applies it.
func (m *model) edit(what string, change func(*spec)) {
	m.note(what)
	for m.err == nil {
		s, next := m.State(), m.spec
		change(&next)
		ro := new(*s.Rollout)
		if ro.Spec = next.rolloutSpec(); m.Update(ro) {
			m.spec = next
			break
		}
	}
	m.provide(false)
	for m.err == nil {
		deployment, ok := m.State().Objects[Key{"Deployment", Name}].(*appsv1.Deployment)
		if !ok || deployment.Spec.Template.Spec.Containers[0].Image == m.spec.image {
			break
		}
		deployment = new(*deployment)
		deployment.Spec.Template = m.spec.template()
		m.Update(deployment)
	}
}

func (m *model) setImage(image string) { m.edit("image "+image, func(s *spec) { s.image = image }) }

func (m *model) release() {
	if image := pick(m, "v1", "v2", "v3", "v4"); image != m.spec.image {
		m.setImage(image)
	}
}

func (m *model) undo() {
	if m.previous != "" && m.previous != m.spec.image {
		m.setImage(m.previous)
	}
}

func (m *model) scale() {
	n := pick[int32](m, 0, 1, 2, 3, 4, 5, 7, 10)
	m.edit("replicas "+strconv.Itoa(int(n)), func(s *spec) { s.replicas = n })
}

func (m *model) restart() {
	at := stamp(m.State().Now.Add(time.Second))
	m.edit("restart", func(s *spec) { s.restartAt = at })
	m.Sleep(time.Second)
}

func (m *model) pause() {
	paused := !m.spec.paused
	m.edit("paused "+strconv.FormatBool(paused), func(s *spec) { s.paused = paused })
}

func (m *model) editSteps() {
	steps := m.drawSteps()
	m.edit("steps "+strings.Join(steps, ","), func(s *spec) { s.steps = steps })
}

func (m *model) editStrategy() {
	blueGreen := !m.spec.blueGreen
	m.edit("blue-green "+strconv.FormatBool(blueGreen), func(s *spec) { s.blueGreen = blueGreen })
}

func (m *model) editRouter() {
	if router := m.drawRouter(); !m.spec.blueGreen {
		m.edit("router "+strconv.Quote(router), func(s *spec) { s.router = router })
	}
}

func (m *model) makeMistake() {
	mistake := pick(m, "step", "strategy")
	m.edit("an invalid "+mistake, func(s *spec) { s.mistake = mistake })
}

func (m *model) mend() {
	if !m.spec.valid(m.State()) {
		m.edit("mend", func(s *spec) { s.mistake = "" })
		m.provide(true)
	}
}

// command changes the status as the command line does, if a release is under way.
func (m *model) command(name string, change func(*v1alpha1.RolloutStatus) bool) bool {
	ro := new(*m.State().Rollout)
	if ro.Status.StableRS == ro.Status.CurrentPodHash || !change(&ro.Status) || !m.UpdateStatus(ro) {
		return false
	}
	m.note(name)
	return true
}

func (m *model) promote() {
	if m.command("promote", func(s *v1alpha1.RolloutStatus) bool {
		switch {
		case s.Abort:
			return false
		case len(s.PauseConditions) > 0:
			s.PauseConditions = nil
		case s.CurrentStepIndex != nil && m.chance(30):
			s.CurrentStepIndex = new(*s.CurrentStepIndex + 1)
		default:
			return false
		}
		return true
	}) {
		m.promotions++
	}
}

func (m *model) promoteFull() {
	if m.command("promote --full", func(s *v1alpha1.RolloutStatus) bool { s.PromoteFull = true; return true }) {
		m.ordered = true
		delete(m.aborted, m.current)
	}
}

func (m *model) abort() {
	if m.command("abort", func(s *v1alpha1.RolloutStatus) bool {
		was := s.Abort
		s.Abort, s.PromoteFull = true, false
		return !was
	}) {
		m.aborted[m.current] = true
	}
}

func (m *model) retry() {
	if m.command("retry", func(s *v1alpha1.RolloutStatus) bool { was := s.Abort; s.Abort = false; return was }) {
		delete(m.aborted, m.current)
	}
}

func (m *model) deleteNamed() {
	if keys := m.spec.names(); len(keys) > 0 {
		key := pick(m, keys...)
		if object := m.State().Objects[key]; object != nil {
			m.note("delete", key.Kind, key.Name)
			if m.Delete(object); key.Kind == "Deployment" {
				m.workloadPods = 0
			}
		}
	}
}

func (m *model) deleteChild() {
	switch s := m.State(); {
	case len(s.Runs) > 0 && m.chance(50):
		m.note("delete a run")
		m.Delete(pick(m, s.Runs...))
	case len(s.ReplicaSets) > 0:
		rs := pick(m, s.ReplicaSets...)
		m.note("delete the ReplicaSet of", imageOf(rs))
		m.Delete(rs)
	}
}

func (m *model) deleteRollout() {
	if m.err == nil {
		m.note("delete the Rollout")
		m.Delete(m.State().Rollout)
		m.history = newHistory()
		m.rest()
	}
}

func (m *model) deployAnew() {
	if m.deleteRollout(); m.err == nil {
		m.deploy()
	}
}

func (m *model) freeze() {
	m.frozen = !m.frozen
	m.note("frozen", strconv.FormatBool(m.frozen))
	if m.Freeze(m.frozen); m.frozen && m.chance(60) {
		m.idle()
		if m.chance(60) {
			m.freeze()
		}
	}
}

func (m *model) handover() {
	if writes := m.random.IntN(5); !m.frozen {
		pick(m, m.release, m.promote, m.abort, m.retry, m.scale, m.verdict, m.heal)()
		m.note("handover after", strconv.Itoa(writes), "writes")
		m.Handover(writes)
	}
}

// restore brings the Rollout and its ReplicaSets back from a backup, which has no status, UIDs or owners.
func (m *model) restore() {
	if !m.resting {
		return
	}
	s, how := m.State(), pick(m, "ReplicaSets first", "the Rollout first", "the Rollout from Git")
	saved := func(meta metav1.ObjectMeta) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: meta.Name, Labels: maps.Clone(meta.Labels), Annotations: maps.Clone(meta.Annotations)}
	}
	ro, sets := &v1alpha1.Rollout{ObjectMeta: saved(s.Rollout.ObjectMeta), Spec: s.Rollout.Spec}, slices.Clone(s.ReplicaSets)
	m.note("restore", how)
	if how == "the Rollout from Git" {
		ro.Annotations, m.unsure = nil, true
		if s.replicaSet(m.stable) == nil || s.replicaSet(m.current) == nil {
			m.stable = "" // nothing is left that tells of it
			clear(m.aborted)
		}
	}
	m.Delete(s.Rollout)
	m.evidence, m.restoring = evidence{}, true
	if how == "the Rollout first" {
		m.Create(ro)
		m.fail(s, m.Settle(func(*State) error { return nil }))
	}
	for _, i := range m.random.Perm(len(sets)) {
		m.Create(&appsv1.ReplicaSet{ObjectMeta: saved(sets[i].ObjectMeta), Spec: sets[i].Spec})
	}
	m.Create(ro)
	m.restoring = false
	m.rest()
}

func (m *model) crash() {
	s := m.State()
	if len(s.Pods) == 0 {
		return
	}
	image, n := pick(m, s.Pods...).Image, pick(m, 1, 1, 2, 10)
	m.note("crash of", strconv.Itoa(n), "pods of", image)
	for _, pod := range s.Pods {
		if pod.Image == image && pod.Ready && n > 0 {
			m.crashed[pod.Name], n = true, n-1
			m.SetReady(pod.Name, false)
		}
	}
}

// flap has one pod come and go, for longer than the progress deadline, while others keep the release from going on.
func (m *model) flap() {
	s := m.State()
	waits := func(s *State) bool {
		status := s.Rollout.Status
		all, ready := s.pods(m.current)
		i, steps := status.CurrentStepIndex, m.spec.canarySteps()
		return status.Phase == v1alpha1.RolloutPhaseProgressing && all-ready >= 2 && !m.spec.blueGreen && m.current != m.stable &&
			(i == nil || int(*i) >= len(steps) || steps[*i].SetWeight != nil) && status.RestartedAt.Equal(m.spec.restartAt)
	}
	if all, ready := s.pods(m.stable); !m.resting || ready < all || !waits(s) {
		return
	}
	m.note("a pod of", m.current, "flaps")
	pod := s.Pods[slices.IndexFunc(s.Pods, func(pod Pod) bool { return pod.Image == m.current && !pod.Ready })].Name
	for i := range 4 {
		m.SetReady(pod, true)
		m.rest()
		m.SetReady(pod, false)
		m.rest()
		if m.Sleep(deadlineSeconds * time.Second * 2 / 5); i == 0 {
			s = new(*m.State()) // the first time may be real progress
		}
	}
	m.fail(s, m.Settle(func(now *State) error {
		if waits(now) && now.Rollout.Status.Replicas == s.Rollout.Status.Replicas && ptr.Equal(now.Rollout.Status.CurrentStepIndex, s.Rollout.Status.CurrentStepIndex) {
			return errors.New("R1: a flapping pod holds off the progress deadline")
		}
		return nil
	}))
}

func (m *model) stick() {
	image := pick(m, m.spec.image, m.stable, "v2", "v3")
	m.note("new pods of", image, "never start")
	m.stuck[image] = true
	if image != m.spec.image && image != m.stable && m.chance(50) {
		m.setImage(image)
		m.rest()
		m.flap()
	}
}

func (m *model) heal() {
	s := m.State()
	i := slices.IndexFunc(s.Pods, func(pod Pod) bool { return !pod.Ready })
	switch {
	case i >= 0 && m.chance(50):
		m.note("a pod of", s.Pods[i].Image, "starts")
		m.SetReady(s.Pods[i].Name, true)
	case len(m.stuck)+len(m.crashed) > 0:
		m.note("all pods can start")
		clear(m.stuck)
		clear(m.crashed)
	}
}

func (m *model) fillQuota() {
	m.quota = !m.quota
	m.note("quota full", strconv.FormatBool(m.quota))
	m.FillQuota(m.quota)
}

func (m *model) verdict() {
	verdict := pick[v1alpha1.AnalysisPhase](m, "Successful", "Successful", "Successful", "Failed", "Error", "Inconclusive")
	if m.frozen {
		return
	}
	// A bad verdict must abort the release if that is waiting for it. Only a simulated one is sure to be at rest.
	s, resting := m.State(), m.resting
	name := m.judge(verdict, true)
	if name != "" && resting && (verdict == "Failed" || verdict == "Error") && (m.simulated || awaits(&s.Rollout.Status, name)) {
		m.aborted[m.current] = true
		m.rest()
	}
}

func awaits(status *v1alpha1.RolloutStatus, name string) bool {
	runs := []*v1alpha1.RolloutAnalysisRunStatus{
		status.Canary.CurrentStepAnalysisRunStatus, status.BlueGreen.PrePromotionAnalysisRunStatus, status.BlueGreen.PostPromotionAnalysisRunStatus,
	}
	return !status.PromoteFull && status.StableRS != status.CurrentPodHash && (status.Canary.CurrentExperiment == name ||
		slices.ContainsFunc(runs, func(run *v1alpha1.RolloutAnalysisRunStatus) bool { return run != nil && run.Name == name }))
}

func (m *model) changeAnswer() {
	if m.spec.background {
		m.answer = pick[v1alpha1.AnalysisPhase](m, "Successful", "Failed", "Error", "")
		m.note("the background analysis measures", strconv.Quote(string(m.answer)))
	}
}

func (m *model) idle() {
	intervals := pick(m, 1, 2, 3, 5)
	m.note("wait", (time.Duration(intervals) * interval).String())
	m.wait(intervals)
}

// recover mends all trouble, and passes every gate. The release must then end with the template's pods alone serving.
func (m *model) recover() {
	if m.err != nil {
		return
	}
	m.frozen, m.quota, m.answer = false, false, v1alpha1.AnalysisPhaseSuccessful
	m.Freeze(false)
	m.FillQuota(false)
	clear(m.stuck)
	clear(m.crashed)
	m.edit("recover", func(s *spec) { s.mistake, s.paused = "", false })
	m.provide(true)
	var err error
	for range 40 {
		m.rest()
		s, told := m.State(), len(m.trace)
		if err = m.checkReleased(s); err == nil || m.err != nil {
			return
		}
		switch status := s.Rollout.Status; {
		case s.replicaSet(m.stable) == nil:
			m.promoteFull()
		case status.Abort:
			m.retry()
		case len(status.PauseConditions) > 0:
			m.promote()
		default:
			m.judge(v1alpha1.AnalysisPhaseSuccessful, false)
		}
		if len(m.trace) == told {
			m.wait(1)
		}
	}
	m.fail(m.State(), fmt.Errorf("recovery: %w", err))
}

package decide

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
)

// A model is a world with a user who does anything, and a cluster in which anything goes wrong.
type model struct {
	*world
	draw  *rapid.T
	rules *rules
	// names counts the images, requests and UIDs that have been made up.
	names int
	// quota is the most pods that may run, or 0 for any number.
	quota int32
}

func TestModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{world: newWorld(t, "{revisionHistoryLimit: 2}"), draw: t}
		m.rules = &rules{t: t, versions: map[string]*history{}}
		m.Config.CreationTimestamp = metav1.NewTime(m.now)
		m.setStrategy(strategy{surge: 1})
		m.setReplicas(rapid.Int32Range(1, 8).Draw(t, "replicas"))
		m.push("good")
		m.calm(3)
		m.editStrategy()

		acts := map[string]func(){
			"push": func() { m.push("good") }, "push broken": func() { m.push("broken") },
			"scale":  func() { m.setReplicas(rapid.Int32Range(0, 8).Draw(t, "replicas")) },
			"latest": m.ask, "cancel": m.cancel, "retry": m.retry, "undo": m.undo, "strategy": m.editStrategy,
			"pause": m.togglePause, "invalid": m.toggleValidity, "delete version": m.deleteVersion, "delete hook": m.deleteHook, "restore": m.restore,
			"crash": m.crashPods, "quota": func() { m.quota = rapid.Int32Range(0, 8).Draw(t, "quota") }, "admission": m.toggleAdmission,
			"freeze": func() { m.now = m.now.Add(time.Duration(rapid.IntRange(5, 100).Draw(t, "seconds")) * time.Second) },
			"calm":   func() { m.calm(4) },
		}
		// The first ones are drawn most often.
		names := append([]string{"push", "scale", "cancel", "push broken", "calm"}, slices.Sorted(maps.Keys(acts))...)
		for range 20 {
			acts[rapid.SampledFrom(names).Draw(t, "act")]()
			for range rapid.SampledFrom([]int{2, 1, 0, 3, 5}).Draw(t, "ticks") {
				// A handover or a crash may come after any write.
				m.step(rapid.SampledFrom([]int{-1, -1, -1, 0, 1, 2}).Draw(t, "writes"))
				m.runCluster(rapid.SampledFrom([]int32{1, 8, 0, -1, 2}).Draw(t, "ripen"), rapid.SampledFrom([]corev1.PodPhase{"Succeeded", "Succeeded", "Running", "Failed"}).Draw(t, "hooks"))
			}
		}
		m.recover()
	})
}

// recover ends the trouble, after which the service must be whole, and a good release must get through.
func (m *model) recover() {
	m.quota, m.CreateError, m.LaunchError = 0, nil, nil
	m.rules.paused, m.rules.invalid = false, false
	m.edit("{paused: false, selector: null}")
	m.setReplicas(3)
	m.push("good")
	m.calm(15)
	m.rules.checkAtRest(m.seen())
}

func (m *model) calm(ticks int) {
	for range ticks {
		m.step(-1)
		m.runCluster(100, corev1.PodSucceeded)
	}
}

func (m *model) step(writes int) {
	before, pods := m.seen(), slices.Clone(m.Pods)
	m.writes = writes
	m.reconcile()
	for _, pod := range m.Pods {
		if !slices.Contains(pods, pod) {
			m.rules.launched(pod.Name)
		}
	}
	m.rules.check(before, m.seen(), writes < 0)
}

// runCluster lets a second pass, in which up to ripen pods of each version become available. Below zero, no status moves.
func (m *model) runCluster(ripen int32, hooks corev1.PodPhase) {
	m.now = m.now.Add(time.Second)
	for _, pod := range m.Pods {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			pod.Status.Phase = hooks
			m.rules.hookIs(pod.Name, hooks)
		}
	}
	if ripen < 0 {
		return
	}
	free := m.quota
	for _, rc := range m.Versions {
		rc.Status.Replicas = min(rc.Status.Replicas, *rc.Spec.Replicas)
		free -= rc.Status.Replicas
	}
	for _, rc := range m.Versions {
		more := *rc.Spec.Replicas - rc.Status.Replicas
		if m.quota > 0 {
			more = min(more, max(free, 0))
		}
		rc.Status.ObservedGeneration, rc.Status.Replicas, free = rc.Generation, rc.Status.Replicas+more, free-more
		if !strings.HasPrefix(imageOf(rc), "broken") {
			rc.Status.AvailableReplicas = min(rc.Status.AvailableReplicas+ripen, rc.Status.Replicas)
		}
	}
}

func imageOf(rc *corev1.ReplicationController) string {
	return rc.Spec.Template.Spec.Containers[0].Image
}

func (m *model) seen() (all []seen) {
	for _, rc := range m.Versions {
		all = append(all, see(rc))
	}
	slices.SortFunc(all, func(a, b seen) int { return a.number - b.number })
	return all
}

func (m *model) name(prefix string) string {
	m.names++
	return fmt.Sprint(prefix, m.names)
}

func (m *model) push(kind string) {
	m.rules.image = m.name(kind + ":")
	m.setImage(m.rules.image)
}

func (m *model) setReplicas(n int32) {
	m.rules.replicas = n
	m.edit(fmt.Sprintf("{replicas: %d}", n))
}

func (m *model) editStrategy() {
	s := rapid.SampledFrom([]strategy{{surge: 1}, {surge: 2, unavailable: 1}, {unavailable: 1}, {surge: 1, unavailable: 8}, {recreate: true}}).Draw(m.draw, "strategy")
	s.hooks = rapid.SampledFrom([][]string{nil, {"pre"}, {"post"}, {"pre", "post"}}).Draw(m.draw, "hooks")
	if s.recreate && s.hooks != nil {
		s.hooks = append([]string{"mid"}, s.hooks...)
	}
	m.setStrategy(s)
}

func (m *model) setStrategy(s strategy) {
	kind, params := "type: Rolling, rollingParams", fmt.Sprintf("timeoutSeconds: 30, maxSurge: %d, maxUnavailable: %d", s.surge, s.unavailable)
	if s.recreate {
		kind, params = "type: Recreate, recreateParams", "timeoutSeconds: 30"
	}
	for _, name := range s.hooks {
		params += ", " + name + ": " + hook("Abort", "migrate")
	}
	m.rules.strategy = s
	m.edit("{strategy: null}")
	m.edit("{strategy: {activeDeadlineSeconds: 120, " + kind + ": {" + params + "}}}")
}

func (m *model) ask() {
	m.rules.asked = true
	m.request(m.name("request-"))
}

func (m *model) anyVersion() int { return rapid.IntRange(0, len(m.Versions)-1).Draw(m.draw, "version") }

func (m *model) undo() {
	if len(m.Versions) > 0 {
		m.rules.image, m.rules.asked = imageOf(m.Versions[m.anyVersion()]), true
		m.setImage(m.rules.image)
		m.request(m.name(dcv1.UndoPrefix))
	}
}

func (m *model) newest() (*corev1.ReplicationController, seen) {
	all := m.seen()
	if len(all) == 0 {
		return nil, seen{}
	}
	return m.version(int64(all[len(all)-1].number)), all[len(all)-1]
}

func (m *model) cancel() {
	if rc, v := m.newest(); rc != nil && !v.ended() {
		rc.Annotations[cancelledKey] = "true"
	}
}

func (m *model) retry() {
	if rc, v := m.newest(); v.phase == "Failed" {
		rc.Annotations[phaseKey] = "New"
		delete(rc.Annotations, cancelledKey)
		m.rules.begin(v.name)
	}
}

func (m *model) togglePause() {
	m.rules.paused = !m.rules.paused
	m.edit(fmt.Sprintf("{paused: %t}", m.rules.paused))
}

func (m *model) toggleValidity() {
	m.rules.invalid = !m.rules.invalid
	m.edit(map[bool]string{true: "{selector: {app: other}}", false: "{selector: null}"}[m.rules.invalid])
}

func (m *model) toggleAdmission() {
	if m.CreateError == nil {
		m.CreateError = errors.New("exceeded quota")
	} else {
		m.CreateError = nil
	}
	m.LaunchError = m.CreateError
}

func (m *model) crashPods() {
	if len(m.Versions) > 0 {
		status := &m.Versions[m.anyVersion()].Status
		status.AvailableReplicas = rapid.Int32Range(0, status.AvailableReplicas).Draw(m.draw, "left")
	}
}

func (m *model) deleteVersion() {
	if len(m.Versions) > 0 {
		i := m.anyVersion()
		m.rules.deleted = m.rules.deleted || m.Versions[i].Name == m.rules.newest
		m.Versions, m.era = slices.Delete(m.Versions, i, i+1), m.name("/")
	}
}

// deleteHook first lets the controller see the pod: of one that comes and goes unseen it can know nothing.
func (m *model) deleteHook() {
	m.step(-1)
	m.Pods = nil
}

// restore brings a backup back as Velero does: with new UIDs, no status and no hook's pod, and the config before its versions.
func (m *model) restore() {
	m.step(-1)
	m.step(-1)
	if rc, _ := m.newest(); rc == nil || rc.Name != m.rules.newest {
		return
	}
	backup := m.Versions
	slices.SortFunc(backup, func(a, b *corev1.ReplicationController) int { return strings.Compare(a.Name, b.Name) })
	m.Versions, m.Pods, m.era, m.rules.restoring = nil, nil, m.name("/"), true
	m.Config.UID, m.Config.CreationTimestamp, m.Config.Status = types.UID(m.name("dc")), metav1.NewTime(m.now), dcv1.DeploymentConfigStatus{}
	for _, rc := range backup {
		m.step(-1)
		rc.UID, rc.Generation, rc.Status = types.UID(rc.Name+m.era), 1, corev1.ReplicationControllerStatus{}
		m.Versions = append(m.Versions, rc)
	}
	m.step(-1)
	m.rules.restoring = false
}

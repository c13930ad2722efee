// Package rolloutmodel does random things to a Rollout and its cluster, and checks what the controller makes of them:
//
//   - R1: a revision becomes stable only by its steps, by a person's order, or because it has been stable before.
//   - R2: an abort takes all traffic off the revision, unless under half of the stable pods are ready.
//   - R3: whatever is invalid or missing, the stable revision keeps its traffic and follows replicas.
//   - R4: what a Rollout stops using is given back in working order.
//
// It also checks the bounds on pods, and that every sequence ends in a healthy release once its troubles are mended.
// It imports nothing of the controller. It plays the user, the kubelets, and the analysis and Experiment controllers.
package rolloutmodel

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Name is the Rollout's, and its Deployment's.
const Name = "web"

// A Cluster is one namespace with a Rollout controller, simulated or real. Its pods start unready.
type Cluster interface {
	// Watch has every state that the cluster knows of passed to observe. Exact says that one reconcile, and nothing
	// else, has led to it from the one before.
	Watch(observe func(s *State, exact bool))
	State() *State
	// Settle lets the controllers come to rest, and returns the error that check then has.
	Settle(check func(*State) error) error
	Sleep(time.Duration)

	// Create does nothing if the object exists. Update reports false if it has changed since it was read.
	Create(client.Object)
	Update(client.Object) bool
	UpdateStatus(*v1alpha1.Rollout) bool
	// Delete takes what the object owns with it.
	Delete(client.Object)

	SetReady(pod string, ready bool)
	// FillQuota allows no more pods than there are, or any number again.
	FillQuota(bool)
	Freeze(bool)
	// Handover cuts a reconcile short after about so many writes.
	Handover(writes int)
}

// State is what a cluster holds. Its objects must not be changed.
type State struct {
	Now         time.Time
	Rollout     *v1alpha1.Rollout
	ReplicaSets []*appsv1.ReplicaSet
	Pods        []Pod
	Runs        []*v1alpha1.AnalysisRun
	Experiments []*v1alpha1.Experiment
	// Objects has the Services, routes, templates and the Deployment.
	Objects map[Key]client.Object
}

// Key names an object in the namespace.
type Key struct{ Kind, Name string }

// Pod is a pod of one of the ReplicaSets.
type Pod struct {
	Name, Hash, Image, Role string
	Ready                   bool
	Created                 time.Time
}

// Options says what a sequence is drawn from.
type Options struct {
	Seed uint64
	Acts int
	// CRDs says that the cluster has those of Gateway API, Istio and Traefik.
	CRDs bool
}

type model struct {
	Cluster
	Options
	random *rand.Rand
	spec   spec
	history
	trace []string

	frozen, quota bool
	// simulated says that the cluster tells of single reconciles.
	simulated bool
	// resting says that nothing has been done since the controllers came to rest.
	resting bool
	// stuck has the images whose new pods never start, and crashed the pods that have stopped.
	stuck, crashed map[string]bool
	// answer is what the background analysis measures. If it is empty, nothing is measured.
	answer v1alpha1.AnalysisPhase
	// provided has the objects that the user has created, whether or not they are still there.
	provided map[Key]bool
}

// Run plays one sequence. Its error begins with the rule that was broken, and goes on to tell the sequence.
func Run(cluster Cluster, opts Options) error {
	m := &model{
		Cluster: cluster, Options: opts, random: rand.New(rand.NewPCG(opts.Seed, 0)), answer: v1alpha1.AnalysisPhaseSuccessful,
		stuck: map[string]bool{}, crashed: map[string]bool{}, provided: map[Key]bool{},
		history: newHistory(),
	}
	cluster.Watch(m.observe)
	m.drawSpec()
	m.deploy()
	for i := 0; i < opts.Acts && m.err == nil; i++ {
		m.act()
		if m.chance(75) {
			m.rest()
		}
	}
	m.recover()
	m.deleteRollout()
	if m.err == nil {
		return nil
	}
	return fmt.Errorf("%w\nseed %d:\n  %s", m.err, opts.Seed, strings.Join(m.trace, "\n  "))
}

// fail keeps the first error, with the state that it was found in.
func (m *model) fail(s *State, err error) {
	if m.err == nil && err != nil {
		m.err = errors.Join(err, errors.New(s.String()))
	}
}

func (m *model) note(words ...string) {
	if m.resting = false; m.err == nil {
		m.trace = append(m.trace, strings.Join(words, " "))
	}
}

// rest lets the controllers and the pods do all that they can without time passing, and checks each halt on the way.
func (m *model) rest() {
	for round := 0; m.err == nil; round++ {
		check := m.checkAtRest
		if m.frozen {
			check = func(*State) error { return nil }
		}
		if err := m.Settle(check); err != nil {
			m.fail(m.State(), err)
		} else if !m.play() {
			break
		} else if round == 200 {
			m.fail(m.State(), errors.New("rest: the pods are replaced without end"))
		}
	}
	if last := &m.trace[len(m.trace)-1]; !m.frozen && !m.resting && m.err == nil {
		*last += "; rest"
	}
	m.resting = !m.frozen
}

func (m *model) chance(percent int) bool { return m.random.IntN(100) < percent }

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func hashOf(rs *appsv1.ReplicaSet) string  { return rs.Labels[v1alpha1.LabelPodTemplateHash] }
func imageOf(rs *appsv1.ReplicaSet) string { return rs.Spec.Template.Spec.Containers[0].Image }

func (s *State) replicaSet(image string) *appsv1.ReplicaSet {
	for _, rs := range s.ReplicaSets {
		if imageOf(rs) == image {
			return rs
		}
	}
	return nil
}

// image is empty for a hash that no ReplicaSet has.
func (s *State) image(hash string) string {
	for _, rs := range s.ReplicaSets {
		if hashOf(rs) == hash {
			return imageOf(rs)
		}
	}
	return ""
}

func (s *State) pods(image string) (all, ready int32) {
	for _, pod := range s.Pods {
		if pod.Image == image {
			if all++; pod.Ready {
				ready++
			}
		}
	}
	return all, ready
}

func (s *State) String() string {
	var text strings.Builder
	if ro := s.Rollout; ro != nil {
		fmt.Fprintf(&text, "%s (%s); stable %s, current %s", ro.Status.Phase, ro.Status.Message, s.image(ro.Status.StableRS), s.image(ro.Status.CurrentPodHash))
		if i := ro.Status.CurrentStepIndex; i != nil {
			fmt.Fprintf(&text, ", step %d", *i)
		}
		if weights := ro.Status.Canary.Weights; weights != nil {
			fmt.Fprintf(&text, ", weight %d", weights.Canary.Weight)
		}
	}
	for _, rs := range s.ReplicaSets {
		all, ready := s.pods(imageOf(rs))
		fmt.Fprintf(&text, "; %s wants %d, has %d, %d ready", imageOf(rs), *rs.Spec.Replicas, all, ready)
	}
	for _, name := range serviceNames() {
		if hash, _ := s.selector(name); hash != "" {
			fmt.Fprintf(&text, "; %s->%s", name, s.image(hash))
		}
	}
	return text.String()
}

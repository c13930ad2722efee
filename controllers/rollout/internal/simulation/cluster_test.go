package simulation

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed/rolloutmodel"
)

const namespace = "shop"

// cluster plays the API server, the garbage collector, the ReplicaSet controller and a Deployment's adoptions. Its objects
// are replaced and never edited, so that nothing needs copying.
type cluster struct {
	controller
	t       *testing.T
	random  *rand.Rand
	state   rolloutmodel.State
	observe func(*rolloutmodel.State, bool)

	// writes counts all changes, and version those to state.Objects.
	writes, version, reconciles int
	frozen                      bool
	// quota is negative without one.
	quota int
}

func newCluster(t *testing.T, seed uint64) *cluster {
	c := &cluster{t: t, random: rand.New(rand.NewPCG(seed, 1)), quota: -1, state: rolloutmodel.State{
		Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Objects: map[rolloutmodel.Key]client.Object{},
	}}
	c.start()
	return c
}

func (c *cluster) Watch(observe func(*rolloutmodel.State, bool)) { c.observe = observe }
func (c *cluster) State() *rolloutmodel.State                    { return &c.state }
func (c *cluster) Freeze(frozen bool)                            { c.frozen = frozen }
func (c *cluster) Handover(writes int)                           { c.reconcile(writes) }

func (c *cluster) Sleep(d time.Duration) {
	c.observe(&c.state, false)
	c.state.Now = c.state.Now.Add(d)
	c.observe(&c.state, false)
}

func (c *cluster) FillQuota(full bool) {
	if c.quota = -1; full {
		c.quota = len(c.state.Pods)
	}
}

// Settle reconciles only when something has changed or the controller has asked for it, so that a missed wake-up shows.
func (c *cluster) Settle(check func(*rolloutmodel.State) error) error {
	for range 200 {
		before := c.writes
		if !c.frozen && (c.seen != c.writes || !c.wake.IsZero() && !c.wake.After(c.state.Now)) {
			c.reconcile(unlimited)
		}
		// At times the Rollout is reconciled again before its ReplicaSets have caught up.
		if c.writes == before || c.random.IntN(4) > 0 {
			c.syncReplicaSets()
		}
		if c.err != nil {
			return c.err
		} else if c.writes == before {
			return check(&c.state)
		}
	}
	return errors.New("rest: the controller never stops writing")
}

func keyOf(object client.Object) rolloutmodel.Key {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return rolloutmodel.Key{Kind: custom.GetKind(), Name: object.GetName()}
	}
	return rolloutmodel.Key{Kind: reflect.TypeOf(object).Elem().Name(), Name: object.GetName()}
}

func indexOf[T client.Object](objects []T, name string) int {
	return slices.IndexFunc(objects, func(object T) bool { return object.GetName() == name })
}

// put adds, replaces or removes an object.
func put[T client.Object](objects []T, object T, remove bool) []T {
	i := indexOf(objects, object.GetName())
	switch objects = slices.Clone(objects); {
	case remove:
		return slices.Delete(objects, i, i+1)
	case i < 0:
		return append(objects, object)
	}
	objects[i] = object
	return objects
}

func (c *cluster) store(object client.Object, remove bool) {
	c.writes++
	switch s := &c.state; object := object.(type) {
	case *v1alpha1.Rollout:
		if s.Rollout = object; remove {
			s.Rollout = nil
		}
	case *appsv1.ReplicaSet:
		s.ReplicaSets = put(s.ReplicaSets, object, remove)
	case *v1alpha1.AnalysisRun:
		s.Runs = put(s.Runs, object, remove)
	case *v1alpha1.Experiment:
		s.Experiments = put(s.Experiments, object, remove)
	default:
		c.version++
		if s.Objects[keyOf(object)] = object; remove {
			delete(s.Objects, keyOf(object))
		}
	}
}

func (c *cluster) exists(object client.Object) bool {
	switch s, name := &c.state, object.GetName(); object.(type) {
	case *v1alpha1.Rollout:
		return s.Rollout != nil
	case *appsv1.ReplicaSet:
		return indexOf(s.ReplicaSets, name) >= 0
	case *v1alpha1.AnalysisRun:
		return indexOf(s.Runs, name) >= 0
	case *v1alpha1.Experiment:
		return indexOf(s.Experiments, name) >= 0
	}
	return c.state.Objects[keyOf(object)] != nil
}

func (c *cluster) Create(object client.Object) {
	if c.exists(object) {
		return
	}
	object.SetNamespace(namespace)
	object.SetUID(types.UID(strconv.Itoa(c.writes)))
	object.SetGeneration(1)
	object.SetCreationTimestamp(metav1.NewTime(c.state.Now))
	if rs, ok := object.(*appsv1.ReplicaSet); ok {
		c.offerToDeployment(rs)
	}
	c.store(object, false)
}

// offerToDeployment has the Deployment adopt an ownerless ReplicaSet, and empty it if it wants no pods itself.
func (c *cluster) offerToDeployment(rs *appsv1.ReplicaSet) {
	deployment, ok := c.state.Objects[rolloutmodel.Key{Kind: "Deployment", Name: rolloutmodel.Name}].(*appsv1.Deployment)
	if !ok || len(rs.OwnerReferences) > 0 {
		return
	}
	rs.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	if *deployment.Spec.Replicas == 0 {
		rs.Spec.Replicas = new(int32)
	}
}

// Update takes each update of a Rollout or a Deployment for a change of its spec.
func (c *cluster) Update(object client.Object) bool {
	switch object.(type) {
	case *v1alpha1.Rollout, *appsv1.Deployment:
		object.SetGeneration(object.GetGeneration() + 1)
	}
	c.store(object, false)
	return true
}

func (c *cluster) UpdateStatus(ro *v1alpha1.Rollout) bool {
	c.store(ro, false)
	return true
}

func (c *cluster) Delete(object client.Object) {
	c.store(object, true)
	switch s := &c.state; object := object.(type) {
	case *appsv1.ReplicaSet:
		s.Pods = slices.DeleteFunc(s.Pods, func(pod rolloutmodel.Pod) bool { return pod.Hash == hashOf(object) })
	case *v1alpha1.Rollout:
		s.ReplicaSets, s.Pods, s.Runs, s.Experiments = nil, nil, nil, nil
		for _, child := range s.Objects {
			if metav1.IsControlledBy(child, object) {
				c.store(child, true)
			}
		}
		c.observe(s, false)
	}
}

func hashOf(rs *appsv1.ReplicaSet) string { return rs.Labels[v1alpha1.LabelPodTemplateHash] }

func (c *cluster) SetReady(name string, ready bool) {
	i := slices.IndexFunc(c.state.Pods, func(pod rolloutmodel.Pod) bool { return pod.Name == name })
	if i < 0 {
		return
	}
	c.state.Pods[i].Ready = ready
	for _, rs := range c.state.ReplicaSets {
		if hashOf(rs) == c.state.Pods[i].Hash {
			c.report(rs, rs.Status.ObservedGeneration, rs.Status.Conditions)
		}
	}
}

func (c *cluster) count(rs *appsv1.ReplicaSet) (all, ready int32) {
	hash := hashOf(rs)
	for _, pod := range c.state.Pods {
		if pod.Hash == hash {
			if all++; pod.Ready {
				ready++
			}
		}
	}
	return all, ready
}

func (c *cluster) report(rs *appsv1.ReplicaSet, generation int64, conditions []appsv1.ReplicaSetCondition) {
	all, ready := c.count(rs)
	if was := &rs.Status; was.ObservedGeneration != generation || was.Replicas != all || was.ReadyReplicas != ready || len(was.Conditions) != len(conditions) {
		next := new(*rs)
		next.Status = appsv1.ReplicaSetStatus{ObservedGeneration: generation, Replicas: all, ReadyReplicas: ready, AvailableReplicas: ready, Conditions: conditions}
		c.store(next, false)
	}
}

// syncReplicaSets removes unready pods first, and then the newest.
func (c *cluster) syncReplicaSets() {
	s := &c.state
	for _, rs := range s.ReplicaSets {
		all, _ := c.count(rs)
		for ; all > *rs.Spec.Replicas; all-- {
			worst := -1
			for i, pod := range s.Pods {
				if pod.Hash == hashOf(rs) && (worst < 0 || !pod.Ready || s.Pods[worst].Ready) {
					worst = i
				}
			}
			s.Pods = slices.Delete(s.Pods, worst, worst+1)
		}
	}
	for _, rs := range s.ReplicaSets {
		var conditions []appsv1.ReplicaSetCondition
		for all, _ := c.count(rs); all < *rs.Spec.Replicas; all++ {
			if c.quota >= 0 && len(s.Pods) >= c.quota {
				conditions = append(conditions, appsv1.ReplicaSetCondition{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Message: "exceeded quota: pods"})
				break
			}
			c.writes++
			template := &rs.Spec.Template
			s.Pods = append(s.Pods, rolloutmodel.Pod{
				Name: "pod-" + strconv.Itoa(c.writes), Hash: hashOf(rs), Image: template.Spec.Containers[0].Image, Role: template.Labels["role"], Created: s.Now,
			})
		}
		c.report(rs, rs.Generation, conditions)
	}
}

func (c *cluster) listPods() []corev1.Pod {
	pods := make([]corev1.Pod, len(c.state.Pods))
	for i, pod := range c.state.Pods {
		owner := c.state.ReplicaSets[slices.IndexFunc(c.state.ReplicaSets, func(rs *appsv1.ReplicaSet) bool { return hashOf(rs) == pod.Hash })]
		pods[i].ObjectMeta = metav1.ObjectMeta{
			Name: pod.Name, CreationTimestamp: metav1.NewTime(pod.Created), OwnerReferences: []metav1.OwnerReference{{UID: owner.UID, Controller: new(true)}},
		}
		if pod.Ready {
			pods[i].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
	}
	return pods
}

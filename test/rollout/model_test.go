package rollout

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/rolloutmodel"
	"github.com/flotilla-dev/flotilla/test/testbed/routercrds"
)

var (
	sequences = flag.Uint64("sequences", 2, "how many of the model's sequences to replay")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence; the others count up from it")
)

func TestRandomSequencesKeepTheRules(t *testing.T) {
	t.Parallel()
	routers, err := routercrds.Manifests()
	testbed.Must(t, err)
	for i := range *sequences {
		seed := *firstSeed + i
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			c := &liveCluster{app: newApp(t), named: map[rolloutmodel.Key]client.Object{
				{Kind: "Ingress", Name: "web-nginx-canary"}: &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: "web-nginx-canary"}},
			}}
			testbed.Must(t, rolloutmodel.Run(c, rolloutmodel.Options{Seed: seed, Acts: 12, CRDs: len(routers) > 0}))
		})
	}
}

// liveCluster is a namespace of the package's cluster.
type liveCluster struct {
	*app
	observe func(*rolloutmodel.State, bool)
	// named has the objects to read beside the Rollout and its children.
	named  map[rolloutmodel.Key]client.Object
	frozen bool
}

func (c *liveCluster) Watch(observe func(*rolloutmodel.State, bool)) { c.observe = observe }

func pointers[T any](items []T) (all []*T) {
	for i := range items {
		all = append(all, &items[i])
	}
	return all
}

func (c *liveCluster) list(into client.ObjectList, opts ...client.ListOption) {
	testbed.Must(c.t, bed.Client.List(c.t.Context(), into, append(opts, client.InNamespace(c.ns))...))
}

func (c *liveCluster) read(name string, into client.Object) bool {
	err := bed.Client.Get(c.t.Context(), c.key(name), into)
	testbed.Must(c.t, client.IgnoreNotFound(err))
	return err == nil
}

func (c *liveCluster) State() *rolloutmodel.State {
	s := &rolloutmodel.State{Rollout: &v1alpha1.Rollout{}, Objects: map[rolloutmodel.Key]client.Object{}}
	if !c.read(c.name, s.Rollout) {
		s.Rollout = nil
	}
	s.Now = time.Now()
	sets, pods, runs, experiments := &appsv1.ReplicaSetList{}, &corev1.PodList{}, &v1alpha1.AnalysisRunList{}, &v1alpha1.ExperimentList{}
	c.list(sets, client.HasLabels{v1alpha1.LabelPodTemplateHash})
	c.list(pods, client.HasLabels{v1alpha1.LabelPodTemplateHash})
	c.list(runs)
	c.list(experiments)
	s.ReplicaSets, s.Runs, s.Experiments = pointers(sets.Items), pointers(runs.Items), pointers(experiments.Items)
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			s.Pods = append(s.Pods, rolloutmodel.Pod{
				Name: pod.Name, Hash: pod.Labels[v1alpha1.LabelPodTemplateHash], Image: pod.Spec.Containers[0].Image, Role: pod.Labels["role"],
				Ready: pod.Annotations[testbed.PlayAnnotation] == "ready", Created: pod.CreationTimestamp.Time,
			})
		}
	}
	for key, like := range c.named {
		object := reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
		if object.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind()); c.read(key.Name, object) {
			s.Objects[key] = object
		}
	}
	c.observe(s, false)
	return s
}

// Settle takes the cluster to be at rest once every status has caught up, and two looks have found the same.
func (c *liveCluster) Settle(check func(*rolloutmodel.State) error) error {
	var last string
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	return testbed.Poll(ctx, func() error {
		s, before := c.State(), last
		last = s.String()
		if ro := s.Rollout; ro != nil {
			if last += ro.ResourceVersion; !c.frozen && ro.Status.ObservedGeneration != strconv.FormatInt(ro.Generation, 10) {
				return errors.New("the spec is not yet observed")
			}
		}
		for _, rs := range s.ReplicaSets {
			ready := slices.DeleteFunc(slices.Clone(s.Pods), func(pod rolloutmodel.Pod) bool {
				return !pod.Ready || pod.Hash != rs.Labels[v1alpha1.LabelPodTemplateHash]
			})
			if status := rs.Status; status.ObservedGeneration != rs.Generation || int(status.AvailableReplicas) != len(ready) ||
				status.Replicas != *rs.Spec.Replicas && len(status.Conditions) == 0 {
				return fmt.Errorf("ReplicaSet %s has not caught up: %s", rs.Name, last)
			}
		}
		if last != before {
			return errors.New("not at rest: " + last)
		}
		return check(s)
	})
}

// Sleep is an act of the sequence, and no wait for anything.
func (c *liveCluster) Sleep(d time.Duration) {
	for end := time.Now().Add(d); c.State().Now.Before(end); {
		time.Sleep(min(time.Until(end), time.Second))
	}
}

func (c *liveCluster) Create(object client.Object) {
	object.SetNamespace(c.ns)
	switch object := object.(type) {
	case *v1alpha1.Rollout:
		if c.frozen {
			object.Labels = labels.Merge(object.Labels, labels.Set{v1alpha1.LabelInstanceID: "nobody"})
		}
	case *appsv1.ReplicaSet:
	case *unstructured.Unstructured:
		c.named[rolloutmodel.Key{Kind: object.GetKind(), Name: object.GetName()}] = object
	default:
		c.named[rolloutmodel.Key{Kind: reflect.TypeOf(object).Elem().Name(), Name: object.GetName()}] = object
	}
	testbed.Must(c.t, client.IgnoreAlreadyExists(bed.Client.Create(c.t.Context(), object.DeepCopyObject().(client.Object))))
}

func (c *liveCluster) written(err error) bool {
	if !apierrors.IsConflict(err) {
		testbed.Must(c.t, client.IgnoreNotFound(err))
	}
	return err == nil
}

func (c *liveCluster) Update(object client.Object) bool {
	return c.written(bed.Client.Update(c.t.Context(), object.DeepCopyObject().(client.Object)))
}

// UpdateStatus also makes a harmless change of the spec, so that observedGeneration shows when the command has been seen.
func (c *liveCluster) UpdateStatus(ro *v1alpha1.Rollout) bool {
	if !c.written(bed.Client.Status().Update(c.t.Context(), ro.DeepCopy())) {
		return false
	}
	c.patch(fmt.Sprint("revisionHistoryLimit: ", 10+ro.Generation))
	return true
}

func (c *liveCluster) Delete(object client.Object) {
	c.written(bed.Client.Delete(c.t.Context(), object))
	_, whole := object.(*v1alpha1.Rollout)
	testbed.Eventually(c.t, "what it owns to go", func() error {
		s := c.State()
		canaryIngress := s.Objects[rolloutmodel.Key{Kind: "Ingress", Name: "web-nginx-canary"}]
		if whole && (len(s.ReplicaSets)+len(s.Pods)+len(s.Runs)+len(s.Experiments) > 0 || canaryIngress != nil) {
			return errors.New(s.String())
		}
		return nil
	})
}

func (c *liveCluster) SetReady(pod string, ready bool) {
	play := map[bool]string{true: "ready", false: "unready"}[ready]
	c.written(bed.Client.Patch(c.t.Context(), &corev1.Pod{ObjectMeta: c.meta(pod)}, testbed.MergePatch(c.t, `{metadata: {annotations: {`+testbed.PlayAnnotation+`: `+play+`}}}`)))
}

func (c *liveCluster) FillQuota(full bool) {
	quota := &corev1.ResourceQuota{ObjectMeta: c.meta("pods")}
	if full {
		quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(int64(len(c.pods())), resource.DecimalSI)}
		testbed.Must(c.t, bed.Client.Create(c.t.Context(), quota))
	} else if c.written(bed.Client.Delete(c.t.Context(), quota)) {
		for _, rs := range c.State().ReplicaSets { // ends their back-off
			c.written(bed.Client.Patch(c.t.Context(), rs, testbed.MergePatch(c.t, `{metadata: {annotations: {woken: "`+rs.ResourceVersion+`"}}}`)))
		}
	}
}

// Freeze hides the Rollout from the fleet, which other tests are using.
func (c *liveCluster) Freeze(frozen bool) {
	c.frozen = frozen
	id := map[bool]string{true: "nobody", false: "null"}[frozen]
	c.written(bed.Client.Patch(c.t.Context(), &v1alpha1.Rollout{ObjectMeta: c.meta(c.name)}, testbed.MergePatch(c.t, `{metadata: {labels: {`+v1alpha1.LabelInstanceID+`: `+id+`}}}`)))
}

// Handover makes the writes under way fail, and the Rollout's replica forget it.
func (c *liveCluster) Handover(int) {
	c.Freeze(true)
	c.Freeze(false)
}

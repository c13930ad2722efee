package election

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Pod says where a member runs, and where to find the others.
type Pod struct {
	UID       types.UID
	Container string
	// Selector selects the fleet's Pods among Pods.
	Selector string
	Pods     corev1client.PodInterface
}

// A process is a member's place and time of birth. It shares its clock with its kubelet.
type process struct {
	Pod       types.UID `json:"pod"`
	Container string    `json:"container"`
	Started   time.Time `json:"started"`
}

// kubelet knows from Pod status which members' containers have ended. A nil one knows nothing.
type kubelet struct {
	own      process
	pods     cache.Store
	informer cache.Controller
}

func newKubelet(pod *Pod) *kubelet {
	if pod == nil {
		return nil
	}
	k := &kubelet{own: process{Pod: pod.UID, Container: pod.Container, Started: time.Now().UTC()}}
	k.pods, k.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &corev1.Pod{},
		Handler:    cache.ResourceEventHandlerFuncs{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
				opts.LabelSelector = pod.Selector
				return pod.Pods.List(ctx, opts)
			},
			WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
				opts.LabelSelector = pod.Selector
				return pod.Pods.Watch(ctx, opts)
			},
		},
	})
	return k
}

func (k *kubelet) run(ctx context.Context) {
	if k != nil {
		k.informer.RunWithContext(ctx)
	}
}

// sign marks a Lease as held by this process.
func (k *kubelet) sign(lease *coordinationv1.Lease) {
	delete(lease.Annotations, processAnnotation)
	if k != nil {
		own, _ := json.Marshal(k.own) // Cannot fail: two strings and the present time.
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, processAnnotation, string(own))
	}
}

// ended reports whether the kubelet has seen the Lease's holder exit.
func (k *kubelet) ended(lease *coordinationv1.Lease) bool {
	var p process
	if k == nil || json.Unmarshal([]byte(lease.Annotations[processAnnotation]), &p) != nil {
		return false
	}
	for _, cached := range k.pods.List() {
		if pod, ok := cached.(*corev1.Pod); ok && p.endedIn(pod) {
			return true
		}
	}
	return false
}

// endedIn compares times, because a starting process cannot learn its container's ID
// reliably. The kubelet rounds times down, which errs on the side of waiting.
func (p process) endedIn(pod *corev1.Pod) bool {
	proves := func(end *corev1.ContainerStateTerminated) bool {
		// The kubelet makes that reason up for a container of which it has lost track.
		return end != nil && end.Reason != "ContainerStatusUnknown" && end.FinishedAt.After(p.Started)
	}
	return pod.UID == p.Pod && slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == p.Container && (proves(status.State.Terminated) || proves(status.LastTerminationState.Terminated))
	})
}

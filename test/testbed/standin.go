package testbed

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// A replicated is what the stand-in reads of a ReplicaSet or a ReplicationController.
type replicated struct {
	namespace, name, version string
	generation, observed     int64
	replicas                 int32
	template                 *corev1.PodTemplateSpec
}

func (c *Cluster) startStandIn() error {
	kubeconfig, err := c.KubeconfigFor(ControlPlaneUser, Admins)
	if err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	api, err := kubernetes.NewForConfig(c.countingWatches(config))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), klog.Logger{}))
	c.onStop(cancel)
	go standIn(ctx, api.AppsV1().RESTClient(), "replicasets", &appsv1.ReplicaSet{}, func(o *appsv1.ReplicaSet) replicated {
		return replicated{o.Namespace, o.Name, o.ResourceVersion, o.Generation, o.Status.ObservedGeneration, *o.Spec.Replicas, &o.Spec.Template}
	})
	go standIn(ctx, api.CoreV1().RESTClient(), "replicationcontrollers", &corev1.ReplicationController{}, func(o *corev1.ReplicationController) replicated {
		return replicated{o.Namespace, o.Name, o.ResourceVersion, o.Generation, o.Status.ObservedGeneration, *o.Spec.Replicas, o.Spec.Template}
	})
	return nil
}

func standIn[T runtime.Object](ctx context.Context, api rest.Interface, resource string, kind T, read func(T) replicated) {
	// A resync must not repeat a report that is under way, or a slow API server would get ever more of them.
	var underWay sync.Map
	report := func(obj any) {
		r := read(obj.(T))
		play, ready := playOf(r.template), r.replicas
		if r.observed == r.generation || play == "manual" {
			return
		}
		if _, repeated := underWay.LoadOrStore(r.version, true); repeated {
			return
		}
		if play == "unready" {
			ready = 0
		}
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"observedGeneration":%d,`+
			`"replicas":%[3]d,"fullyLabeledReplicas":%[3]d,"readyReplicas":%[4]d,"availableReplicas":%[4]d}}`,
			r.version, r.generation, r.replicas, ready)
		go func() {
			defer underWay.Delete(r.version)
			// A conflict needs no retry: the change behind it is the next event.
			api.Patch(types.MergePatchType).Namespace(r.namespace).Resource(resource).Name(r.name).
				SubResource("status").Body(patch).Do(ctx)
		}()
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(api, resource, "", fields.Everything()),
		ObjectType:    kind,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: report, UpdateFunc: func(_, obj any) { report(obj) }},
		ResyncPeriod:  standInResync,
	})
	informer.RunWithContext(ctx)
}

// standInResync repairs the reports that an outage of the API server lost.
const standInResync = 2 * time.Second

func playOf(template *corev1.PodTemplateSpec) string {
	if play, ok := template.Annotations[PlayAnnotation]; ok {
		return play
	}
	for _, container := range template.Spec.Containers {
		for _, env := range container.Env {
			if env.Name == "SANDBOX_PLAY" {
				return env.Value
			}
		}
	}
	image := template.Spec.Containers[0].Image
	return image[strings.LastIndex(image, ":")+1:]
}

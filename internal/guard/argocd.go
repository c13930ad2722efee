package guard

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
)

const nameLabel = "app.kubernetes.io/name"

// ArgoCD holds the application controller back while Argo CD's own runs, or is only restarting.
type ArgoCD struct{ on bool }

// AddFlags binds the guard's flags.
func (g *ArgoCD) AddFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&g.on, "guard-argocd", true, "leave Applications alone until Argo CD's application controller in --argocd-namespace is scaled to zero or removed")
}

// Add guards a fleet whose controllers have all been added. One with an instance id needs no guard, as it serves only
// the Applications that Argo CD skips.
func (g *ArgoCD) Add(fleet *shard.Fleet, instanceID, namespace string) error {
	if !g.on || instanceID != "" {
		return nil
	}
	api, err := client.NewWithWatch(configOf(fleet), client.Options{})
	if err != nil {
		return err
	}
	fleet.Guard("argocd", []string{"application"}, detector{
		original: "Argo CD", log: fleet.Logger(), relevant: func(object runtime.Object) bool { return describeController(object) != "" },
		remedy: fmt.Sprintf("grant the fleet's user list and watch on pods, statefulsets and deployments in namespace %s, or pass --guard-argocd=false", namespace),
		check:  func(ctx context.Context) (observation, error) { return findArgoCD(ctx, api, namespace) },
	}.run)
	return nil
}

// ArgoCDRuns reports whether Argo CD's application controller runs in a namespace, or is only restarting.
func ArgoCDRuns(ctx context.Context, config *rest.Config, namespace string) (bool, error) {
	api, err := client.NewWithWatch(config, client.Options{})
	if err != nil {
		return false, err
	}
	seen, err := findArgoCD(ctx, api, namespace)
	return seen.reason != "", err
}

// findArgoCD reads the workloads first. They are there in the moment between a pod's deletion and its replacement.
func findArgoCD(ctx context.Context, api client.WithWatch, namespace string) (seen observation, _ error) {
	for _, list := range []client.ObjectList{&appsv1.StatefulSetList{}, &appsv1.DeploymentList{}, &corev1.PodList{}} {
		if err := api.List(ctx, list, client.InNamespace(namespace), client.HasLabels{nameLabel}); err != nil {
			return seen, err
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return seen, err
		}
		for _, item := range items {
			if cause := describeController(item); cause != "" {
				return observation{reason: fmt.Sprintf("Argo CD's application controller is running (%s); scale it to zero, or share the work with --instance-id", cause)}, nil
			}
		}
		from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
		seen.watches = append(seen.watches, func(ctx context.Context) (watch.Interface, error) {
			return api.Watch(ctx, list, from, client.InNamespace(namespace), client.HasLabels{nameLabel})
		})
	}
	return seen, nil
}

// describeController names an object that is, or will make, a pod of the application controller. It goes by the end
// of the name, since charts and operators put their own in the place of "argocd".
func describeController(object runtime.Object) string {
	named, ok := object.(metav1.Object)
	if !ok || !strings.HasSuffix(named.GetLabels()[nameLabel], "-application-controller") {
		return ""
	}
	var kind string
	var runs bool
	switch object := object.(type) {
	case *appsv1.StatefulSet:
		kind, runs = "statefulset", ptr.Deref(object.Spec.Replicas, 1) > 0
	case *appsv1.Deployment:
		kind, runs = "deployment", ptr.Deref(object.Spec.Replicas, 1) > 0
	case *corev1.Pod:
		kind, runs = "pod", object.Status.Phase != corev1.PodSucceeded && object.Status.Phase != corev1.PodFailed
	}
	if !runs {
		return ""
	}
	return fmt.Sprintf("%s %s/%s", kind, named.GetNamespace(), named.GetName())
}

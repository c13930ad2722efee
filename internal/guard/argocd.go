package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/shard"
)

const nameLabel = "app.kubernetes.io/name"

// ArgoCD holds the application controller back while Argo CD's own has a ready pod.
type ArgoCD struct{ on bool }

// AddFlags binds the guard's flags.
func (g *ArgoCD) AddFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&g.on, "guard-argocd", true, "leave Applications alone while Argo CD's application controller has a ready pod in --argocd-namespace")
}

// Add guards a fleet whose controllers have all been added. One with an instance id needs no guard, as it serves only
// the Applications that Argo CD skips.
func (g *ArgoCD) Add(fleet *shard.Fleet, instanceID, namespace string) error {
	if !g.on || instanceID != "" {
		return nil
	}
	core, err := coreclient.NewForConfig(configOf(fleet))
	if err != nil {
		return err
	}
	fleet.Guard("argocd", []string{"application"}, lookout{
		original: "Argo CD", log: fleet.Logger(), concerns: isReadyController,
		remedy: fmt.Sprintf("grant the fleet's user list and watch on pods in namespace %s, or pass --guard-argocd=false", namespace),
		look:   func(ctx context.Context) (sighting, error) { return lookForArgoCD(ctx, core.Pods(namespace)) },
	}.run)
	return nil
}

// ArgoCDRuns reports whether Argo CD's application controller has a ready pod in a namespace.
func ArgoCDRuns(ctx context.Context, config *rest.Config, namespace string) (bool, error) {
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return false, err
	}
	seen, err := lookForArgoCD(ctx, core.Pods(namespace))
	return seen.reason != "", err
}

func lookForArgoCD(ctx context.Context, pods coreclient.PodInterface) (seen sighting, _ error) {
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: nameLabel})
	if err != nil {
		return seen, err
	}
	if i := slices.IndexFunc(list.Items, func(pod corev1.Pod) bool { return isReadyController(&pod) }); i >= 0 {
		seen.reason = fmt.Sprintf("Argo CD's application controller is running (pod %s/%s is ready); scale it to zero, or share the work with --instance-id",
			list.Items[i].Namespace, list.Items[i].Name)
	}
	seen.watches = append(seen.watches, func(ctx context.Context) (watch.Interface, error) {
		return pods.Watch(ctx, metav1.ListOptions{LabelSelector: nameLabel, ResourceVersion: list.ResourceVersion})
	})
	return seen, nil
}

// isReadyController goes by the end of the name, since charts and operators put their own in the place of "argocd".
func isReadyController(object runtime.Object) bool {
	pod, ok := object.(*corev1.Pod)
	return ok && strings.HasSuffix(pod.Labels[nameLabel], "-application-controller") &&
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
}

package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
)

const (
	lockName = "argo-rollouts-controller-lock"
	// usualNamespace is where Argo Rollouts' own manifests put it.
	usualNamespace = "argo-rollouts"
)

// Rollouts holds the rollout, analysis and experiment controllers back while an Argo Rollouts with the fleet's instance
// id renews its Lease, or is only restarting.
type Rollouts struct {
	on        bool
	namespace string
}

// AddFlags binds the guard's flags.
func (g *Rollouts) AddFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&g.on, "guard-argo-rollouts", true, "leave Rollouts alone while an Argo Rollouts with the same instance id renews its Lease")
	fs.StringVar(&g.namespace, "argo-rollouts-lease-namespace", "",
		"namespace of Argo Rollouts' Lease (default: any; with --watch-namespaces, those, and "+usualNamespace+" if the fleet may look there)")
}

// Add guards a fleet whose controllers have all been added.
func (g *Rollouts) Add(fleet *shard.Fleet, instanceID string) error {
	if !g.on {
		return nil
	}
	api, err := client.New(configOf(fleet), client.Options{})
	if err != nil {
		return err
	}
	var detectors []detector
	for _, s := range g.searches(fleet.WatchNamespaces()) {
		if s.leaseReader, err = newLeaseReader(configOf(fleet)); err != nil {
			return err
		}
		s.client, s.instanceID, s.log = api, instanceID, fleet.Logger()
		where := "all namespaces, or in the one that you name with --argo-rollouts-lease-namespace"
		if s.namespace != metav1.NamespaceAll {
			where = "namespace " + s.namespace
		}
		detectors = append(detectors, detector{
			original: "Argo Rollouts", log: fleet.Logger(), check: s.check, relevant: func(runtime.Object) bool { return true },
			remedy: fmt.Sprintf("grant the fleet's user list and watch on the Lease %s in %s, and get on deployments there, or pass --guard-argo-rollouts=false",
				leaseName(instanceID), where),
		})
	}
	fleet.Guard("argo-rollouts", []string{"rollout", "analysis", "experiment"}, func(ctx context.Context, hold func(string)) { runAll(ctx, detectors, hold) })
	return nil
}

func (g *Rollouts) searches(watched []string) (all []*search) {
	if g.namespace != "" || len(watched) == 0 {
		return []*search{{namespace: g.namespace}}
	}
	for _, namespace := range watched {
		all = append(all, &search{namespace: namespace, watched: true})
	}
	if !slices.Contains(watched, usualNamespace) {
		all = append(all, &search{namespace: usualNamespace, optional: true})
	}
	return all
}

// RunningRollouts returns the Lease, as namespace/name, of an Argo Rollouts of any instance id that runs in a namespace,
// or in any if that is empty. It waits until it sees a renewal, or until all such Leases have run out and it returns "".
func RunningRollouts(ctx context.Context, config *rest.Config, namespace string) (string, error) {
	leases, err := newLeaseReader(config)
	if err != nil {
		return "", err
	}
	var running string
	err = wait.PollUntilContextCancel(ctx, period, true, func(ctx context.Context) (bool, error) {
		list, err := leases.list(ctx, namespace, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		sure := true
		for i, lease := range list.Items {
			if !strings.HasPrefix(lease.Name, lockName) {
				continue
			}
			state := leases.observe(&list.Items[i], time.Now())
			if state == renewed {
				running = lease.Namespace + "/" + lease.Name
				return true, nil
			}
			sure = sure && state == abandoned
		}
		return sure, nil
	})
	return running, err
}

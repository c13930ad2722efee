// Package fleet holds the commands that concern the fleet itself.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/shard"
)

// ErrNotFound says that a fleet has never run, or has been removed with its Leases.
var ErrNotFound = errors.New("found no Lease of a fleet")

// Status returns the state of the fleet with an instance id. It is looked for if namespace is empty.
func Status(ctx context.Context, cluster *kube.Flags, instanceID, namespace string) (shard.Status, error) {
	fleet, err := (&locator{cluster, instanceID, namespace}).locate(ctx)
	if err != nil {
		return shard.Status{}, err
	}
	return fleet.status(ctx)
}

// A locator finds the fleet that the user means.
type locator struct {
	cluster    *kube.Flags
	instanceID string
	namespace  string
}

func (l *locator) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&l.instanceID, "instance-id", "", "the fleet's instance id")
	fs.StringVar(&l.namespace, "fleet-namespace", "", "namespace of the fleet's Leases (default: the current one if it has the fleet, else the only one that has)")
}

// A located fleet can be asked for its status.
type located struct {
	name, namespace string
	leases          coordinationv1.LeaseInterface
	offset          *clockOffset
}

func (f located) status(ctx context.Context) (shard.Status, error) {
	return shard.ReadStatus(ctx, localLeases{f.leases, f.offset}, f.name)
}

// locateFor is for commands that name no object, where -n can only mean the fleet's namespace.
func (l *locator) locateFor(cmd *cobra.Command) (located, error) {
	if cmd.Flags().Changed("namespace") && l.namespace == "" {
		l.namespace, _ = l.cluster.Namespace() // Cannot fail when the flag is set.
	}
	return l.locate(cmd.Context())
}

func (l *locator) locate(ctx context.Context) (located, error) {
	config, err := l.cluster.RESTConfig()
	if err != nil {
		return located{}, err
	}
	offset := &clockOffset{}
	config.Wrap(offset.measure)
	api, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return located{}, err
	}
	current, err := l.cluster.Namespace()
	if err != nil {
		return located{}, err
	}
	name := run.FleetName(l.instanceID)
	found, err := namespacesOf(ctx, api.Leases(cmp.Or(l.namespace, current)), name)
	if l.namespace == "" && len(found) == 0 && (err == nil || apierrors.IsForbidden(err)) {
		found, err = namespacesOf(ctx, api.Leases(metav1.NamespaceAll), name)
	}
	switch {
	case apierrors.IsForbidden(err) && l.namespace == "":
		return located{}, fmt.Errorf("%w; name the fleet's namespace with --fleet-namespace", err)
	case err != nil:
		return located{}, err
	case len(found) == 0:
		return located{}, fmt.Errorf("%w %q in %s; start one with `flotilla run`, or check --instance-id",
			ErrNotFound, name, cmp.Or(l.namespace, "any namespace"))
	case len(found) > 1:
		return located{}, fmt.Errorf("there are fleets in the namespaces %s; choose one with --fleet-namespace", strings.Join(found, ", "))
	}
	return located{name, found[0], api.Leases(found[0]), offset}, nil
}

func namespacesOf(ctx context.Context, leases coordinationv1.LeaseInterface, fleet string) ([]string, error) {
	list, err := leases.List(ctx, metav1.ListOptions{LabelSelector: election.FleetLabel + "=" + fleet})
	if err != nil {
		return nil, fmt.Errorf("looking for the fleet: %w", err)
	}
	var namespaces []string
	for _, lease := range list.Items {
		namespaces = append(namespaces, lease.Namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces), nil
}

package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/shard"
)

const (
	lockName = "argo-rollouts-controller-lock"
	// usualNamespace is where Argo Rollouts' own manifests put it.
	usualNamespace = "argo-rollouts"
)

// Rollouts holds the rollout, analysis and experiment controllers back while an Argo Rollouts with the fleet's instance
// id renews its Lease.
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
	locks, err := newLocks(configOf(fleet))
	if err != nil {
		return err
	}
	s := &search{locks: locks, name: strings.TrimSuffix(lockName+"-"+instanceID, "-"), log: fleet.Logger()}
	if s.reviews, err = authorizationclient.NewForConfig(configOf(fleet)); err != nil {
		return err
	}
	s.required, s.optional = g.places(fleet.WatchNamespaces())
	where := "all namespaces, or in the one that you name with --argo-rollouts-lease-namespace"
	if s.required[0] != metav1.NamespaceAll {
		where = "namespace " + strings.Join(s.required, " and ")
	}
	fleet.Guard("argo-rollouts", []string{"rollout", "analysis", "experiment"}, lookout{
		original: "Argo Rollouts", log: fleet.Logger(), look: s.look, concerns: func(runtime.Object) bool { return true },
		remedy: fmt.Sprintf("grant the fleet's user list and watch on the Lease %s in %s, or pass --guard-argo-rollouts=false", s.name, where),
	}.run)
	return nil
}

func (g *Rollouts) places(watched []string) (required, optional []string) {
	switch {
	case g.namespace != "" || len(watched) == 0:
		return []string{g.namespace}, nil
	case slices.Contains(watched, usualNamespace):
		return watched, nil
	}
	return watched, []string{usualNamespace}
}

// A search looks for the Lease of one name.
type search struct {
	*locks
	name string
	// required are namespaces that must be readable. A fleet that is confined to them may have no rights in the optional.
	required, optional []string
	reviews            authorizationclient.SelfSubjectAccessReviewsGetter
	log                *zap.Logger
}

// askForOptional makes each optional namespace a required one or drops it. It asks rather than tries, which would
// leave a denied request in the audit log.
func (s *search) askForOptional(ctx context.Context) error {
	for ; len(s.optional) > 0; s.optional = s.optional[1:] {
		lease := &authorizationv1.ResourceAttributes{Namespace: s.optional[0], Verb: "list", Group: coordinationv1.GroupName, Resource: "leases", Name: s.name}
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: lease}}
		review, err := s.reviews.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		if review.Status.Allowed {
			s.required = append(s.required, lease.Namespace)
			continue
		}
		s.log.Warn("the fleet may not look for Argo Rollouts outside its own namespaces; if one runs there, "+
			"pass --argo-rollouts-lease-namespace and grant list and watch on its Lease", zap.String("lease", s.name))
	}
	return nil
}

func (s *search) look(ctx context.Context) (seen sighting, _ error) {
	if err := s.askForOptional(ctx); err != nil {
		return seen, err
	}
	for _, namespace := range s.required {
		options := metav1.ListOptions{FieldSelector: "metadata.name=" + s.name}
		list, err := s.list(ctx, namespace, options)
		if err != nil {
			return seen, err
		}
		for i := range list.Items {
			if lease := &list.Items[i]; s.judge(lease, time.Now()) != abandoned {
				seen.reason = fmt.Sprintf("Argo Rollouts is running (the Lease %s/%s has not run out); stop it, or share the work with another --instance-id",
					lease.Namespace, lease.Name)
			}
		}
		options.ResourceVersion = list.ResourceVersion
		seen.watches = append(seen.watches, func(ctx context.Context) (watch.Interface, error) { return s.api.Leases(namespace).Watch(ctx, options) })
	}
	return seen, nil
}

// RunningRollouts returns the Lease, as namespace/name, of an Argo Rollouts of any instance id that runs in a namespace,
// or in any if that is empty. It waits until it sees a renewal, or until all such Leases have run out and it returns "".
func RunningRollouts(ctx context.Context, config *rest.Config, namespace string) (string, error) {
	locks, err := newLocks(config)
	if err != nil {
		return "", err
	}
	for {
		list, err := locks.list(ctx, namespace, metav1.ListOptions{})
		if err != nil {
			return "", err
		}
		sure := true
		for i, lease := range list.Items {
			if !strings.HasPrefix(lease.Name, lockName) {
				continue
			}
			verdict := locks.judge(&list.Items[i], time.Now())
			if verdict == renewed {
				return lease.Namespace + "/" + lease.Name, nil
			}
			sure = sure && verdict == abandoned
		}
		if sure {
			return "", nil
		}
		select {
		case <-time.After(period):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

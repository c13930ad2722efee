package guard

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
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

// lostPeriod is the time between checks of a watched namespace that the fleet cannot read.
const lostPeriod = 5 * time.Second

// podOfDeployment matches a holder's identity, which begins with the name of its pod.
var podOfDeployment = regexp.MustCompile(`^([a-z0-9.-]+)-[a-z0-9]+-[a-z0-9]{5}_`)

// A search looks for the Lease of one Argo Rollouts in one namespace, or in all.
type search struct {
	*leaseReader
	client                client.Client
	instanceID, namespace string
	// optional says that a fleet which is confined to other namespaces may have no rights in this one.
	optional bool
	// watched says that the namespace may be lost.
	watched bool
	log     logr.Logger
}

func leaseName(instanceID string) string { return strings.TrimSuffix(lockName+"-"+instanceID, "-") }

func (s *search) check(ctx context.Context) (observation, error) {
	if s.optional {
		// Asking leaves no denied request in the audit log.
		allowed, err := s.mayList(ctx, authorizationv1.ResourceAttributes{Group: coordinationv1.GroupName, Resource: "leases", Name: leaseName(s.instanceID)})
		if err != nil {
			return observation{}, err
		} else if !allowed {
			s.log.Error(nil, "the fleet may not look for Argo Rollouts outside its own namespaces; if one runs there, "+
				"pass --argo-rollouts-lease-namespace and grant list and watch on its Lease", "lease", leaseName(s.instanceID))
			return observation{}, nil
		}
	}
	seen, err := s.findLease(ctx)
	if s.watched && apierrors.IsForbidden(err) {
		// Each of the guarded controllers reads AnalysisRuns. A namespace that none of them serves holds up no other.
		served, unknown := s.mayList(ctx, authorizationv1.ResourceAttributes{Group: v1alpha1.GroupVersion.Group, Resource: "analysisruns"})
		if unknown != nil || !served {
			return observation{lasts: lostPeriod}, unknown
		}
	}
	return seen, err
}

func (s *search) mayList(ctx context.Context, what authorizationv1.ResourceAttributes) (bool, error) {
	what.Namespace, what.Verb = s.namespace, "list"
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &what}}
	err := s.client.Create(ctx, review)
	return review.Status.Allowed, err
}

func (s *search) findLease(ctx context.Context) (seen observation, _ error) {
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + leaseName(s.instanceID)}
	list, err := s.list(ctx, s.namespace, options)
	if err != nil {
		return seen, err
	}
	for i := range list.Items {
		lease := &list.Items[i]
		cause := fmt.Sprintf("the Lease %s/%s has not run out", lease.Namespace, lease.Name)
		if s.observe(lease, time.Now()) == abandoned {
			if cause, err = s.restarting(ctx, lease); err != nil {
				return seen, err
			}
		}
		if cause != "" {
			seen.reason = fmt.Sprintf("Argo Rollouts is running (%s); stop it, or share the work with another --instance-id", cause)
		}
	}
	options.ResourceVersion = list.ResourceVersion
	seen.watches = append(seen.watches, func(ctx context.Context) (watch.Interface, error) {
		return s.api.Leases(s.namespace).Watch(ctx, options)
	})
	return seen, nil
}

// restarting names the Deployment of a Lease's last holder, if that is going to bring it back.
func (s *search) restarting(ctx context.Context, lease *coordinationv1.Lease) (string, error) {
	pod := podOfDeployment.FindStringSubmatch(ptr.Deref(lease.Spec.HolderIdentity, ""))
	if pod == nil {
		return "", nil
	}
	key, deployment := client.ObjectKey{Namespace: lease.Namespace, Name: pod[1]}, &appsv1.Deployment{}
	err := s.client.Get(ctx, key, deployment)
	if err != nil || ptr.Deref(deployment.Spec.Replicas, 1) == 0 || instanceOf(deployment) != s.instanceID {
		return "", client.IgnoreNotFound(err)
	}
	return fmt.Sprintf("the Deployment %s is restarting it", key), nil
}

func instanceOf(deployment *appsv1.Deployment) string {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		args := slices.Concat(container.Command, container.Args)
		for i, arg := range args {
			if id, ok := strings.CutPrefix(arg, "--instance-id="); ok {
				return id
			} else if arg == "--instance-id" && i+1 < len(args) {
				return args[i+1]
			}
		}
	}
	return ""
}

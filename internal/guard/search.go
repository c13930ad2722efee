package guard

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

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

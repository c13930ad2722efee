package shard

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
)

// ErrMissingPermissions is wrapped by the error of a [Fleet.Run] that RBAC keeps from starting.
var ErrMissingPermissions = errors.New("missing permissions")

// A need is a permission that is checked at the start, where its lack is easy to explain.
type need = authorizationv1.ResourceAttributes

func (r resource) needs(namespaces []string, verbs ...string) (needs []need) {
	for _, namespace := range namespaces {
		for _, verb := range verbs {
			needs = append(needs, need{Namespace: namespace, Verb: verb, Group: r.Group, Resource: r.Resource})
		}
	}
	return needs
}

func (f *Fleet) membershipNeeds() []need {
	own := []string{f.opts.Namespace}
	needs := resource{GroupVersionResource: coordinationv1.SchemeGroupVersion.WithResource("leases")}.needs(own, "get", "list", "watch", "create", "update", "delete")
	if f.opts.Pod != nil {
		needs = append(needs, resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("pods")}.needs(own, "list", "watch")...)
	}
	return needs
}

// require returns an error that lists the permissions that are missing.
func (f *Fleet) require(ctx context.Context, needs []need) error {
	// A review is a POST that changes nothing, so it goes round the gate.
	reviews, err := authorizationclient.NewForConfig(f.config)
	if err != nil {
		return err
	}
	allowed := make([]bool, len(needs))
	var group errgroup.Group
	group.SetLimit(8)
	for i := range needs {
		group.Go(func() error {
			review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &needs[i]}}
			review, err := reviews.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
			allowed[i] = err == nil && review.Status.Allowed
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("cannot reach the API server at %s: %w", f.config.Host, err)
	}
	var targets []string
	verbs := map[string][]string{}
	for i, n := range needs {
		if target := describe(n); !allowed[i] {
			if verbs[target] == nil {
				targets = append(targets, target)
			}
			verbs[target] = append(verbs[target], n.Verb)
		}
	}
	for i, target := range targets {
		targets[i] = strings.Join(verbs[target], ", ") + " on " + target
	}
	if len(targets) > 0 {
		return fmt.Errorf("%w; grant the fleet's user: %s", ErrMissingPermissions, strings.Join(targets, "; "))
	}
	return nil
}

func describe(n need) string {
	where := "in all namespaces"
	if n.Namespace != "" {
		where = "in namespace " + n.Namespace
	}
	return schema.GroupResource{Group: n.Group, Resource: n.Resource}.String() + " " + where
}

// withRemedy adds what to do about a refusal by RBAC.
func withRemedy(err error) error {
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ") {
		return fmt.Errorf("%w; grant that permission to the fleet's user", err)
	}
	return err
}

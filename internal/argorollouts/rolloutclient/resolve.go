// Package rolloutclient reads the objects that a Rollout names, and writes the edits of its routes.
package rolloutclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

// A Client writes nothing but in WriteRoute.
type Client struct {
	Client client.Client
	// Read is a Get that may cache, and wake the Rollout on a change.
	Read      func(context.Context, client.ObjectKey, client.Object) error
	Templates analysisrun.Templates
	// SharedRouteNamespaces hold routes that a Rollout of any namespace may edit. "*" stands for all.
	SharedRouteNamespaces []string
}

// Resolve fills in what ro takes from its workloadRef. It returns a [rolloutspec.Fault] for a release that could not be finished.
func (c Client) Resolve(ctx context.Context, ro *v1alpha1.Rollout) (found rolloutspec.Resolved, err error) {
	if found.Workload, err = c.workload(ctx, ro); err != nil {
		return found, err
	}
	if err := rolloutspec.Check(ro); err != nil {
		return found, err
	}
	if found.Services, err = c.services(ctx, ro); err != nil {
		return found, err
	}
	if found.Templates, err = c.Templates.CheckRollout(ctx, ro); analysisrun.IsInvalid(err) {
		return found, rolloutspec.Fault{Err: err}
	} else if err != nil {
		return found, err
	}
	errs, err := c.CheckRoutes(ctx, ro)
	if len(errs) > 0 {
		return found, rolloutspec.Fault{Err: errs.ToAggregate()}
	}
	return found, err
}

// Salvage is Resolve for a Rollout with a fault, whose ReplicaSets still need looking after. It leaves out whatever object
// cannot be used. It fails on a Service that cannot be read, which may be sending traffic to any of them.
func (c Client) Salvage(ctx context.Context, ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) (found rolloutspec.Resolved, _ error) {
	found.Workload, _ = c.workload(ctx, ro) // the revisions that run need nothing of one that is missing or cannot be read
	rolloutspec.Salvage(ro, sets)
	found.Services = map[string]*corev1.Service{}
	for _, ref := range rolloutspec.Services(ro) {
		service := &corev1.Service{}
		if err := c.need(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, service, ref.Path); errors.As(err, &rolloutspec.Fault{}) {
			continue
		} else if err != nil {
			return found, err
		}
		holder := service.Annotations[v1alpha1.AnnotationManagedBy]
		if (holder == "" || holder == ro.Name) && slices.ContainsFunc(sets, func(rs *appsv1.ReplicaSet) bool {
			return rolloutspec.CheckService(&rs.Spec.Template, ref, service) == nil
		}) {
			found.Services[ref.Name] = service
		}
	}
	return found, nil
}

func (c Client) workload(ctx context.Context, ro *v1alpha1.Rollout) (*rolloutspec.Workload, error) {
	if ro.Spec.WorkloadRef == nil {
		return nil, nil
	}
	object, err := rolloutspec.EmptyWorkload(ro)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKey{Namespace: ro.Namespace, Name: ro.Spec.WorkloadRef.Name}
	if err := c.need(ctx, key, object, field.NewPath("spec", "workloadRef", "name")); err != nil {
		return nil, err
	}
	return rolloutspec.UseWorkload(ro, object), nil
}

// services reads the Services that the strategy names, and checks that they are the Rollout's to point.
func (c Client) services(ctx context.Context, ro *v1alpha1.Rollout) (map[string]*corev1.Service, error) {
	services := map[string]*corev1.Service{}
	for _, ref := range rolloutspec.Services(ro) {
		service := &corev1.Service{}
		if err := c.need(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, service, ref.Path); err != nil {
			return nil, err
		}
		if err := rolloutspec.CheckService(&ro.Spec.Template, ref, service); err != nil {
			return nil, rolloutspec.Fault{Err: err}
		}
		if holder := service.Annotations[v1alpha1.AnnotationManagedBy]; holder != "" && holder != ro.Name {
			var other v1alpha1.Rollout
			if err := c.Read(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: holder}, &other); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if rolloutspec.NamesService(&other, ref.Name) {
				return nil, rolloutspec.Fault{Err: field.Invalid(ref.Path, ref.Name, fmt.Sprintf("Service %q is managed by another Rollout, %s", ref.Name, holder))}
			}
		}
		services[ref.Name] = service
	}
	return services, nil
}

// need reads an object that the spec names at path, and that has to exist.
func (c Client) need(ctx context.Context, key client.ObjectKey, into client.Object, path *field.Path) error {
	if problems := validation.IsDNS1123Subdomain(key.Name); len(problems) > 0 {
		return rolloutspec.Fault{Err: field.Invalid(path, key.Name, "is not the name of an object")}
	}
	err := c.Read(ctx, key, into)
	if apierrors.IsNotFound(err) {
		return rolloutspec.Fault{Err: field.Invalid(path, key.Name, err.Error())}
	}
	return err
}

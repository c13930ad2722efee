package traffic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// maxStickinessSeconds is AWS's limit of seven days.
const maxStickinessSeconds = 7 * 24 * 60 * 60

// alb writes forward actions into the annotations that the AWS Load Balancer Controller reads.
type alb struct{ *v1alpha1.ALBTrafficRouting }

func (alb) supports(f feature) bool { return f != mirrorRoutes && f != maxWeight }

func (a alb) validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList {
	errs := append(requireServices(canary), validateOneOrMany(a.Ingress, a.Ingresses, path.Child("ingress"))...)
	if canary.PingPong != nil && a.RootService == "" {
		errs = append(errs, field.Required(path.Child("rootService"), "pingPong needs it"))
	}
	if s := a.StickinessConfig; s != nil && s.Enabled && (s.DurationSeconds < 1 || s.DurationSeconds > maxStickinessSeconds) {
		errs = append(errs, field.Invalid(path.Child("stickinessConfig", "durationSeconds"), s.DurationSeconds, fmt.Sprintf("must be from 1 to %d", maxStickinessSeconds)))
	}
	for i, step := range canary.Steps {
		if step.SetHeaderRoute != nil && slices.ContainsFunc(step.SetHeaderRoute.Match, func(m v1alpha1.HeaderRoutingMatch) bool {
			return m.HeaderValue != nil && m.HeaderValue.Exact == ""
		}) {
			errs = append(errs, field.Forbidden(canaryPath().Child("steps").Index(i).Child("setHeaderRoute"), "ALB matches only exact header values"))
		}
	}
	return errs
}

func (a alb) objects(_ context.Context, _ *editor, p plan) (refs []Ref, _ error) {
	for _, name := range oneOrMany(a.Ingress, a.Ingresses) {
		refs = append(refs, Ref{ingressKind, p.key(name)})
	}
	return refs, nil
}

func (a alb) route(ctx context.Context, e *editor, p plan) error {
	var errs []error
	for _, name := range oneOrMany(a.Ingress, a.Ingresses) {
		errs = append(errs, edit(ctx, e, &networkingv1.Ingress{}, p.key(name), func(ingress *networkingv1.Ingress) error {
			return a.edit(ctx, e, p, ingress)
		}))
	}
	return errors.Join(errs...)
}

func (a alb) root(p plan) string { return cmp.Or(a.RootService, p.canary().StableService) }

func (a alb) annotation(sort, name string) string {
	return fmt.Sprintf("%s/%s.%s", cmp.Or(a.AnnotationPrefix, "alb.ingress.kubernetes.io"), sort, name)
}

func (a alb) edit(ctx context.Context, e *editor, p plan, ingress *networkingv1.Ingress) error {
	if !slices.ContainsFunc(ingress.Spec.Rules, func(rule networkingv1.IngressRule) bool { return leadsTo(rule, a.root(p)) }) {
		return misfitf("it has no path to Service %s", a.root(p))
	}
	owners := annotationOwners{}
	if err := readAnnotation(ingress, v1alpha1.AnnotationManagedALB, owners); err != nil {
		return err
	}
	wanted := a.annotations(p)
	if err := owners.free(ctx, e, p, wanted); err != nil {
		return err
	}
	had := owners[p.rollout.Name]
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			a.editPaths(p, rule, had)
		}
	}
	releaseActions(ingress, slices.DeleteFunc(slices.Clone(had), func(key string) bool { return wanted[key] != nil }))
	if p.canary().PingPong != nil {
		moveActions(ingress, p.pingPongServices())
	}
	for key, value := range wanted {
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, key, string(text))
	}
	owners[p.rollout.Name] = slices.Sorted(maps.Keys(wanted))
	return writeAnnotation(ingress, v1alpha1.AnnotationManagedALB, owners)
}

// editPaths gives each header route a path in the rules that lead to the Rollout, as an action needs one to take effect.
func (a alb) editPaths(p plan, rule networkingv1.IngressRule, had []string) {
	var paths []networkingv1.HTTPIngressPath
	names := map[string]bool{}
	for _, route := range p.headerRoutes() {
		names[route.Name] = true
		if leadsTo(rule, a.root(p)) {
			paths = append(paths, networkingv1.HTTPIngressPath{
				Path: "/*", PathType: ptr.To(networkingv1.PathTypeImplementationSpecific),
				Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
					Name: route.Name, Port: networkingv1.ServiceBackendPort{Name: useAnnotation},
				}},
			})
		}
	}
	rule.HTTP.Paths = replaceOwn(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool {
		return names[backendOf(path)] || slices.Contains(had, a.annotation("conditions", backendOf(path)))
	}, paths, 0)
}

// annotationOwners maps the names of Rollouts to the annotations that they keep on an Ingress.
type annotationOwners map[string][]string

// free takes the wanted annotations from Rollouts that are gone, and refuses to take them from one that is not.
func (o annotationOwners) free(ctx context.Context, e *editor, p plan, wanted map[string]any) error {
	for owner, keys := range o {
		at := slices.IndexFunc(keys, func(key string) bool { return wanted[key] != nil })
		if at < 0 || owner == p.rollout.Name {
			continue
		}
		err := e.client.Get(ctx, p.key(owner), &v1alpha1.Rollout{})
		if err == nil {
			return misfitf("annotation %s belongs to Rollout %s", keys[at], owner)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		o[p.rollout.Name] = append(o[p.rollout.Name], keys...)
		delete(o, owner)
	}
	return nil
}

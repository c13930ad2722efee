package traffic

import (
	"cmp"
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

func (a alb) objects(_ *Objects, d desired) (refs []Ref, _ error) {
	for _, name := range oneOrMany(a.Ingress, a.Ingresses) {
		refs = append(refs, Ref{ingressKind, d.key(name)})
	}
	return refs, nil
}

// reads asks for the other Rollouts that keep an annotation which some split of this one would write.
func (a alb) reads(o *Objects, d desired) (queries []Query) {
	keys := []string{a.annotation("actions", a.root(d))}
	for _, route := range d.canary().TrafficRouting.ManagedRoutes {
		keys = append(keys, a.annotation("actions", route.Name), a.annotation("conditions", route.Name))
	}
	for _, name := range oneOrMany(a.Ingress, a.Ingresses) {
		owners := annotationOwners{}
		if ingress, err := get[client.Object](o, Ref{ingressKind, d.key(name)}); err == nil {
			_ = readAnnotation(ingress, v1alpha1.AnnotationManagedALB, owners) // route reports one that is garbled
		}
		for owner, theirs := range owners {
			if owner != d.rollout.Name && slices.ContainsFunc(theirs, func(key string) bool { return slices.Contains(keys, key) }) {
				queries = append(queries, Query{Ref: Ref{rolloutKind, d.key(owner)}})
			}
		}
	}
	return queries
}

func (a alb) route(e *Editor, d desired) error {
	var errs []error
	for _, name := range oneOrMany(a.Ingress, a.Ingresses) {
		errs = append(errs, edit(e, Ref{ingressKind, d.key(name)}, func(ingress *networkingv1.Ingress) error {
			return a.edit(e.objects, d, ingress)
		}))
	}
	return errors.Join(errs...)
}

func (a alb) root(d desired) string { return cmp.Or(a.RootService, d.canary().StableService) }

func (a alb) annotation(sort, name string) string {
	return fmt.Sprintf("%s/%s.%s", cmp.Or(a.AnnotationPrefix, "alb.ingress.kubernetes.io"), sort, name)
}

func (a alb) edit(o *Objects, d desired, ingress *networkingv1.Ingress) error {
	if !slices.ContainsFunc(ingress.Spec.Rules, func(rule networkingv1.IngressRule) bool { return leadsTo(rule, a.root(d)) }) {
		return misfitf("it has no path to Service %s", a.root(d))
	}
	owners := annotationOwners{}
	if err := readAnnotation(ingress, v1alpha1.AnnotationManagedALB, owners); err != nil {
		return err
	}
	wanted := a.annotations(d)
	if err := owners.free(o, d, wanted); err != nil {
		return err
	}
	had := owners[d.rollout.Name]
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			a.editPaths(d, rule, had)
		}
	}
	releaseActions(ingress, slices.DeleteFunc(slices.Clone(had), func(key string) bool { return wanted[key] != nil }))
	if d.canary().PingPong != nil {
		moveActions(ingress, d.pingPongServices())
	}
	for key, value := range wanted {
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, key, string(text))
	}
	owners[d.rollout.Name] = slices.Sorted(maps.Keys(wanted))
	return writeAnnotation(ingress, v1alpha1.AnnotationManagedALB, owners)
}

// editPaths gives each header route a path in the rules that lead to the Rollout, as an action needs one to take effect.
func (a alb) editPaths(d desired, rule networkingv1.IngressRule, had []string) {
	var paths []networkingv1.HTTPIngressPath
	names := map[string]bool{}
	for _, route := range d.headerRoutes() {
		names[route.Name] = true
		if leadsTo(rule, a.root(d)) {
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
func (owners annotationOwners) free(o *Objects, d desired, wanted map[string]any) error {
	for owner, keys := range owners {
		at := slices.IndexFunc(keys, func(key string) bool { return wanted[key] != nil })
		if at < 0 || owner == d.rollout.Name {
			continue
		}
		_, err := get[*v1alpha1.Rollout](o, Ref{rolloutKind, d.key(owner)})
		if err == nil {
			return misfitf("annotation %s belongs to Rollout %s", keys[at], owner)
		}
		if withoutMisfits(err) != nil {
			return err
		}
		owners[d.rollout.Name] = append(owners[d.rollout.Name], keys...)
		delete(owners, owner)
	}
	return nil
}

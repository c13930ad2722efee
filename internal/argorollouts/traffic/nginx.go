package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const (
	canarySuffix = "-canary"
	weightSuffix = "/canary-weight"
)

// nginx keeps a canary Ingress beside each stable one, with the weight in its annotations.
type nginx struct{ *v1alpha1.NginxTrafficRouting }

func (nginx) supports(f feature) bool { return f == maxWeight }

func (n nginx) validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList {
	errs := validateOneOrMany(n.StableIngress, n.StableIngresses, path.Child("stableIngress"))
	if canary.StableService == "" || canary.CanaryService == "" {
		errs = append(errs, field.Required(canaryPath(), "nginx needs stableService and canaryService"))
	}
	return errs
}

func (n nginx) objects(_ *Objects, d desired) (refs []Ref, _ error) {
	for _, name := range oneOrMany(n.StableIngress, n.StableIngresses) {
		refs = append(refs, Ref{ingressKind, d.key(canaryIngressName(d.rollout.Name, name))})
	}
	return refs, nil
}

func (n nginx) reads(_ *Objects, d desired) (queries []Query) {
	for _, name := range oneOrMany(n.StableIngress, n.StableIngresses) {
		queries = append(queries, Query{Ref: Ref{ingressKind, d.key(name)}})
	}
	return queries
}

func (n nginx) route(e *Editor, d desired) error {
	var errs []error
	for _, name := range oneOrMany(n.StableIngress, n.StableIngresses) {
		errs = append(errs, n.routeIngress(e, d, name))
	}
	return errors.Join(errs...)
}

func (n nginx) routeIngress(e *Editor, d desired, name string) error {
	stable, err := get[*networkingv1.Ingress](e.objects, Ref{ingressKind, d.key(name)})
	if err != nil {
		return err
	}
	wanted := n.canaryIngress(d, stable)
	if len(wanted.Spec.Rules) == 0 {
		return misfitf("Ingress %q has no path to Service %s", name, d.services().stable)
	}
	ref := Ref{ingressKind, d.key(wanted.Name)}
	if e.missing(ref) {
		if err := n.noteAnnotations(d, wanted); err != nil {
			return err
		}
		return e.add(Edit{Ref: ref, To: wanted})
	}
	return edit(e, ref, func(ingress *networkingv1.Ingress) error {
		// A backup is restored without owners.
		if metav1.GetControllerOfNoCopy(ingress) == nil && ingress.Annotations[n.prefix()+"/canary"] == "true" &&
			slices.Contains(Recorded(d.rollout), ref) {
			ingress.OwnerReferences = append(ingress.OwnerReferences, wanted.OwnerReferences...)
		}
		if !metav1.IsControlledBy(ingress, d.rollout) {
			return misfitf("it does not belong to this Rollout")
		}
		// The API server fills in the default class, which must not be taken out again.
		wanted.Spec.IngressClassName = cmp.Or(wanted.Spec.IngressClassName, ingress.Spec.IngressClassName)
		ingress.Spec = wanted.Spec
		ingress.Annotations = withValue(ingress.Annotations, n.prefix()+"/canary-weight-total", "")
		for _, key := range valuesOf(readAdditions(ingress, client.ObjectKeyFromObject(d.rollout)).before, "annotation:") {
			delete(ingress.Annotations, key)
		}
		for key, value := range wanted.Annotations {
			metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, key, value)
		}
		return n.noteAnnotations(d, ingress)
	})
}

// noteAnnotations notes those that send requests to the canary: the user's own, and a weight above zero.
func (n nginx) noteAnnotations(d desired, ingress *networkingv1.Ingress) error {
	added := readAdditions(ingress, client.ObjectKeyFromObject(d.rollout))
	added.garbled = nil // the Ingress is the Rollout's alone
	for _, key := range slices.Sorted(maps.Keys(n.usersAnnotations())) {
		added.note(annotationEntry(key))
	}
	if d.Weight > 0 {
		added.note(annotationEntry(n.prefix() + weightSuffix))
	}
	return added.close()
}

// releaseCanaryIngress takes the weight and the header and cookie rules off one that may outlive its Rollout, as after a deletion that orphans it.
func releaseCanaryIngress(ingress *networkingv1.Ingress, holder client.ObjectKey) error {
	added := readAdditions(ingress, holder)
	if len(added.before) == 0 && canaryIngressOwner(ingress) != holder.Name {
		return nil
	}
	for key := range ingress.Annotations {
		if strings.HasSuffix(key, weightSuffix) {
			ingress.Annotations[key] = "0"
		} else if strings.Contains(key, "/canary-by-") && added.ours(annotationEntry(key)) {
			delete(ingress.Annotations, key)
		}
	}
	if canaryIngressOwner(ingress) == holder.Name {
		return nil // the Rollout may go on, and needs its notes then
	}
	return added.close()
}

// canaryIngressOwner returns the Rollout whose canary Ingress an object is, if any.
func canaryIngressOwner(object metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind != rolloutKind || !strings.HasSuffix(object.GetName(), canarySuffix) {
		return ""
	}
	for key := range object.GetAnnotations() {
		if strings.HasSuffix(key, weightSuffix) {
			return owner.Name
		}
	}
	return ""
}

func canaryIngressName(rollout, stable string) string {
	return fmt.Sprintf("%.*s%s", validation.DNS1123SubdomainMaxLength-len(canarySuffix), rollout+"-"+stable, canarySuffix)
}

func (n nginx) prefix() string { return cmp.Or(n.AnnotationPrefix, "nginx.ingress.kubernetes.io") }

// canaryIngress repeats only the paths to the stable Service: NGINX heeds one canary for each path,
// and the other paths may be another Rollout's.
func (n nginx) canaryIngress(d desired, stable *networkingv1.Ingress) *networkingv1.Ingress {
	ingress := &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       d.rollout.Namespace,
			Name:            canaryIngressName(d.rollout.Name, stable.Name),
			Annotations:     n.annotations(d, stable),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d.rollout, v1alpha1.GroupVersion.WithKind(rolloutKind))},
		},
		Spec: networkingv1.IngressSpec{IngressClassName: stable.Spec.IngressClassName, TLS: stable.Spec.TLS},
	}
	for _, rule := range stable.DeepCopy().Spec.Rules {
		if !leadsTo(rule, d.services().stable) {
			continue
		}
		rule.HTTP.Paths = slices.DeleteFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool { return backendOf(path) != d.services().stable })
		for _, path := range rule.HTTP.Paths {
			path.Backend.Service.Name = d.services().canary
		}
		ingress.Spec.Rules = append(ingress.Spec.Rules, rule)
	}
	return ingress
}

func (n nginx) annotations(d desired, stable *networkingv1.Ingress) map[string]string {
	const class = "kubernetes.io/ingress.class"
	prefix, out := n.prefix(), map[string]string{}
	if value, ok := stable.Annotations[class]; ok {
		out[class] = value
	}
	maps.Copy(out, n.usersAnnotations())
	out[prefix+"/canary"] = "true"
	out[prefix+weightSuffix] = fmt.Sprint(d.Weight)
	if total := d.canary().TrafficRouting.MaxTrafficWeight; total != nil {
		out[prefix+"/canary-weight-total"] = fmt.Sprint(*total)
	}
	return out
}

func (n nginx) usersAnnotations() map[string]string {
	out := map[string]string{}
	for key, value := range n.AdditionalIngressAnnotations {
		if !strings.HasPrefix(key, n.prefix()) {
			key = n.prefix() + "/" + key
		}
		out[key] = value
	}
	maps.Copy(out, n.CanaryIngressAnnotations)
	return out
}

// backendOf is empty for a path that leads to something other than a Service.
func backendOf(path networkingv1.HTTPIngressPath) string {
	if path.Backend.Service == nil {
		return ""
	}
	return path.Backend.Service.Name
}

func leadsTo(rule networkingv1.IngressRule, service string) bool {
	return rule.HTTP != nil && slices.ContainsFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool { return backendOf(path) == service })
}

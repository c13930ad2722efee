package traffic

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const istioGroup = "networking.istio.io"

// istio splits the routes of VirtualServices between two hosts, or between two subsets of a DestinationRule.
type istio struct{ *v1alpha1.IstioTrafficRouting }

func (istio) supports(f feature) bool { return f != maxWeight }

func (i istio) virtualServices() []v1alpha1.IstioVirtualService {
	if i.VirtualService != nil {
		return []v1alpha1.IstioVirtualService{*i.VirtualService}
	}
	return i.VirtualServices
}

func (i istio) validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if (i.VirtualService != nil) == (len(i.VirtualServices) > 0) {
		errs = append(errs, field.Required(path, "set either virtualService or virtualServices"))
	}
	var names []string
	for _, vs := range i.virtualServices() {
		names = append(names, vs.Name)
	}
	errs = append(errs, validateNames(names, path.Child("virtualServices"))...)
	switch rule := i.DestinationRule; {
	case rule == nil:
		errs = append(errs, requireServices(canary)...)
	case rule.Name == "" || rule.CanarySubsetName == "" || rule.StableSubsetName == "" || rule.CanarySubsetName == rule.StableSubsetName:
		errs = append(errs, field.Required(path.Child("destinationRule"), "give its name and two different subsets"))
	}
	return errs
}

// route orders its writes so that no weight ever points at the wrong pods. The stable subset moves
// before it gets traffic back. The canary subset moves before it gets any, or after it has lost all.
func (i istio) route(ctx context.Context, e *editor, p plan) error {
	canaryServes := p.Weight > 0 || len(p.managedRoutes()) > 0
	host, err := i.editSubsets(ctx, e, p, canaryServes)
	if err != nil {
		return err
	}
	var errs []error
	for _, vs := range i.virtualServices() {
		ref := customRef{istioGroup, "VirtualService", virtualServiceKey(p, vs.Name)}
		errs = append(errs, e.editCustom(ctx, p, ref, func(spec node, added *ledger) error {
			return virtualService{config: vs, subsets: i.DestinationRule, subsetHost: host, plan: p, added: added}.edit(spec)
		}))
	}
	if err := errors.Join(errs...); err != nil || canaryServes {
		return err
	}
	_, err = i.editSubsets(ctx, e, p, true)
	return err
}

// virtualServiceKey reads NAME or NAME.NAMESPACE, with or without a domain after it.
func virtualServiceKey(p plan, name string) client.ObjectKey {
	parts := strings.Split(name, ".")
	if len(parts) == 1 {
		return p.key(name)
	}
	return client.ObjectKey{Namespace: parts[1], Name: parts[0]}
}

// editSubsets points the subsets at their revisions, and returns the DestinationRule's host.
func (i istio) editSubsets(ctx context.Context, e *editor, p plan, moveCanary bool) (host string, err error) {
	config := i.DestinationRule
	if config == nil {
		return "", nil
	}
	err = e.editCustom(ctx, p, customRef{istioGroup, "DestinationRule", p.key(config.Name)}, func(spec node, added *ledger) error {
		host = spec.text("host")
		subsets := spec.list("subsets")
		for _, name := range []string{config.StableSubsetName, config.CanarySubsetName} {
			at := slices.IndexFunc(subsets, func(s node) bool { return s.text("name") == name })
			switch {
			case at < 0:
				return misfitf("it has no subset %q", name)
			case name == config.StableSubsetName:
				selectRevision(subsets[at], p.StableHash)
			case moveCanary:
				selectRevision(subsets[at], p.CanaryHash)
			}
		}
		var experiments []node
		for _, experiment := range p.Experiments {
			added.note(serviceEntry(experiment.ServiceName))
			experiments = append(experiments, node{"name": experiment.ServiceName, "labels": object{v1alpha1.LabelPodTemplateHash: experiment.PodTemplateHash}})
		}
		spec.setList("subsets", replaceOwn(subsets, added.namesService, experiments, len(subsets)))
		claim(added, p)
		return nil
	})
	return host, err
}

// claim names the Rollout on its DestinationRule. Of two that share one, the first keeps the annotation.
func claim(added *ledger, p plan) {
	rule := added.object
	if rule.GetAnnotations()[v1alpha1.AnnotationManagedBy] == "" {
		rule.SetAnnotations(withValue(rule.GetAnnotations(), v1alpha1.AnnotationManagedBy, p.rollout.Name))
	}
}

// DestinationRule is the kind whose subsets select revisions, in a version that old and new releases of Istio serve.
func DestinationRule() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: istioGroup, Version: "v1beta1", Kind: "DestinationRule"}
}

// ReleaseSubsets undoes what a Rollout that is gone has done to a DestinationRule. Another Rollout that shares the
// rule claims it next, and has its subsets set again.
func (r *Routers) ReleaseSubsets(ctx context.Context, key client.ObjectKey, holder string) error {
	e := &editor{Routers: r}
	blank, err := e.blank(istioGroup, DestinationRule().Kind)
	if err != nil {
		return err
	}
	return edit(ctx, e, blank, key, func(rule *unstructured.Unstructured) error {
		if rule.GetAnnotations()[v1alpha1.AnnotationManagedBy] == holder {
			rule.SetAnnotations(withValue(rule.GetAnnotations(), v1alpha1.AnnotationManagedBy, ""))
			for _, subset := range node(rule.Object).child("spec").list("subsets") {
				selectRevision(subset, "")
			}
		}
		return nil
	})
}

func selectRevision(subset node, hash string) {
	switch labels := subset.child("labels"); {
	case hash == "":
		delete(labels, v1alpha1.LabelPodTemplateHash)
	case labels == nil:
		subset["labels"] = object{v1alpha1.LabelPodTemplateHash: hash}
	default:
		labels[v1alpha1.LabelPodTemplateHash] = hash
	}
}

package traffic

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// editSubsets points the subsets at their revisions, and returns the DestinationRule's host.
func (i istio) editSubsets(ctx context.Context, e *editor, p plan, moveCanary bool) (host string, err error) {
	config := i.DestinationRule
	if config == nil {
		return "", nil
	}
	err = e.editCustom(ctx, p, Ref{destinationRuleKind, p.key(config.Name)}, func(spec node, added *ledger) error {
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
			if err := takeSubset(ctx, e, added, name); err != nil {
				return err
			}
		}
		var experiments []node
		for _, experiment := range p.Experiments {
			added.note(serviceEntry(experiment.ServiceName))
			experiments = append(experiments, node{"name": experiment.ServiceName, "labels": object{v1alpha1.LabelPodTemplateHash: experiment.PodTemplateHash}})
		}
		tidySubsets(spec, added, experiments)
		// Argo Rollouts reads this annotation, which has room for one name. The first Rollout keeps it.
		if rule := added.object; managedBy(rule) == "" {
			rule.SetAnnotations(withValue(rule.GetAnnotations(), v1alpha1.AnnotationManagedBy, p.rollout.Name))
		}
		return nil
	})
	return host, err
}

// takeSubset refuses a subset that another Rollout has and still names, as the two would overwrite each other for ever.
func takeSubset(ctx context.Context, e *editor, added *ledger, name string) error {
	rule, wanted := added.object, subsetEntry(name)
	for owner, entries := range added.others {
		holder, local := strings.CutPrefix(owner, rule.GetNamespace()+"/")
		if !local || !slices.Contains(entries, wanted) {
			continue
		}
		other := &v1alpha1.Rollout{}
		if err := e.track(ctx, client.ObjectKey{Namespace: rule.GetNamespace(), Name: holder}, other); client.IgnoreNotFound(err) != nil {
			return err
		}
		if namesSubset(other, rule.GetName(), name) {
			return misfitf("subset %q belongs to Rollout %s", name, holder)
		}
		added.strike(owner, wanted)
	}
	added.note(wanted)
	return nil
}

func namesSubset(ro *v1alpha1.Rollout, rule, subset string) bool {
	for _, configured := range routersOf(ro) {
		if i, ok := configured.router.(istio); ok && i.DestinationRule != nil {
			config := i.DestinationRule
			return config.Name == rule && (config.StableSubsetName == subset || config.CanarySubsetName == subset)
		}
	}
	return false
}

// tidySubsets gives back the subsets that a Rollout had and has not noted again, and sets those of its experiments.
func tidySubsets(spec node, added *ledger, experiments []node) {
	subsets := spec.list("subsets")
	for _, subset := range subsets {
		if added.dropped(subsetEntry(subset.text("name"))) {
			selectRevision(subset, "")
		}
	}
	spec.setList("subsets", replaceOwn(subsets, added.namesService, experiments, len(subsets)))
}

func managedBy(object metav1.Object) string {
	return object.GetAnnotations()[v1alpha1.AnnotationManagedBy]
}

func releaseSubsets(spec node, added *ledger) {
	if rule := added.object; managedBy(rule) == added.owner.Name && rule.GetNamespace() == added.owner.Namespace {
		rule.SetAnnotations(withValue(rule.GetAnnotations(), v1alpha1.AnnotationManagedBy, ""))
		if len(valuesOf(added.before, "subset:")) == 0 {
			added.before = append(added.before, unclaimedSubsets(spec, added)...) // Argo Rollouts keeps no ledger
		}
	}
	tidySubsets(spec, added, nil)
}

func unclaimedSubsets(spec node, added *ledger) (entries []entry) {
	for _, subset := range spec.list("subsets") {
		if name := subset.text("name"); !added.theirs(subsetEntry(name)) && !added.theirs(serviceEntry(name)) {
			entries = append(entries, subsetEntry(name))
		}
	}
	return entries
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

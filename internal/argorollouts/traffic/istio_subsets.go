package traffic

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// editSubsets points the subsets at their revisions, and returns the DestinationRule's host.
func (i istio) editSubsets(e *Editor, d desired, moveCanary bool) (host string, err error) {
	config := i.DestinationRule
	if config == nil {
		return "", nil
	}
	err = e.editCustom(d, Ref{destinationRuleKind, d.key(config.Name)}, func(spec node, added *additions) error {
		host = spec.text("host")
		subsets := spec.list("subsets")
		for _, name := range []string{config.StableSubsetName, config.CanarySubsetName} {
			at := slices.IndexFunc(subsets, func(s node) bool { return s.text("name") == name })
			switch {
			case at < 0:
				return misfitf("it has no subset %q", name)
			case name == config.StableSubsetName:
				selectRevision(subsets[at], d.StableHash)
			case moveCanary:
				selectRevision(subsets[at], d.CanaryHash)
			}
			if err := takeSubset(e.objects, added, name); err != nil {
				return err
			}
		}
		var experiments []node
		for _, experiment := range d.Experiments {
			added.note(serviceEntry(experiment.ServiceName))
			experiments = append(experiments, node{"name": experiment.ServiceName, "labels": object{v1alpha1.LabelPodTemplateHash: experiment.PodTemplateHash}})
		}
		tidySubsets(spec, added, experiments)
		// Argo Rollouts reads this annotation, which has room for one name. The first Rollout keeps it.
		if rule := added.object; managedBy(rule) == "" {
			rule.SetAnnotations(withValue(rule.GetAnnotations(), v1alpha1.AnnotationManagedBy, d.rollout.Name))
		}
		return nil
	})
	return host, err
}

// takeSubset refuses a subset that another Rollout has and still names, as the two would overwrite each other for ever.
func takeSubset(o *Objects, added *additions, name string) error {
	for _, holder := range subsetHolders(added, name) {
		switch other, err := get[*v1alpha1.Rollout](o, Ref{rolloutKind, holder}); {
		case withoutMisfits(err) != nil:
			return err
		case err == nil && namesSubset(other, added.object.GetName(), name):
			return misfitf("subset %q belongs to Rollout %s", name, holder.Name)
		}
		added.takeFrom(holder.String(), subsetEntry(name))
	}
	added.note(subsetEntry(name))
	return nil
}

// subsetHolders returns the other Rollouts of a DestinationRule's namespace that have noted a subset as theirs.
func subsetHolders(added *additions, subset string) (holders []client.ObjectKey) {
	namespace := added.object.GetNamespace()
	for owner, entries := range added.others {
		if name, local := strings.CutPrefix(owner, namespace+"/"); local && slices.Contains(entries, subsetEntry(subset)) {
			holders = append(holders, client.ObjectKey{Namespace: namespace, Name: name})
		}
	}
	return holders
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
func tidySubsets(spec node, added *additions, experiments []node) {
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

func releaseSubsets(spec node, added *additions) {
	if rule := added.object; managedBy(rule) == added.owner.Name && rule.GetNamespace() == added.owner.Namespace {
		rule.SetAnnotations(withValue(rule.GetAnnotations(), v1alpha1.AnnotationManagedBy, ""))
		if len(valuesOf(added.before, "subset:")) == 0 {
			added.before = append(added.before, unclaimedSubsets(spec, added)...) // Argo Rollouts notes no additions
		}
	}
	tidySubsets(spec, added, nil)
}

func unclaimedSubsets(spec node, added *additions) (entries []entry) {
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

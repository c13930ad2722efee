package worker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// edit changes a kustomization as the matching `kustomize edit` commands would.
func (k *kustomizeFiles) edit(target *types.Kustomization) error {
	edits := k.job.Source.Kustomize
	target.NamePrefix = cmp.Or(edits.NamePrefix, target.NamePrefix)
	target.NameSuffix = cmp.Or(edits.NameSuffix, target.NameSuffix)
	target.Namespace = cmp.Or(edits.Namespace, target.Namespace)
	for _, component := range edits.Components {
		absent := edits.IgnoreMissingComponents && k.ask(render.Question{Op: render.Stat, Name: path.Join(k.job.Dir, component)}).Missing
		if !absent && !slices.Contains(target.Components, component) {
			target.Components = append(target.Components, component)
		}
	}
	return cmp.Or(
		setImages(target, edits.Images, k.ask),
		setReplicas(target, edits.Replicas),
		addLabels(target, edits, k.ask),
		addAnnotations(target, edits, k.ask),
		addPatches(target, edits.Patches),
	)
}

func setImages(target *types.Kustomization, images []string, ask render.Ask) error {
	for _, text := range images {
		name, replacement, renamed := strings.Cut(ask.Expand(text), "=")
		image := types.Image{Name: name}
		if renamed {
			image.NewName, image.NewTag, image.Digest = util.SplitImageName(replacement)
		} else if image.Name, image.NewTag, image.Digest = util.SplitImageName(name); image.Name == name {
			return fmt.Errorf("kustomize.images: %q sets no name, tag or digest", text)
		}
		var old types.Image
		if i := slices.IndexFunc(target.Images, func(other types.Image) bool { return other.Name == image.Name }); i >= 0 {
			old = target.Images[i]
			target.Images = slices.Delete(target.Images, i, i+1)
		}
		for part, kept := range map[*string]string{&image.NewName: old.NewName, &image.NewTag: old.NewTag, &image.Digest: old.Digest} {
			if *part == "*" {
				*part = kept
			}
		}
		// Images are replaced one after another, so their order shows.
		target.Images = append(target.Images, image)
		slices.SortStableFunc(target.Images, func(a, b types.Image) int { return strings.Compare(a.Name, b.Name) })
	}
	return nil
}

func setReplicas(target *types.Kustomization, replicas []v1alpha1.KustomizeReplica) error {
	for _, replica := range replicas {
		count, err := strconv.ParseInt(replica.Count.String(), 10, 32)
		if err != nil {
			return fmt.Errorf("kustomize.replicas: the count of %s is not a whole number", replica.Name)
		}
		target.Replicas = slices.DeleteFunc(target.Replicas, func(other types.Replica) bool { return other.Name == replica.Name })
		target.Replicas = append(target.Replicas, types.Replica{Name: replica.Name, Count: count})
	}
	return nil
}

func addLabels(target *types.Kustomization, edits *v1alpha1.ApplicationSourceKustomize, ask render.Ask) error {
	if len(edits.CommonLabels) == 0 {
		return nil
	}
	labels := &target.CommonLabels //nolint:staticcheck // where kustomize edit puts them
	if edits.LabelWithoutSelector {
		i := slices.IndexFunc(target.Labels, func(l types.Label) bool {
			return !l.IncludeSelectors && l.IncludeTemplates == edits.LabelIncludeTemplates
		})
		if i < 0 {
			i, target.Labels = len(target.Labels), append(target.Labels, types.Label{IncludeTemplates: edits.LabelIncludeTemplates})
		}
		labels = &target.Labels[i].Pairs
	}
	if key := addEntries(labels, edits.CommonLabels, edits.ForceCommonLabels, ask.Expand); key != "" {
		return fmt.Errorf("it already has the label %s: set kustomize.forceCommonLabels", key)
	}
	return nil
}

func addAnnotations(target *types.Kustomization, edits *v1alpha1.ApplicationSourceKustomize, ask render.Ask) error {
	expand := func(text string) string { return text }
	if edits.CommonAnnotationsEnvsubst {
		expand = ask.Expand
	}
	if key := addEntries(&target.CommonAnnotations, edits.CommonAnnotations, edits.ForceCommonAnnotations, expand); key != "" {
		return fmt.Errorf("it already has the annotation %s: set kustomize.forceCommonAnnotations", key)
	}
	return nil
}

// addEntries returns the first key that it would have to overwrite without force.
func addEntries(into *map[string]string, entries map[string]string, force bool, expand func(string) string) (conflict string) {
	if *into == nil {
		*into = map[string]string{}
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, taken := (*into)[key]; taken && !force {
			return key
		}
		(*into)[key] = expand(entries[key])
	}
	return ""
}

// addPatches converts through JSON, in which the two types are the same.
func addPatches(target *types.Kustomization, patches []v1alpha1.KustomizePatch) error {
	var converted []types.Patch
	encoded, err := json.Marshal(patches)
	if err == nil {
		err = json.Unmarshal(encoded, &converted)
	}
	target.Patches = append(target.Patches, converted...)
	return err
}

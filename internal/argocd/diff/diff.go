// Package diff decides whether applying a manifest would change a live object.
//
// No function changes its arguments. Results share memory with them, and are read only.
package diff

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Result holds an object as it is and as it would be, both without bookkeeping. Secrets are not masked.
type Result struct {
	// Live is nil for an object that does not exist.
	Live, Predicted *unstructured.Unstructured
	Modified        bool
}

// Unchanged is the result for an object that an apply would leave as it is.
func (r *Rules) Unchanged(live *unstructured.Unstructured) Result {
	visible := r.visible(live)
	return Result{Live: visible, Predicted: visible}
}

// compare sets two states of c's object against each other, after giving the ignored fields of predicted the
// values that they have in base.
func (r *Rules) compare(c apply.Change, base, predicted *unstructured.Unstructured) (Result, error) {
	result := Result{Live: r.visible(base), Predicted: predicted}
	if reflect.DeepEqual(result.Live.Object, predicted.Object) {
		return result, nil
	}
	if selectors := append(r.selectors(c.Desired, c.Live), triggered(c.Desired)...); len(selectors) > 0 {
		var err error
		if result.Predicted, err = carry(predicted, result.Live, selectors, nil); err != nil {
			return Result{}, fmt.Errorf("ignoreDifferences: %w", err)
		}
	}
	result.Modified = !reflect.DeepEqual(result.Live.Object, result.Predicted.Object) && !onlyAddedTags(result, c.Desired)
	return result, nil
}

// Respect returns what to apply so that live keeps the images that ImageStream triggers wrote, and with
// ignored, its ignored fields too. Only the matched leaves are carried over, so that other changes to the
// same list item still arrive.
func (r *Rules) Respect(desired, live *unstructured.Unstructured, ignored bool) (*unstructured.Unstructured, error) {
	selectors := triggered(desired)
	if ignored && live != nil {
		selectors = append(selectors, r.selectors(desired, live)...)
	}
	if live == nil || len(selectors) == 0 {
		return desired, nil
	}
	last := apply.LastApplied(live)
	// A field that an apply would not touch is left to those who wrote it.
	atRisk := func(p path) bool { return p.entersList() || p.in(desired.Object) || (last != nil && p.in(last.Object)) }
	return carry(desired, r.visible(live), selectors, atRisk)
}

// Fingerprint changes whenever the rules do, or the parts of the two objects that count, or the text of more.
func (r *Rules) Fingerprint(desired, live *unstructured.Unstructured, more ...string) (sum [sha256.Size]byte, err error) {
	owners := slices.DeleteFunc(apply.Owners(live), func(owner apply.Owner) bool { return owner.Subresource == "status" })
	for i, owner := range owners {
		owners[i].Fields = without(owner.Fields, "f:status")
	}
	// The server sorts them by time.
	slices.SortFunc(owners, func(a, b apply.Owner) int {
		return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Subresource, b.Subresource))
	})
	hash := sha256.New()
	err = json.NewEncoder(hash).Encode([]any{
		r.options, r.ignore, more, desired.Object, r.visible(live).Object, owners, apply.Annotation(live, corev1.LastAppliedConfigAnnotation),
	})
	hash.Sum(sum[:0])
	return sum, err
}

// visible returns the part of obj that counts, with a Secret's stringData folded into its data.
func (r *Rules) visible(obj *unstructured.Unstructured) *unstructured.Unstructured {
	out := maps.Clone(FoldSecret(obj).Object)
	_, crd := apply.Defines(obj)
	if mode := r.options.IgnoreResourceStatusField; crd || (mode != "crd" && mode != "none" && mode != "off") {
		delete(out, "status")
	}
	if r.options.IgnoreAggregatedRoles && obj.GetKind() == "ClusterRole" && out["aggregationRule"] != nil {
		delete(out, "rules")
	}
	metadata := without(out["metadata"], "creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid")
	assign(metadata, "labels", without(metadata["labels"], v1alpha1.LabelAppSlot, "flotilla.dev/slot"))
	assign(metadata, "annotations", without(metadata["annotations"], corev1.LastAppliedConfigAnnotation, "flotilla.dev/attempt"))
	assign(out, "metadata", metadata)
	return &unstructured.Unstructured{Object: out}
}

func without(value any, keys ...string) map[string]any {
	fields, _ := value.(map[string]any)
	fields = maps.Clone(fields)
	for _, key := range keys {
		delete(fields, key)
	}
	return fields
}

// assign sets a section, or removes it if it is empty.
func assign(parent map[string]any, name string, section map[string]any) {
	if len(section) == 0 {
		delete(parent, name)
	} else {
		parent[name] = section
	}
}

func object(value any) *unstructured.Unstructured {
	fields, _ := value.(map[string]any)
	return &unstructured.Unstructured{Object: fields}
}

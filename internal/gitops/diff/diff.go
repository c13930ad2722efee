// Package diff decides whether applying a manifest would change a live object.
//
// No function changes its arguments. Results share memory with them, and are read only.
package diff

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/apply"
)

// Result holds an object as it is and as it would be, both without bookkeeping. Secrets are not masked.
type Result struct {
	// Live is nil for an object that does not exist.
	Live, Predicted *unstructured.Unstructured
	Modified        bool
}

// ThreeWay predicts a client-side apply: fields of desired are set, fields that were last applied and are no
// longer wanted are removed, and fields that others added stay. live may be nil.
func (r *Rules) ThreeWay(desired, live *unstructured.Unstructured) (Result, error) {
	want, err := canonical(r.visible(desired))
	if err != nil {
		return Result{}, err
	}
	root := shapeOf(desired)
	if live == nil {
		return Result{Predicted: object(merge(nil, want, nil, root)), Modified: true}, nil
	}
	var last map[string]any
	if record := apply.LastApplied(live); record != nil {
		// A record that no longer decodes only hides removals.
		last, _ = canonical(r.visible(record))
	}
	return r.settle(object(merge(last, want, r.visible(live).Object, root)), desired, live)
}

// ServerSide judges answer, the server's reply to a dry run of applying desired to live. Unless mutations is
// set, fields that admission webhooks would add are not drift.
func (r *Rules) ServerSide(desired, live, answer *unstructured.Unstructured, mutations bool) (Result, error) {
	predicted := r.visible(answer)
	if !mutations {
		predicted = object(withoutAdditions(predicted.Object, r.visible(desired).Object, r.visible(live).Object, shapeOf(desired)))
	}
	return r.settle(predicted, desired, live)
}

// settle gives the ignored fields of predicted their live values, and compares.
func (r *Rules) settle(predicted, desired, live *unstructured.Unstructured) (Result, error) {
	result := Result{Live: r.visible(live), Predicted: predicted}
	if reflect.DeepEqual(result.Live.Object, predicted.Object) {
		return result, nil
	}
	if selectors := append(r.selectors(desired, live), triggered(desired)...); len(selectors) > 0 {
		var err error
		if result.Predicted, err = carry(predicted, result.Live, selectors, nil); err != nil {
			return Result{}, fmt.Errorf("ignoreDifferences: %w", err)
		}
	}
	result.Modified = !reflect.DeepEqual(result.Live.Object, result.Predicted.Object) && !onlyAddedTags(result, desired)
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

// Fingerprint changes whenever the parts of the two objects that count do.
func (r *Rules) Fingerprint(desired, live *unstructured.Unstructured) ([sha256.Size]byte, error) {
	data, err := json.Marshal([]any{desired.Object, r.visible(live).Object, apply.Annotation(live, corev1.LastAppliedConfigAnnotation)})
	return sha256.Sum256(data), err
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
	assign(metadata, "annotations", without(metadata["annotations"], corev1.LastAppliedConfigAnnotation))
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

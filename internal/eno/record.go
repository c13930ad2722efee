// Package eno reads synthesis records the same way for the controller and for the command line.
package eno

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

// IgnoreSideEffects is the annotation that keeps changes to inputs and Synthesizers from starting a synthesis.
const IgnoreSideEffects = enov1.Prefix + "ignore-side-effects"

// IgnoresSideEffects reports whether a Composition has opted out of changes to its inputs and its Synthesizer.
func IgnoresSideEffects(comp *enov1.Composition) bool {
	return comp.Annotations[IgnoreSideEffects] == "true"
}

// Unsupported says which field keeps a Composition from being synthesized, or returns "".
func Unsupported(comp *enov1.Composition) string {
	if comp.Spec.Synthesizer.LabelSelector != nil {
		return "spec.synthesizer.labelSelector is not supported; give only a name"
	}
	return ""
}

// CheckOutput says which of Eno's features, or which mistake, keeps an object of a synthesizer's output from being applied.
func CheckOutput(obj *unstructured.Unstructured) error {
	const overrides = enov1.Prefix + "overrides"
	if obj.GroupVersionKind().GroupKind() == enov1.GroupVersion.WithKind("Patch").GroupKind() {
		return errors.New("the kind Patch is not supported")
	}
	if _, found, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "annotations", overrides); found {
		return errors.New("the annotation " + overrides + " is not supported")
	}
	return CheckWriteSwitches(obj.GetAnnotations())
}

// CheckWriteSwitches refuses annotations that leave in doubt whether, or how, an object may be written.
func CheckWriteSwitches(annotations map[string]string) error {
	for _, name := range []string{"disable-reconciliation", "disable-updates", "replace"} {
		if value := annotations[enov1.Prefix+name]; value != "" && value != "true" && value != "false" {
			return fmt.Errorf(`the annotation %s%s must be "true" or "false", not %q`, enov1.Prefix, name, value)
		}
	}
	return nil
}

// Running reports whether an in-flight record, which may be nil, has not ended.
func Running(record *enov1.Synthesis) bool {
	return record != nil && record.Canceled == nil
}

// Failure returns the first error among the results of a record, which may be nil.
func Failure(record *enov1.Synthesis) (message string, failed bool) {
	if record == nil {
		return "", false
	}
	for _, result := range record.Results {
		if result.Severity == enov1.SeverityError {
			return result.Message, true
		}
	}
	return "", false
}

// Behind reports whether a record was made with anything but the present state of its Synthesizer.
// Generations start over when a Synthesizer is deleted and created again, hence the look at its age.
func Behind(record *enov1.Synthesis, synth *enov1.Synthesizer) bool {
	return record.ObservedSynthesizerGeneration != synth.Generation || record.Initialized.Before(&synth.CreationTimestamp)
}

// Revision names the present state of a Synthesizer, and is never used for another.
func Revision(synth *enov1.Synthesizer) string {
	return fmt.Sprintf("%s/%d", synth.UID, synth.Generation)
}

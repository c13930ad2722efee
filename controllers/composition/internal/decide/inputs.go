package decide

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/ptr"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
)

// Bound returns the object that a Composition gives for a ref: its own binding, or else the one that the
// ref implies. The name is empty if there is neither.
func Bound(comp *enov1.Composition, ref enov1.Ref) (key types.NamespacedName, implied bool) {
	for _, binding := range comp.Spec.Bindings {
		if binding.Key == ref.Key {
			return types.NamespacedName{Namespace: binding.Resource.Namespace, Name: binding.Resource.Name}, false
		}
	}
	return types.NamespacedName{Namespace: ref.Resource.Namespace, Name: ref.Resource.Name}, true
}

// RevisionOf returns the revision of the input bound to key.
func RevisionOf(key string, input metav1.Object) enov1.InputRevision {
	number := func(name string) *int64 {
		if n, err := strconv.ParseInt(input.GetAnnotations()[enov1.Prefix+name], 10, 64); err == nil && n != 0 {
			return &n
		}
		return nil
	}
	revision := enov1.InputRevision{
		Key:                   key,
		ResourceVersion:       input.GetResourceVersion(),
		Revision:              number("revision"),
		SynthesizerGeneration: number("synthesizer-generation"),
		CompositionGeneration: number("composition-generation"),
	}
	if ignore, err := strconv.ParseBool(input.GetAnnotations()[eno.IgnoreSideEffects]); err == nil {
		revision.IgnoreSideEffects = &ignore
	}
	return revision
}

// inputsUnfit returns a status that says why nothing can be synthesized from the inputs, or nil if it can.
func (o Observed) inputsUnfit() *enov1.SimplifiedStatus {
	var missing []string
	for _, ref := range o.Synthesizer.Spec.Refs {
		if ref.Optional || revisionFor(o.Inputs, ref.Key) != nil {
			continue
		}
		switch key, _ := Bound(o.Composition, ref); {
		case key.Name == "":
			missing = append(missing, fmt.Sprintf("input %q has no binding", ref.Key))
		case key.Namespace == "":
			missing = append(missing, fmt.Sprintf("input %q: no %s %s was found without a namespace", ref.Key, ref.Resource.Kind, key.Name))
		default:
			missing = append(missing, fmt.Sprintf("input %q: %s %s was not found", ref.Key, ref.Resource.Kind, key))
		}
	}
	if len(missing) > 0 {
		return &enov1.SimplifiedStatus{Status: enov1.StatusMissingInputs, Error: strings.Join(missing, "; ")}
	}
	if lag := o.outOfLockstep(); lag != "" {
		return &enov1.SimplifiedStatus{Status: enov1.StatusMismatchedInputs, Error: lag}
	}
	return nil
}

func (o Observed) outOfLockstep() string {
	var first *enov1.InputRevision
	for _, in := range o.Inputs {
		switch {
		case in.SynthesizerGeneration != nil && *in.SynthesizerGeneration < o.Synthesizer.Generation:
			return fmt.Sprintf("input %q is for generation %d of the Synthesizer, not %d", in.Key, *in.SynthesizerGeneration, o.Synthesizer.Generation)
		case in.CompositionGeneration != nil && *in.CompositionGeneration < o.Composition.Generation:
			return fmt.Sprintf("input %q is for generation %d of the Composition, not %d", in.Key, *in.CompositionGeneration, o.Composition.Generation)
		case in.Revision == nil:
		case first == nil:
			first = &in
		case *in.Revision != *first.Revision:
			return fmt.Sprintf("input %q is at revision %d, and %q at %d", first.Key, *first.Revision, in.Key, *in.Revision)
		}
	}
	return ""
}

func (o Observed) inputsChangedSince(record *enov1.Synthesis) Cause {
	cause := None
	for _, ref := range o.Synthesizer.Spec.Refs {
		was, is := revisionFor(record.InputRevisions, ref.Key), revisionFor(o.Inputs, ref.Key)
		ignored := eno.IgnoresSideEffects(o.Composition)
		if is != nil {
			ignored = ptr.Deref(is.IgnoreSideEffects, ignored)
		}
		if ignored || !changed(was, is, ref.Optional) {
			continue
		}
		// An edit of the Synthesizer can add a ref or point it elsewhere. That looks like a changed input to
		// all of its Compositions at once, and must not take them past the rollout.
		_, implied := Bound(o.Composition, ref)
		byEdit := eno.Behind(record, o.Synthesizer) && (implied || was == nil || is == nil)
		if !ref.Defer && !byEdit {
			return InputChanged
		}
		cause = DeferredInputChanged
	}
	return cause
}

// changed counts only a rise, since the cache may be older than the read that a record was made from.
func changed(was, is *enov1.InputRevision, optional bool) bool {
	switch {
	case is == nil:
		return was != nil && optional
	case was == nil:
		return true
	case was.Revision != nil && is.Revision != nil:
		return *is.Revision > *was.Revision
	}
	order, err := resourceversion.CompareResourceVersion(is.ResourceVersion, was.ResourceVersion)
	return order > 0 || err != nil && is.ResourceVersion != was.ResourceVersion
}

func revisionFor(revisions []enov1.InputRevision, key string) *enov1.InputRevision {
	if i := slices.IndexFunc(revisions, func(r enov1.InputRevision) bool { return r.Key == key }); i >= 0 {
		return &revisions[i]
	}
	return nil
}

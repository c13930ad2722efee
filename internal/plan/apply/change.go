// Package apply names objects whose kinds are known only at run time, and works out what applying a manifest does to one.
// It does no I/O: package applier makes the requests.
package apply

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// KubectlManager is the field manager of kubectl's client-side apply.
const KubectlManager = "kubectl-client-side-apply"

// ErrNoPatch means that a manifest could not be merged into its live object.
var ErrNoPatch = errors.New("cannot compute a patch")

// A Change is a manifest to be applied. Both the write and the prediction of its outcome are made from it.
type Change struct {
	// Live is nil for an object that does not exist, and Last for one without a record of the last apply.
	Desired, Live, Last *unstructured.Unstructured
	// Manager is the field manager of this apply and of the earlier ones.
	Manager    string
	ServerSide bool
	// From names the managers whose client-side fields a server-side apply takes over.
	From []string
	// Labels are set by a client-side apply, and stay out of its record.
	Labels map[string]string
}

// Merged returns Live as a client-side apply leaves it, before the server has added its defaults: the fields of
// Desired are set, those that have left the manifest are removed, and those of others stay. Live must not be nil.
func (c Change) Merged() (*unstructured.Unstructured, error) { return c.MergedInto(c.Live) }

// MergedInto is Merged for another state of the object.
func (c Change) MergedInto(base *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	base, err := c.WithoutDropped(base)
	if err != nil {
		return nil, err
	}
	last := c.record()
	merged, err := merge(last, c.manifest(), base)
	if err != nil && last != nil {
		// Anyone can edit the record. One that makes no sense only hides removals.
		merged, err = merge(nil, c.manifest(), base)
	}
	switch {
	case err == nil:
		return merged, nil
	case KeyOf(base).GroupKind() == corev1.SchemeGroupVersion.WithKind("Secret").GroupKind():
		return nil, ErrNoPatch
	}
	return nil, fmt.Errorf("%w: %w", ErrNoPatch, err)
}

// manifest always has labels and annotations, so that dropping the last of ours leaves those of others.
func (c Change) manifest() *unstructured.Unstructured {
	desired := Portable(c.Desired)
	section(section(desired.Object, "metadata"), "labels")
	delete(section(section(desired.Object, "metadata"), "annotations"), corev1.LastAppliedConfigAnnotation)
	return desired
}

// record returns the last manifest, as far as it is known and counts.
func (c Change) record() *unstructured.Unstructured {
	if c.Last == nil || c.ServerSide && (!c.TakesOver() || c.lastWrite() == metav1.ManagedFieldsOperationApply) {
		return nil
	}
	return Portable(c.Last)
}

// lastWrite says how Manager last wrote Live. It is "" if it never has, or if the times do not tell.
func (c Change) lastWrite() (operation metav1.ManagedFieldsOperationType) {
	var latest string
	for _, entry := range Owners(c.Live) {
		switch {
		case entry.Manager != c.Manager || entry.Subresource != "":
		case latest < entry.time:
			latest, operation = entry.time, entry.Operation
		case latest == entry.time && operation != entry.Operation:
			operation = ""
		}
	}
	return operation
}

func (c Change) applied(e Owner) bool {
	return e.Manager == c.Manager && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
}

// updated reports whether an entry holds client-side fields that this change treats as its own.
func (c Change) updated(e Owner) bool {
	return (e.Manager == c.Manager || slices.Contains(c.From, e.Manager)) && e.Operation == metav1.ManagedFieldsOperationUpdate && e.Subresource == ""
}

// TakesOver reports whether a server-side apply has client-side fields to take over.
func (c Change) TakesOver() bool {
	return len(c.From) > 0 && slices.ContainsFunc(Owners(c.Live), c.updated)
}

// WithoutDropped returns a copy of base without what managedFields show to have left the manifest. They are all
// there is to go by after a server-side apply, and for an object that is too large for a record.
func (c Change) WithoutDropped(base *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	updates := !c.ServerSide || c.TakesOver()
	recorded := func(e Owner) bool {
		return c.Last != nil && c.updated(e) && (e.Manager == c.Manager || e.Manager == KubectlManager)
	}
	unrecorded := func(e Owner) bool {
		if c.applied(e) {
			return c.ServerSide || c.Last == nil || c.lastWrite() != metav1.ManagedFieldsOperationUpdate
		}
		return updates && c.updated(e) && !recorded(e)
	}
	out := Portable(base)
	remove := func(last *unstructured.Unstructured, chosen func(Owner) bool) error {
		ours, err := FieldsOf(c.Live, chosen)
		if err != nil || ours.Empty() {
			return err
		}
		theirs, err := FieldsOf(c.Live, func(e Owner) bool { return !c.applied(e) && (!updates || !c.updated(e)) })
		if err == nil {
			desired := c.manifest()
			desired.Object["status"] = base.Object["status"]
			Annotate(desired, corev1.LastAppliedConfigAnnotation, "")
			ownership{ours, theirs, SchemaOf(base), !c.ServerSide}.removeDropped(last.Object, desired.Object, out.Object)
		}
		return err
	}
	err := remove(c.Live, unrecorded)
	// A client-side write also owns the defaults that it was given, so only what it recorded is taken for dropped.
	if last := c.record(); err == nil && c.ServerSide && last != nil {
		err = remove(last, recorded)
	}
	return out, err
}

// Drops reports whether a field that Manager applied on the server side has left the manifest.
func (c Change) Drops() bool {
	if !slices.ContainsFunc(Owners(c.Live), c.applied) {
		return false
	}
	rest, err := c.WithoutDropped(c.Live)
	return err != nil || !reflect.DeepEqual(rest, Portable(c.Live))
}

// merge takes its arguments over. last may be nil.
func merge(last, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if last == nil {
		last = &unstructured.Unstructured{Object: map[string]any{}}
	}
	keepFinalizers(last, desired, live)
	out := &unstructured.Unstructured{Object: maps.Clone(live.Object)}
	_, builtIn := GoType(desired)
	if !builtIn {
		out.Object = mergeCustom(last.Object, desired.Object, live.Object, false)
	}
	// The Go types cover the metadata of any kind. A built-in kind's status cannot be written with the rest.
	typed := func(obj *unstructured.Unstructured) map[string]any {
		fields := maps.Clone(obj.Object)
		maps.DeleteFunc(fields, func(name string, _ any) bool { return name == "status" || !builtIn && name != "metadata" })
		return fields
	}
	before := typed(live)
	after, err := mergeStrategic(typed(last), typed(desired), before, SchemaOf(desired))
	if err != nil {
		return nil, err
	}
	for name := range before {
		delete(out.Object, name)
	}
	maps.Copy(out.Object, after)
	for _, name := range []string{"labels", "annotations"} {
		if metadata := section(out.Object, "metadata"); isEmpty(metadata[name]) {
			delete(metadata, name)
		}
	}
	if builtIn {
		alignAccount(out, desired)
	}
	return out, nil
}

// keepFinalizers adds to desired the finalizers that controllers put on live, in their order.
func keepFinalizers(last, desired, live *unstructured.Unstructured) {
	wanted, dropped := desired.GetFinalizers(), last.GetFinalizers()
	kept := slices.DeleteFunc(live.GetFinalizers(), func(f string) bool {
		return slices.Contains(dropped, f) && !slices.Contains(wanted, f)
	})
	for _, f := range wanted {
		if !slices.Contains(kept, f) {
			kept = append(kept, f)
		}
	}
	desired.SetFinalizers(kept)
}

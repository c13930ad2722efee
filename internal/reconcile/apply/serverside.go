package apply

import (
	"context"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// writeServerSide is a server-side apply. That removes only what its own manager has applied, so a patch comes
// first where something else must go: a field of an earlier client-side apply, or one that is in the way.
//
// Handing the client-side fields over in managedFields would do the former too, but no dry run could show it.
func (a Applier) writeServerSide(ctx context.Context, c Change) (*unstructured.Unstructured, error) {
	if c.Live == nil {
		return a.Apply(ctx, c.Desired)
	}
	leftovers, err := c.leftovers()
	if err != nil {
		return nil, err
	}
	first := a
	if leftovers {
		first = a.DryRun()
	}
	applied, refusal := first.Apply(ctx, c.Desired)
	_, builtIn := GoType(c.Desired)
	switch {
	case refusal == nil && !leftovers:
		return a.disown(ctx, c, applied, c.takesOver())
	case refusal != nil && (!apierrors.IsInvalid(refusal) || !builtIn && !leftovers):
		return nil, refusal
	}
	base := c.Live
	if a.dryRun && refusal == nil {
		base = applied
	}
	prepare := c.mergedInto
	if !builtIn && refusal == nil {
		// A merge would replace the lists to which others have added items.
		prepare = c.withoutDropped
	}
	target, err := prepare(base)
	if err != nil {
		return nil, err
	}
	patched, err := a.patchTo(ctx, c.Live, target)
	switch {
	case refusal != nil && (patched == c.Live || apierrors.IsInvalid(err)):
		return nil, refusal
	case err != nil || a.dryRun:
		return patched, err
	}
	if applied, err = a.Apply(ctx, c.Desired); err != nil {
		return nil, err
	}
	return a.disown(ctx, c, applied, true)
}

// leftovers reports whether a server-side apply alone would fail to remove what has left the manifest.
func (c Change) leftovers() (bool, error) {
	rest, err := c.withoutDropped(c.Live)
	if err != nil {
		return false, err
	}
	_, builtIn := GoType(c.Desired)
	if builtIn && alignAccount(rest, c.Desired) {
		return true, nil
	}
	live := portable(c.Live)
	return !reflect.DeepEqual(rest, live) && (c.takesOver() || empties(rest.Object, live.Object, SchemaOf(live))), nil
}

// empties reports whether after has an empty object where before has fields. The server would leave a null there.
func empties(after, before any, s Schema) bool {
	switch after := after.(type) {
	case map[string]any:
		fields, _ := before.(map[string]any)
		for name, value := range after {
			if empties(value, fields[name], s.Field(name)) {
				return true
			}
		}
		return len(after) == 0 && len(fields) > 0 && !s.is(reflect.Map)
	case []any:
		for i, item := range s.Counterparts(after, before) {
			if empties(after[i], item, s) {
				return true
			}
		}
	}
	return false
}

// disown ends the client-side ownership of applied, so that a later server-side apply can remove any of its fields.
func (a Applier) disown(ctx context.Context, c Change, applied *unstructured.Unstructured, due bool) (*unstructured.Unstructured, error) {
	if !due || a.dryRun || !slices.ContainsFunc(Owners(applied), c.updated) {
		return applied, nil
	}
	var rest []any
	for _, owner := range slices.DeleteFunc(Owners(applied), c.updated) {
		rest = append(rest, owner.entry)
	}
	fields := map[string]any{"managedFields": rest}
	if len(c.From) > 0 {
		fields["annotations"] = map[string]any{corev1.LastAppliedConfigAnnotation: nil}
	}
	return a.PatchMetadata(ctx, applied, fields)
}

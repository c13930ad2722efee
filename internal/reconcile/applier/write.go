package applier

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Write makes a change, and returns the resulting object. That is c.Live itself if there was nothing to send.
// A client-side change is a conflict if c.Live is out of date.
func (a Client) Write(ctx context.Context, c apply.Change) (*unstructured.Unstructured, error) {
	if c.ServerSide {
		return a.writeServerSide(ctx, c)
	}
	target, err := c.Target()
	if err != nil {
		return nil, err
	}
	if c.Live == nil {
		return a.Create(ctx, target)
	}
	return a.patchTo(ctx, c.Live, target)
}

// WriteDryRun returns what Write would, and stores nothing.
func (a Client) WriteDryRun(ctx context.Context, c apply.Change) (*unstructured.Unstructured, error) {
	return a.DryRun().Write(ctx, c)
}

// writeServerSide is a server-side apply. That removes only what its own manager has applied, so a patch comes
// first where something else must go: a field of an earlier client-side apply, or one that is in the way.
//
// Handing the client-side fields over in managedFields would do the former too, but no dry run could show it.
func (a Client) writeServerSide(ctx context.Context, c apply.Change) (*unstructured.Unstructured, error) {
	if c.Live == nil {
		return a.Apply(ctx, c.Desired)
	}
	leftovers, err := c.Leftovers()
	if err != nil {
		return nil, err
	}
	first := a
	if leftovers {
		first = a.DryRun()
	}
	applied, refusal := first.Apply(ctx, c.Desired)
	_, builtIn := apply.GoType(c.Desired)
	switch {
	case refusal == nil && !leftovers:
		return a.disown(ctx, c, applied, c.TakesOver())
	case refusal != nil && (!apierrors.IsInvalid(refusal) || !builtIn && !leftovers):
		return nil, refusal
	}
	base := c.Live
	if a.dryRun && refusal == nil {
		base = applied
	}
	prepare := c.MergedInto
	if !builtIn && refusal == nil {
		// A merge would replace the lists to which others have added items.
		prepare = c.WithoutDropped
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

func (a Client) disown(ctx context.Context, c apply.Change, applied *unstructured.Unstructured, due bool) (*unstructured.Unstructured, error) {
	if due && !a.dryRun {
		if fields := c.Disowned(applied); fields != nil {
			return a.PatchMetadata(ctx, applied, fields)
		}
	}
	return applied, nil
}

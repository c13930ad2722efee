package diff

import (
	"reflect"
	"slices"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A Prediction is the outcome of a change, as far as it can be told without the server.
type Prediction struct {
	Result
	// Sure says that the server need not be asked.
	Sure bool
	// MayBeDefaults says that nothing is known to have left the manifest, and that the change only removes
	// fields or adds nulls. The server may undo all of that.
	MayBeDefaults bool
}

// Predict makes the merge that a sync would send, and compares that with the live object.
func (r *Rules) Predict(c apply.Change) (p Prediction, err error) {
	if c.Live == nil {
		p.Predicted, err = canonical(r.visible(c.Desired), nil)
		p.Modified, p.Sure = true, true
		return p, err
	}
	if err := Check(r.visible(c.Desired)); err != nil {
		return p, err
	}
	merged, err := c.Merged()
	if err != nil {
		return p, MalformedError{err}
	}
	if merged, err = canonical(r.visible(merged), r.visible(c.Live).Object); err != nil {
		return p, err
	}
	if p.Result, err = r.compare(c, c.Live, merged); err != nil || !p.Modified {
		// The server merges by rules of its own.
		p.Sure = !c.ServerSide
		return p, err
	}
	var edit Result
	if c.Last != nil {
		if edit, err = r.compare(c, c.Last, r.visible(c.Desired)); err != nil {
			return p, err
		}
	}
	extent := extentOf(p.Predicted.Object, p.Live.Object)
	p.MayBeDefaults = extent <= addsNulls && !edit.Modified && !c.Drops()
	switch {
	case c.ServerSide || c.Last == nil:
	case p.MayBeDefaults && extent == removesFields && untouched(c, p.Result):
		return Prediction{Result: r.Unchanged(c.Live), Sure: true}, nil
	case extent == changesValues && edit.Modified:
		// A webhook may change such a value back. That shows after the sync, when the manifest is no longer new.
		p.Sure = true
	}
	return p, nil
}

// untouched reports whether only our client-side applies have written the sections in which the states differ.
// Those then hold what the server made of the last manifest, and would make of the same one again.
func untouched(c apply.Change, states Result) bool {
	owners := apply.Owners(c.Live)
	ours := func(owner apply.Owner) bool { return owner.Manager == c.Manager && owner.Operation == "Update" }
	for name, value := range states.Live.Object {
		// Scaling sets one number, on which no default depends.
		foreign := func(owner apply.Owner) bool {
			return !ours(owner) && owner.Subresource != "scale" && owner.Fields["f:"+name] != nil
		}
		if !reflect.DeepEqual(value, states.Predicted.Object[name]) && slices.ContainsFunc(owners, foreign) {
			return false
		}
	}
	return slices.ContainsFunc(owners, ours)
}

// An extent says how far two states differ. The greater it is, the less the server can do to undo it.
type extent int

const (
	changesNothing extent = iota
	removesFields
	addsNulls
	changesShape
	changesValues
)

func extentOf(predicted, live any) (most extent) {
	switch predicted := predicted.(type) {
	case map[string]any:
		fields, ok := live.(map[string]any)
		if !ok {
			return changesShape
		}
		if len(fields) > len(predicted) {
			most = removesFields
		}
		for name, value := range predicted {
			if _, exists := fields[name]; !exists {
				most = max(most, addsNulls)
			}
			most = max(most, extentOf(value, fields[name]))
		}
		return most
	case []any:
		items, ok := live.([]any)
		if !ok || len(items) != len(predicted) {
			return changesShape
		}
		for i := range items {
			most = max(most, extentOf(predicted[i], items[i]))
		}
		return most
	}
	switch {
	case predicted == nil && live == nil, sameScalar(predicted, live):
		return changesNothing
	case isScalar(live) && !isZero(predicted):
		return changesValues
	}
	return changesShape
}

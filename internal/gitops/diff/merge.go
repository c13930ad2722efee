package diff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// merge returns live as an apply of want would leave it, given that last was applied before.
//
// It differs from a real patch in one way: a list that a patch replaces whole is merged item by item while
// its length stays, because the server would fill the same defaults into it again.
func merge(last, want, live any, s shape) any {
	switch want := want.(type) {
	case map[string]any:
		return mergeFields(last, want, live, s)
	case []any:
		return mergeItems(last, want, live, s)
	}
	if sameScalar(want, live) || (s.quantities && sameQuantity(want, live)) {
		return live
	}
	return want
}

func mergeFields(last any, want map[string]any, live any, s shape) map[string]any {
	lastFields, _ := last.(map[string]any)
	liveFields, _ := live.(map[string]any)
	out := make(map[string]any, len(liveFields))
	maps.Copy(out, liveFields)
	for name, value := range lastFields {
		if value != nil && want[name] == nil {
			delete(out, name)
		}
	}
	for name, value := range want {
		switch value.(type) {
		case nil:
		case off:
			if out[name] != false {
				delete(out, name)
			}
		default:
			out[name] = merge(lastFields[name], value, liveFields[name], s.field(name, value))
		}
	}
	return out
}

func mergeItems(last any, want []any, live any, s shape) []any {
	lastItems, liveItems := s.counterparts(want, last), s.counterparts(want, live)
	ours := make([]any, len(want))
	for i, item := range want {
		ours[i] = merge(lastItems[i], item, liveItems[i], s.item())
	}
	if !s.merged {
		return ours
	}
	all, _ := live.([]any)
	wanted, applied := s.counterparts(all, want), s.counterparts(all, last)
	out, next := []any{}, 0
	for i, item := range all {
		switch {
		case wanted[i] != nil && s.key != "":
			// Our items take each other's places in the manifest's order, which matters for env and init containers.
			for placed := false; !placed && next < len(ours); next++ {
				out, placed = append(out, ours[next]), liveItems[next] != nil
			}
		case wanted[i] != nil || applied[i] == nil:
			out = append(out, item)
		}
	}
	for ; next < len(ours); next++ {
		if liveItems[next] == nil {
			out = append(out, ours[next])
		}
	}
	return out
}

// withoutAdditions takes back what predicted adds where want is silent. Changes stay: a value that goes back
// to its default looks the same as one that a webhook rewrote.
func withoutAdditions(predicted, want, live any, s shape) any {
	switch predicted := predicted.(type) {
	case map[string]any:
		wantFields, _ := want.(map[string]any)
		liveFields, _ := live.(map[string]any)
		out := make(map[string]any, len(predicted))
		for name, value := range predicted {
			if _, exists := liveFields[name]; exists || wantFields[name] != nil {
				out[name] = withoutAdditions(value, wantFields[name], liveFields[name], s.field(name, value))
			}
		}
		return out
	case []any:
		wantItems, liveItems := s.counterparts(predicted, want), s.counterparts(predicted, live)
		out := slices.Clone(predicted)[:0]
		for i, item := range predicted {
			switch {
			case liveItems[i] != nil:
				out = append(out, withoutAdditions(item, wantItems[i], liveItems[i], s.item()))
			case wantItems[i] != nil || !s.merged:
				out = append(out, item)
			}
		}
		return out
	}
	return predicted
}

func sameScalar(a, b any) bool {
	if whole, ok := a.(int64); ok && b == float64(whole) {
		return true
	}
	if whole, ok := b.(int64); ok && a == float64(whole) {
		return true
	}
	return isScalar(a) && a == b
}

func sameQuantity(a, b any) bool {
	x, errX := quantity.Parse(fmt.Sprint(a))
	y, errY := quantity.Parse(fmt.Sprint(b))
	return errX == nil && errY == nil && x.Cmp(y) == 0
}

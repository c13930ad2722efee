package apply

import (
	"fmt"
	"maps"

	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// mergeCustom is kubectl's three-way merge for a kind without a Go type: maps are merged, and lists replaced.
// A merge patch could not carry a null, which a creation stores and which means something in Helm's values.
func mergeCustom(last, desired, live map[string]any, quantities bool) map[string]any {
	out := make(map[string]any, len(live))
	maps.Copy(out, live)
	for name, value := range last {
		if _, wanted := desired[name]; !wanted && (value != nil || live[name] == nil) {
			delete(out, name)
		}
	}
	for name, value := range desired {
		wanted, isMap := value.(map[string]any)
		switch have, wasMap := live[name].(map[string]any); {
		case isMap && wasMap:
			lastFields, _ := last[name].(map[string]any)
			out[name] = mergeCustom(lastFields, wanted, have, holdsQuantities(name))
		case value == nil && live[name] != nil && last[name] == nil:
			// The value is someone else's, such as an autoscaler's.
		default:
			out[name] = keepSpelling(value, live[name], quantities)
		}
	}
	return out
}

func holdsQuantities(name string) bool { return name == "limits" || name == "requests" }

// keepSpelling returns desired, with each amount of a resource spelt as in live. An operator that writes its
// object back turns 0.5 into "500m".
func keepSpelling(desired, live any, quantities bool) any {
	switch desired := desired.(type) {
	case map[string]any:
		have, _ := live.(map[string]any)
		out := make(map[string]any, len(desired))
		for name, value := range desired {
			_, isMap := value.(map[string]any)
			out[name] = keepSpelling(value, have[name], isMap && holdsQuantities(name) || !isMap && quantities)
		}
		return out
	case []any:
		out := make([]any, len(desired))
		for i, have := range (Schema{}).Counterparts(desired, live) {
			out[i] = keepSpelling(desired[i], have, false)
		}
		return out
	}
	if quantities && sameQuantity(desired, live) {
		return live
	}
	return desired
}

func sameQuantity(a, b any) bool {
	x, errX := quantity.Parse(fmt.Sprint(a))
	y, errY := quantity.Parse(fmt.Sprint(b))
	return errX == nil && errY == nil && x.Cmp(y) == 0
}

package decide

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// driftOf is a digest of how an object differs, or "" if that is in doubt. Edits of other fields leave it as it is.
func driftOf(item compare.Item, since time.Time) string {
	switch {
	case item.Doubt != nil || item.Rejection != nil:
		return ""
	case item.Diff.Live == nil || item.Diff.Predicted == nil:
		return digest(item.Live == nil, item.Surplus())
	}
	fields := map[string]any{}
	differing(fields, "", item.Diff.Live.Object, item.Diff.Predicted.Object)
	if item.GroupKind().String() == "Secret" {
		// A digest of its values would let them be guessed.
		return digest(slices.Sorted(maps.Keys(fields)), apply.WrittenAfter(item.Live, since))
	}
	return digest(fields)
}

// differing notes, by their paths, the live values that a sync would change.
func differing(found map[string]any, path string, live, predicted any) {
	switch live := live.(type) {
	case map[string]any:
		if fields, ok := predicted.(map[string]any); ok {
			names := maps.Clone(live)
			maps.Copy(names, fields)
			for name := range names {
				differing(found, path+"/"+name, live[name], fields[name])
			}
			return
		}
	case []any:
		if items, ok := predicted.([]any); ok && len(items) == len(live) {
			for i := range live {
				differing(found, fmt.Sprint(path, "/", i), live[i], items[i])
			}
			return
		}
	}
	if !reflect.DeepEqual(live, predicted) {
		found[path] = live
	}
}

func digest(values ...any) string {
	text, _ := json.Marshal(values) // They have all come from JSON.
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:5])
}

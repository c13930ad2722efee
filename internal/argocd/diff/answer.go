package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Judge compares the live object with answer, the server's reply to a dry run of c. Unless mutations is set, what
// admission webhooks would add is not drift.
func (r *Rules) Judge(c apply.Change, answer *unstructured.Unstructured, mutations bool) (Result, error) {
	predicted := r.visible(answer)
	if !mutations {
		predicted = object(withoutAdditions(predicted.Object, r.visible(c.Desired).Object, r.visible(c.Live).Object, apply.SchemaOf(c.Desired)))
	}
	return r.compare(c, c.Live, predicted)
}

// Confirm is Judge for just the places that p has as changed. Whatever else the server changes is a webhook's work.
func (r *Rules) Confirm(c apply.Change, p Prediction, answer *unstructured.Unstructured) (Result, error) {
	return r.Judge(c, object(confined(answer.Object, p.Predicted.Object, p.Live.Object)), false)
}

// confined returns answer where predicted differs from live, and live elsewhere.
func confined(answer, predicted, live any) any {
	if reflect.DeepEqual(predicted, live) {
		return live
	}
	switch answer := answer.(type) {
	case map[string]any:
		predictedFields, _ := predicted.(map[string]any)
		liveFields, _ := live.(map[string]any)
		out := map[string]any{}
		maps.Copy(out, liveFields)
		maps.DeleteFunc(out, func(name string, value any) bool {
			kept, ok := predictedFields[name]
			return !ok || !reflect.DeepEqual(kept, value)
		})
		for name, value := range answer {
			_, isLive := liveFields[name]
			if _, isPredicted := predictedFields[name]; isLive || isPredicted {
				out[name] = confined(value, predictedFields[name], liveFields[name])
			}
		}
		return out
	case []any:
		predictedItems, _ := predicted.([]any)
		liveItems, _ := live.([]any)
		if len(predictedItems) == len(answer) && len(liveItems) == len(answer) {
			out := make([]any, len(answer))
			for i := range answer {
				out[i] = confined(answer[i], predictedItems[i], liveItems[i])
			}
			return out
		}
	}
	return answer
}

// withoutAdditions takes back what predicted adds where want is silent. Changes stay: a value that goes back
// to its default looks the same as one that a webhook rewrote.
func withoutAdditions(predicted, want, live any, s apply.Schema) any {
	switch predicted := predicted.(type) {
	case map[string]any:
		wantFields, _ := want.(map[string]any)
		liveFields, _ := live.(map[string]any)
		out := make(map[string]any, len(predicted))
		for name, value := range predicted {
			_, exists := liveFields[name]
			if _, stated := wantFields[name]; exists || stated {
				out[name] = withoutAdditions(value, wantFields[name], liveFields[name], s.Field(name))
			}
		}
		return out
	case []any:
		wantItems, liveItems := s.Counterparts(predicted, want), s.Counterparts(predicted, live)
		out := slices.Clone(predicted)[:0]
		for i, item := range predicted {
			switch {
			case liveItems[i] != nil:
				out = append(out, withoutAdditions(item, wantItems[i], liveItems[i], s))
			case wantItems[i] != nil || s.MergeKey() == "":
				out = append(out, item)
			}
		}
		return out
	}
	return predicted
}

// Unstored names the fields to which desired gives a value and which stored, the server's reply to applying it,
// lacks. The server drops a field that the kind does not have, or whose feature is off.
func Unstored(desired, stored *unstructured.Unstructured) string {
	const most = 5
	want := (&Rules{}).visible(desired)
	paths := unstored("", want.Object, stored.Object, apply.SchemaOf(desired))
	if slices.Sort(paths); len(paths) > most {
		paths = append(paths[:most], fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(paths, ", ")
}

func unstored(path string, want, stored any, s apply.Schema) (paths []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := stored.(map[string]any)
		for name, value := range want {
			below := unstored(path+"."+name, value, fields[name], s.Field(name))
			if fields[name] == nil && len(below) > 0 {
				below = []string{strings.TrimPrefix(path+"."+name, ".")}
			}
			paths = append(paths, below...)
		}
	case []any:
		for i, item := range s.Counterparts(want, stored) {
			if item != nil || stored == nil {
				paths = append(paths, unstored(fmt.Sprintf("%s[%d]", path, i), want[i], item, s)...)
			}
		}
	default:
		if stored == nil && !isZero(want) {
			paths = []string{path}
		}
	}
	return paths
}

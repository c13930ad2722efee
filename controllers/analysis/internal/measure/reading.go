package measure

import (
	"encoding/json"
	"strconv"
	"strings"
)

// A reading is a provider's answer.
type reading struct {
	// Conditions see each of the results, of which there is at least one. People see the value.
	results  []any
	value    string
	metadata map[string]string
	// partial says why the answer lacks some of its data, if it does. It can then fail, but not pass.
	partial error
}

// listed shows results as a list, as far as a status has room for them.
func listed[T any](results []T, show func(T) string) string {
	var texts []string
	for size := 0; len(texts) < len(results) && size <= maxText; {
		texts = append(texts, show(results[len(texts)]))
		size += len(texts[len(texts)-1]) + 1
	}
	if len(texts) < len(results) {
		texts = append(texts, "...")
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// each is a reading whose results are judged one by one, as conditions are written for one.
func each[T any](results []T, show func(T) string) reading {
	got := reading{results: make([]any, len(results)), value: show(results[0])}
	for i, result := range results {
		got.results[i] = result
	}
	if len(results) > 1 {
		got.value = listed(results, show)
	}
	return got
}

func numbers(results ...float64) reading { return each(results, decimal) }

// list is a reading whose one result is a list.
func list(items []float64) reading {
	return reading{results: []any{items}, value: listed(items, decimal)}
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func inJSON(results ...any) reading {
	return each(results, func(result any) string {
		text, _ := json.Marshal(result) // it was decoded from JSON
		return string(text)
	})
}

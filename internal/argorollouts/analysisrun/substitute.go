package analysisrun

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// maxInserted bounds the text that arguments may add to a run. No API object holds more.
const maxInserted = 1 << 20

// ArgumentRoom returns how many bytes arguments may add to each metric of a run.
func ArgumentRoom(spec *v1alpha1.AnalysisRunSpec) int { return maxInserted / max(len(spec.Metrics), 1) }

var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// Values maps the names in {{name}} to their text.
type Values map[string]string

// ArgValues returns a run's arguments as args.NAME. secret supplies those that come from a Secret.
func ArgValues(args []v1alpha1.Argument, secret func(v1alpha1.SecretKeyRef) (string, error)) (Values, error) {
	values := Values{}
	for _, arg := range args {
		switch {
		case arg.ValueFrom != nil && arg.ValueFrom.SecretKeyRef != nil:
			value, err := secret(*arg.ValueFrom.SecretKeyRef)
			if err != nil {
				return nil, err
			}
			values["args."+arg.Name] = value
		case arg.Value != nil:
			values["args."+arg.Name] = *arg.Value
		case arg.ValueFrom != nil && arg.ValueFrom.FieldRef != nil:
			return nil, invalid("args.%s: valueFrom.fieldRef works only in a Rollout's arguments", arg.Name)
		default:
			return nil, invalid("argument %q was not supplied", arg.Name)
		}
	}
	return values, nil
}

// Expand replaces each {{name}} in text. What it inserts is never expanded again.
func (v Values) Expand(text string) (string, error) {
	e := expansion{values: v, room: maxInserted}
	text = e.text(text)
	return text, e.err
}

// ExpandMetric expands every string of a metric, by at most room bytes in all. A value stays within its string,
// whatever characters it holds.
func (v Values) ExpandMetric(metric v1alpha1.Metric, room int) (v1alpha1.Metric, error) {
	text, err := json.Marshal(metric)
	if err != nil || !bytes.Contains(text, []byte("{{")) {
		return metric, err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return metric, err
	}
	e := expansion{values: v, room: room}
	if text, err = json.Marshal(e.tree(tree)); err != nil {
		return metric, err
	}
	if e.err != nil {
		return metric, e.err
	}
	var expanded v1alpha1.Metric
	err = json.Unmarshal(text, &expanded)
	return expanded, err
}

type expansion struct {
	values         Values
	inserted, room int
	err            error
}

func (e *expansion) text(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(tag string) string {
		value, ok := e.values[strings.TrimSpace(tag[2:len(tag)-2])]
		e.inserted += len(value)
		switch {
		case e.err != nil:
		case !ok:
			e.err = invalid("failed to resolve %s", tag)
		case e.inserted > e.room:
			e.err = invalid("arguments add more than %d bytes", e.room)
		default:
			return value
		}
		return ""
	})
}

func (e *expansion) tree(node any) any {
	switch node := node.(type) {
	case string:
		return e.text(node)
	case []any:
		for i := range node {
			node[i] = e.tree(node[i])
		}
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, value := range node {
			out[e.text(key)] = e.tree(value)
		}
		return out
	}
	return node
}

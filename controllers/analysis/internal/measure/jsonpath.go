package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/third_party/forked/golang/template"
	"k8s.io/client-go/util/jsonpath"
)

const (
	maxPath    = 4 << 10
	maxMatches = 500_000
)

// A path is the steps of one expression in braces. The library only parses it: its own search cannot be stopped, and
// drops all further matches at the first empty list.
type path []jsonpath.Node

// parsePaths returns the expressions of a jsonPath. One inside a range begins with the range's steps.
func parsePaths(text string) (paths []path, _ error) {
	if len(text) > maxPath {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxPath)
	}
	parsed, err := jsonpath.Parse("jsonPath", text)
	if err != nil {
		return nil, err
	}
	var ranges []path
	for _, node := range parsed.Root.Nodes {
		list, ok := node.(*jsonpath.ListNode)
		if !ok {
			continue
		}
		word := ""
		if len(list.Nodes) > 0 {
			if _, isText := list.Nodes[0].(*jsonpath.TextNode); isText {
				continue
			}
			if identifier, ok := list.Nodes[0].(*jsonpath.IdentifierNode); ok {
				word = identifier.Name
			}
		}
		switch {
		case word == "range":
			ranges = append(ranges, list.Nodes[1:])
		case word == "end" && len(ranges) > 0:
			ranges = ranges[:len(ranges)-1]
		default:
			paths = append(paths, append(slices.Concat(ranges...), list.Nodes...))
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("it needs a path in braces, such as {$.data}")
	}
	return paths, nil
}

// findAll returns every match. Each of the paths must have one.
func findAll(ctx context.Context, paths []path, document any) ([]any, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxEvaluation, errTooSlow)
	defer cancel()
	s := &search{ctx: ctx}
	for _, steps := range paths {
		before := len(s.matches)
		if err := s.follow(steps, document); err != nil {
			return nil, err
		}
		if len(s.matches) == before {
			return nil, errors.New(cmp.Or(s.missing, "it matches nothing in the answer"))
		}
	}
	return s.matches, nil
}

type search struct {
	ctx     context.Context
	matches []any
	// missing names the last field that an object lacked.
	missing string
}

func (s *search) follow(steps path, value any) error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if len(steps) == 0 {
		if s.matches = append(s.matches, value); len(s.matches) > maxMatches {
			return fmt.Errorf("it has more than %d matches", maxMatches)
		}
		return nil
	}
	switch rest := steps[1:]; step := steps[0].(type) {
	case *jsonpath.ListNode:
		return s.follow(slices.Concat(step.Nodes, rest), value)
	case *jsonpath.UnionNode:
		for _, alternative := range step.Nodes {
			if err := s.follow(slices.Concat(alternative.Nodes, rest), value); err != nil {
				return err
			}
		}
		return nil
	case *jsonpath.FieldNode:
		object, _ := value.(map[string]any)
		if field, ok := object[step.Value]; ok {
			return s.follow(rest, field)
		}
		s.missing = step.Value + " is not found"
		return nil
	case *jsonpath.WildcardNode:
		return s.followEach(rest, members(value))
	case *jsonpath.RecursiveNode:
		inner := members(value)
		if len(inner) == 0 {
			return nil
		}
		if err := s.follow(rest, value); err != nil {
			return err
		}
		return s.followEach(steps, inner)
	case *jsonpath.ArrayNode:
		items, err := slice(value, step.Params)
		return cmp.Or(err, s.followEach(rest, items))
	case *jsonpath.FilterNode:
		items, err := s.filter(value, step)
		return cmp.Or(err, s.followEach(rest, items))
	case *jsonpath.TextNode:
		return s.follow(rest, step.Text)
	case *jsonpath.BoolNode:
		return s.follow(rest, step.Value)
	case *jsonpath.FloatNode:
		return s.follow(rest, step.Value)
	case *jsonpath.IntNode:
		return s.follow(rest, float64(step.Value))
	}
	return fmt.Errorf("unexpected %s", steps[0])
}

func (s *search) followEach(steps path, values []any) error {
	for _, value := range values {
		if err := s.follow(steps, value); err != nil {
			return err
		}
	}
	return nil
}

// members returns a list's items, or an object's values in the order of their keys.
func members(value any) []any {
	values, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			values = append(values, object[key])
		}
	}
	return values
}

func asList(value any) ([]any, error) {
	list, ok := value.([]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("%T is not a list", value)
	}
	return list, nil
}

func slice(value any, params [3]jsonpath.ParamsEntry) (items []any, _ error) {
	list, err := asList(value)
	if err != nil || value == nil {
		return nil, err
	}
	start, end, step := params[0].Value, params[1].Value, params[2].Value
	if start < 0 {
		start += len(list)
	}
	if !params[1].Known || end < 0 || end == 0 && params[1].Derived {
		end += len(list)
	}
	switch {
	case start == end:
		return nil, nil
	case start < 0 || start > end || end > len(list):
		return nil, fmt.Errorf("[%d:%d] is out of bounds in a list of %d", start, end, len(list))
	case !params[2].Known:
		return list[start:end], nil
	case step <= 0:
		return nil, errors.New("a step must be positive")
	}
	for chunk := range slices.Chunk(list[start:end], step) {
		items = append(items, chunk[0])
	}
	return items, nil
}

func (s *search) filter(value any, test *jsonpath.FilterNode) (kept []any, _ error) {
	list, err := asList(value)
	if err != nil {
		return nil, err
	}
	for _, item := range list {
		left, right := search{ctx: s.ctx}, search{ctx: s.ctx}
		if err := cmp.Or(left.follow(test.Left.Nodes, item), right.follow(test.Right.Nodes, item)); err != nil {
			return nil, err
		}
		keep := len(left.matches) > 0
		if test.Operator != "exists" {
			if keep, err = compare(left, test.Operator, right); err != nil {
				return nil, err
			}
		}
		if keep {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

func compare(left search, operator string, right search) (bool, error) {
	for _, side := range []search{left, right} {
		switch {
		case len(side.matches) > 1:
			return false, errors.New("a filter can compare only one value at a time")
		case len(side.matches) == 0 && side.missing != "":
			return false, errors.New(side.missing)
		case len(side.matches) == 0:
			return false, nil
		}
	}
	switch a, b := left.matches[0], right.matches[0]; operator {
	case "==":
		return template.Equal(a, b)
	case "!=":
		return template.NotEqual(a, b)
	case "<":
		return template.Less(a, b)
	case "<=":
		return template.LessEqual(a, b)
	case ">":
		return template.Greater(a, b)
	case ">=":
		return template.GreaterEqual(a, b)
	}
	return false, fmt.Errorf("a filter has no operator %s", operator)
}

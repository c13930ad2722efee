package diff

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/itchyny/gojq"
)

const (
	// jqTimeout holds where there is no pool, whose own limits hold otherwise.
	jqTimeout   = time.Second
	maxJQLength = 16 << 10
)

// A QueryError is the failure of a jq path on one object.
type QueryError struct{ error }

// CompileJQ returns a program that finds the places which one of jqPathExpressions selects.
func CompileJQ(expression string) (func(obj map[string]any) (any, error), error) {
	code, err := compileJQ(expression)
	return func(obj map[string]any) (any, error) { return runJQ(context.Background(), code, obj) }, err
}

// A Pool runs the program of [CompileJQ] in another process, and decodes its result into output.
type Pool interface {
	RunJQ(expression string, obj map[string]any, output any) error
}

// Confine has jq paths run by a pool, and not in this process. It must come before the rules are used.
func (r *Rules) Confine(pool Pool) { r.pool = pool }

func (r *Rules) byQuery(expression string) (selector, error) {
	code, err := compileJQ(expression)
	return func(obj map[string]any) (places [][]any, err error) {
		if r.pool != nil {
			places, err = confinedJQ(r.pool, expression, obj)
		} else {
			ctx, cancel := context.WithTimeoutCause(context.Background(), jqTimeout, fmt.Errorf("it ran for over %s", jqTimeout))
			defer cancel()
			places, err = runJQ(ctx, code, obj)
		}
		if err != nil {
			return nil, QueryError{fmt.Errorf("jq expression %q: %w", expression, err)}
		}
		return places, nil
	}, err
}

func confinedJQ(pool Pool, expression string, obj map[string]any) (places [][]any, _ error) {
	err := pool.RunJQ(expression, obj, &places)
	for _, place := range places {
		for i, part := range place {
			if index, ok := part.(float64); ok {
				place[i] = int(index)
			} else {
				place[i] = jqValue(part)
			}
		}
	}
	return places, err
}

func compileJQ(expression string) (*gojq.Code, error) {
	if len(expression) > maxJQLength {
		return nil, fmt.Errorf("it is longer than %d KiB", maxJQLength>>10)
	}
	if _, err := gojq.Parse(expression); err != nil {
		return nil, err
	}
	query, err := gojq.Parse("path(" + expression + "\n)")
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

func runJQ(ctx context.Context, code *gojq.Code, obj map[string]any) (places [][]any, _ error) {
	for results := code.RunWithContext(ctx, jqValue(obj)); ; {
		result, _ := results.Next()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		// An error, such as from iterating over a list that this object lacks, only ends the matches.
		place, ok := result.([]any)
		if !ok {
			return places, nil
		}
		if slices.ContainsFunc(place, func(part any) bool { _, slice := part.(map[string]any); return slice }) {
			return nil, errors.New("slices are not supported")
		}
		places = append(places, place)
	}
}

// jqValue copies value with the integer type that jq works in.
func jqValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for name, field := range value {
			out[name] = jqValue(field)
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = jqValue(item)
		}
		return out
	case int64:
		return int(value)
	}
	return value
}

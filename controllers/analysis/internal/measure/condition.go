package measure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const maxEvaluation = 5 * time.Second

// judge applies a metric's conditions to a result.
func (r *Request) judge(ctx context.Context, result any) (v1alpha1.AnalysisPhase, error) {
	success, failure := r.Metric.SuccessCondition, r.Metric.FailureCondition
	succeeded, err := holds(ctx, success, result)
	if err != nil {
		return "", explain(err, "successCondition", success, r.shown.SuccessCondition, result)
	}
	switch failed, err := holds(ctx, failure, result); {
	case err != nil:
		return "", explain(err, "failureCondition", failure, r.shown.FailureCondition, result)
	case failed:
		return v1alpha1.AnalysisPhaseFailed, nil
	case success == "" && hasNaN(result) && !strings.Contains(failure, "isNaN"):
		// NaN is neither above nor below any limit, so it is no evidence that the limit was kept.
		return v1alpha1.AnalysisPhaseInconclusive, nil
	case success == "" && failure == "" && isEmpty(result) && r.Metric.Provider.Web == nil:
		// A web metric is spared, as its status code is an answer too.
		return v1alpha1.AnalysisPhaseInconclusive, nil
	case succeeded || success == "":
		return v1alpha1.AnalysisPhaseSuccessful, nil
	case failure == "":
		return v1alpha1.AnalysisPhaseFailed, nil
	}
	return v1alpha1.AnalysisPhaseInconclusive, nil
}

func hasNaN(result any) bool {
	number, _ := result.(float64)
	numbers, _ := result.([]float64)
	return math.IsNaN(number) || slices.ContainsFunc(numbers, math.IsNaN)
}

func isEmpty(result any) bool {
	numbers, ok := result.([]float64)
	return result == nil || ok && len(numbers) == 0
}

func explain(err error, field, condition, shown string, result any) error {
	if isEmpty(result) {
		err = errors.New("the provider returned no data")
	} else if condition != shown {
		// The error could quote a part of the Secret, which no mask would match.
		err = errors.New("it holds a Secret, so the cause is left out")
	}
	return fmt.Errorf("could not evaluate %s %q: %w", field, shown, err)
}

func holds(ctx context.Context, condition string, result any) (bool, error) {
	if condition == "" {
		return false, nil
	}
	// As in Argo Rollouts, isNil and default look at the whole result, whatever they are given.
	return evaluate[bool](ctx, condition, map[string]any{
		"result": result,
		"isNil":  func(any) bool { return result == nil },
		"default": func(_, fallback any) any {
			if result == nil {
				return fallback
			}
			return result
		},
	})
}

// evaluate runs an expression within a limit of time. The library bounds only its memory.
func evaluate[T any](ctx context.Context, expression string, variables map[string]any) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxEvaluation)
	defer cancel()
	env := map[string]any{
		"asInt": asInt, "asFloat": asFloat, "isNaN": math.IsNaN, "isInf": func(n float64) bool { return math.IsInf(n, 0) },
		checkpoint: func(value any) (any, error) {
			if ctx.Err() != nil {
				return nil, fmt.Errorf("it takes more than %s", maxEvaluation)
			}
			return value, nil
		},
	}
	maps.Copy(env, variables)
	var output any
	program, err := expr.Compile(expression, expr.Env(env), expr.Patch(checkpoints{}))
	if err == nil {
		output, err = expr.Run(program, env)
	}
	if located, ok := errors.AsType[*file.Error](err); ok {
		return value, errors.New(located.Message)
	}
	value, ok := output.(T)
	if err == nil && !ok {
		err = fmt.Errorf("expected %T, but got %T", value, output)
	}
	return value, err
}

// checkpoint is no identifier, so it hides none of the user's.
const checkpoint = "<checkpoint>"

// checkpoints passes each round of a loop through the checkpoint.
type checkpoints struct{}

func (checkpoints) Visit(node *ast.Node) {
	if loop, ok := (*node).(*ast.PredicateNode); ok {
		loop.Node = &ast.CallNode{Callee: &ast.IdentifierNode{Value: checkpoint}, Arguments: []ast.Node{loop.Node}}
	}
}

func asFloat(value any) (float64, error) {
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		return v.Float(), nil
	case v.CanInt():
		return float64(v.Int()), nil
	case v.Kind() == reflect.String:
		return strconv.ParseFloat(v.String(), 64)
	}
	return 0, fmt.Errorf("%T is not a number", value)
}

func asInt(value any) (int64, error) {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return v.Int(), nil
	case v.Kind() == reflect.String:
		return strconv.ParseInt(v.String(), 10, 64)
	}
	n, err := asFloat(value)
	if math.IsNaN(n) || math.Abs(n) >= math.MaxInt64 {
		err = fmt.Errorf("%v is not a whole number", n)
	}
	return int64(n), err
}

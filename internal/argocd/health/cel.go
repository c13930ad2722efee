package health

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"

	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// maxCost is the API server's limit for one CEL rule: about a tenth of a second.
const maxCost = 1_000_000

// CEL is the other language of health rules.
func CEL() confine.Language { return celLanguage().confined() }

func celLanguage() language { return language{name: "cel", compile: compileCEL} }

func compileCEL(name, text string) (program, error) {
	named := func(err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("the CEL rule for %s: %s", name, plan.Shorten(err.Error(), maxMessage))
	}
	code, err := newExpression(text)
	return func(obj map[string]any, limit time.Duration) (verdict, error) {
		value, err := code.evaluate(obj, limit)
		if err != nil {
			return verdict{}, named(err)
		}
		result, err := verdictOf(value)
		return result, named(err)
	}, named(err)
}

// An expression is compiled CEL, which knows the object as obj.
type expression struct{ program cel.Program }

func newExpression(text string) (*expression, error) {
	env, err := cel.NewEnv(cel.Variable("obj", cel.DynType), cel.OptionalTypes(), ext.Strings(), ext.Bindings())
	if err != nil {
		return nil, err
	}
	// It is not type-checked, so that one branch can give a status, another a map and a third null.
	ast, issues := env.Parse(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("line %d: %s", first.Location.Line(), first.Message)
	}
	code, err := env.Program(ast, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(100))
	return &expression{code}, err
}

func (e *expression) evaluate(obj map[string]any, limit time.Duration) (ref.Val, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	value, _, err := e.program.ContextEval(ctx, map[string]any{"obj": obj})
	return value, err
}

// verdictOf takes a status, a map with a status and a message, or null for no health.
func verdictOf(value ref.Val) (verdict, error) {
	var result verdict
	switch value.Type() {
	case types.NullType:
		return verdict{}, nil
	case types.StringType:
		result.Status = Status(value.Value().(string))
	case types.MapType:
		native, err := value.ConvertToNative(reflect.TypeFor[map[string]string]())
		if err != nil {
			return verdict{}, fmt.Errorf("its map must hold only strings: %w", err)
		}
		entries := native.(map[string]string)
		for key := range entries {
			if key != "status" && key != "message" {
				return verdict{}, errors.New("its map may have only the keys status and message")
			}
		}
		result = verdict{Status: Status(entries["status"]), Message: plan.Shorten(entries["message"], maxMessage)}
	default:
		return verdict{}, fmt.Errorf("it returned a %s instead of a status, a map or null", value.Type().TypeName())
	}
	if !slices.Contains(bestToWorst, result.Status) {
		return verdict{}, fmt.Errorf("%q is not a health status", result.Status)
	}
	return result, nil
}

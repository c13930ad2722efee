package measure

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// An expression is a user's text in the language expr, to be run under a meter.
type expression struct {
	text  string
	meter *meter
	err   error

	// What the text shows its author to have thought of.
	readsResult, testsLength, testsNil, testsNaN bool

	mode mode

	// programs are compiled for the type of the result, so that comparing a number with a string is an error and not false.
	programs map[reflect.Type]*vm.Program
	env      map[string]any
}

// A mode is a way to read an expression. A success that involves nil has to hold in more than one.
type mode int

const (
	asWritten mode = iota
	// asOriginal has isNil and default look at the whole result, whatever they are given, as in Argo Rollouts.
	asOriginal
	// withNil puts nil in the result's place, once the types have been checked.
	withNil
)

func parseExpression(text string, m *meter) *expression {
	e := &expression{text: text, meter: m, programs: map[reflect.Type]*vm.Program{}}
	e.env = map[string]any{
		"asInt": asInt, "asFloat": asFloat, "isNaN": math.IsNaN, "isInf": func(n float64) bool { return math.IsInf(n, 0) },
		"isNil": func(value any) bool { return e.tested(value) == nil },
		"default": func(value, fallback any) any {
			if value = e.tested(value); value != nil {
				return value
			}
			return fallback
		},
	}
	if tree, err := parser.Parse(text); err != nil {
		e.err = err
	} else {
		ast.Walk(&tree.Node, e)
	}
	return e
}

func (e *expression) tested(argument any) any {
	if e.mode == asOriginal {
		return e.env["result"]
	}
	return argument
}

// Visit notes what the expression tests for.
func (e *expression) Visit(node *ast.Node) {
	switch node := (*node).(type) {
	case *ast.IdentifierNode:
		e.readsResult = e.readsResult || node.Value == "result" || node.Value == "$env"
		e.testsNil = e.testsNil || node.Value == "isNil" || node.Value == "default"
		e.testsNaN = e.testsNaN || node.Value == "isNaN"
	case *ast.BuiltinNode:
		e.testsLength = e.testsLength || node.Name == "len" && len(node.Arguments) == 1 && isResult(node.Arguments[0])
	case *ast.BinaryNode:
		e.testsLength = e.testsLength || comparesResult(node, isEmptyList)
		e.testsNil = e.testsNil || comparesResult(node, isNil) || node.Operator == "??"
		// The library compiles a constant pattern while it checks types, so the meter must see that first.
		if pattern, ok := node.Right.(*ast.StringNode); ok && node.Operator == "matches" && e.err == nil {
			_, e.err = e.meter.pattern(pattern.Value)
		}
	}
}

func isResult(node ast.Node) bool {
	name, ok := node.(*ast.IdentifierNode)
	return ok && name.Value == "result"
}

func comparesResult(node *ast.BinaryNode, with func(ast.Node) bool) bool {
	return isResult(node.Left) && with(node.Right) || with(node.Left) && isResult(node.Right)
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

func isEmptyList(node ast.Node) bool {
	list, ok := node.(*ast.ArrayNode)
	return ok && len(list.Nodes) == 0
}

func evaluate[T any](e *expression, result any) (value T, _ error) {
	output, err := e.run(result)
	if located, ok := errors.AsType[*file.Error](err); ok {
		return value, errors.New(located.Message)
	}
	value, ok := output.(T)
	if err == nil && !ok {
		err = fmt.Errorf("expected %T, but got %T", value, output)
	}
	return value, err
}

func (e *expression) run(result any) (_ any, err error) {
	if e.err != nil {
		return nil, e.err
	}
	e.env["result"] = result
	kind := reflect.TypeOf(result)
	if e.programs[kind] == nil {
		// The meter's calls hide types, so those are checked without it.
		if _, err := expr.Compile(e.text, expr.Env(e.env), expr.Optimize(false)); err != nil {
			return nil, err
		}
		if e.programs[kind], err = expr.Compile(e.text, append(e.meter.options(), expr.Env(e.env))...); err != nil {
			return nil, err
		}
	}
	if err := e.meter.restart(); err != nil {
		return nil, err
	}
	if e.mode == withNil {
		e.env["result"] = nil
	}
	return expr.Run(e.programs[kind], e.env)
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

package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
)

// maxComparisons bounds the functions that compare everything with everything in one step.
const maxComparisons = 1 << 24

// meterBuiltin routes a call of one of the language's functions through the meter.
func meterBuiltin(node *ast.BuiltinNode) ast.Node {
	switch node.Name {
	case "now", "date", "duration", "timezone": // cheap, and their methods need their types
		return node
	case "filter", "map", "groupBy", "sortBy":
		node.Arguments[0] = call(callCollect, node.Arguments[0])
		return call(callBounded, node)
	case "sum":
		list := source(&node.Arguments[0])
		*list = call(callSamples, *list)
	}
	if builtin.Builtins[builtin.Index[node.Name]].Predicate {
		return call(callStep, node)
	}
	return call(callBuiltin, slices.Concat([]ast.Node{&ast.StringNode{Value: node.Name}}, node.Arguments)...)
}

// source returns the list from which a list was filtered or mapped. To sum none of some samples is to measure zero.
func source(list *ast.Node) *ast.Node {
	if wrapper, ok := (*list).(*ast.CallNode); ok && len(wrapper.Arguments) == 1 {
		if name, ok := wrapper.Callee.(*ast.IdentifierNode); ok && name.Value == callCollect {
			return source(&wrapper.Arguments[0])
		}
		if inner, ok := wrapper.Arguments[0].(*ast.BuiltinNode); ok && (inner.Name == "filter" || inner.Name == "map") {
			return source(&inner.Arguments[0])
		}
	}
	return list
}

func (m *meter) callBuiltin(name string, args []any) (output any, err error) {
	if err := m.checkArguments(name, args); err != nil {
		return nil, err
	}
	switch function := builtin.Builtins[builtin.Index[name]]; {
	case function.Fast != nil:
		output = function.Fast(args[0])
	case function.Safe != nil:
		output, _, err = function.Safe(uint(evaluationMemory-m.made-m.kept)/itemSize, args...)
	default:
		output, err = function.Func(args...)
	}
	return output, cmp.Or(err, m.count(output))
}

// checkArguments refuses a call that would cost too much before it returns, or make a number out of none.
func (m *meter) checkArguments(name string, args []any) error {
	if len(args) == 0 {
		return nil
	}
	text, _ := args[0].(string)
	last, _ := args[len(args)-1].(string)
	switch name {
	case "mean", "median", "max", "min":
		return cmp.Or(m.bounded(args), needSamples(name, args))
	case "int":
		if number, ok := args[0].(float64); ok {
			_, err := asInt(number)
			return err
		}
	case "concat", "merge":
		items := 0
		for _, arg := range args {
			items += length(arg)
		}
		return m.spend(items * itemSize)
	case "fromJSON":
		return m.spend(int(decodedSize(text)))
	case "split", "splitAfter":
		separator, _ := args[1].(string)
		return m.spend(strings.Count(text, separator) * itemSize / 2)
	case "trim":
		if len(args) > 1 && len(text)*len(last) > 64*maxComparisons {
			return errTooCostly
		}
	case "uniq":
		// Only lists and objects are compared one by one.
		if items, _ := args[0].([]any); slices.ContainsFunc(items, isContainer) && len(items)*countValues(items, maxValues) > maxComparisons/4 {
			return errTooCostly
		}
	}
	return nil
}

func isContainer(value any) bool {
	_, text := value.(string)
	return !text && length(value) > 0
}

func needSamples(function string, value any) error {
	if !hasSamples(value) {
		return fmt.Errorf("%s has no samples to work on", function)
	}
	return nil
}

func hasSamples(value any) bool {
	switch list := value.(type) {
	case []any:
		return slices.ContainsFunc(list, hasSamples)
	case []float64, []int:
		return length(list) > 0
	}
	return value != nil
}

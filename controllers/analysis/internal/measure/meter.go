package measure

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

const (
	maxEvaluation    = 5 * time.Second
	evaluationMemory = 32 << 20
	// maxValues is more than any answer holds. Lists that repeat each other take little memory, but any time to compare.
	maxValues  = maxAnswer
	maxPattern = 4 << 10
	// itemSize is an item of a list, with its place in the copy that it was collected in.
	itemSize = 32
)

var (
	errTooSlow   = fmt.Errorf("it takes more than %s", maxEvaluation)
	errTooLarge  = fmt.Errorf("it exceeds the memory budget of %d MiB", evaluationMemory>>20)
	errTooCostly = fmt.Errorf("it could take more than %s", maxEvaluation)
)

// A meter keeps expressions within their time and memory. The library cannot be stopped, and counts only some of what it
// makes, so each step that can cost much is routed through here.
type meter struct {
	ctx context.Context
	// made is what the current run has made, and kept what the patterns take.
	made, kept int
	patterns   map[string]*regexp.Regexp
}

func newMeter(ctx context.Context) *meter {
	return &meter{ctx: ctx, patterns: map[string]*regexp.Regexp{}}
}

// The meter's functions have names that are no identifiers, so that they hide none of the user's.
const (
	callStep, callMade, callCollect = "<step>", "<made>", "<collect>"
	callBuiltin, callMatches        = "<builtin>", "<matches>"
	callSamples, callBounded        = "<samples>", "<bounded>"
)

func (m *meter) options() []expr.Option {
	passing := func(name string, check func(any) error) expr.Option {
		return expr.Function(name, func(args ...any) (any, error) { return args[0], check(args[0]) })
	}
	return []expr.Option{
		expr.Patch(metered{}),
		passing(callStep, func(any) error { return m.spend(0) }),
		passing(callMade, m.count),
		passing(callBounded, m.bounded),
		passing(callCollect, func(list any) error { return m.spend(itemSize * length(list)) }),
		passing(callSamples, func(list any) error { return needSamples("sum", list) }),
		expr.Function(callBuiltin, func(args ...any) (any, error) { return m.callBuiltin(args[0].(string), args[1:]) }),
		expr.Function(callMatches, func(args ...any) (any, error) { return m.matches(args[0], args[1]) }),
	}
}

// metered rewrites an expression to call the meter.
type metered struct{}

func call(name string, args ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
}

func (metered) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.PredicateNode:
		n.Node = call(callStep, n.Node)
	case *ast.ArrayNode, *ast.MapNode, *ast.CallNode:
		ast.Patch(node, made(n))
	case *ast.SliceNode:
		ast.Patch(node, call(callStep, n))
	case *ast.BinaryNode:
		switch n.Operator {
		case "matches":
			ast.Patch(node, call(callMatches, n.Left, n.Right))
		case "+", "..":
			ast.Patch(node, made(n))
		case "==", "!=", "in", "contains":
			ast.Patch(node, call(callStep, n))
		}
	case *ast.BuiltinNode:
		ast.Patch(node, meterBuiltin(n))
	}
}

// made leaves alone a value of a fixed size, such as a time, whose methods need its type.
func made(node ast.Node) ast.Node {
	switch node.Type().Kind() {
	case reflect.Interface, reflect.String, reflect.Slice, reflect.Map:
		return call(callMade, node)
	}
	return node
}

func (m *meter) restart() error {
	m.made = 0
	return m.spend(0)
}

func (m *meter) spend(bytes int) error {
	if m.made += bytes; m.made+m.kept > evaluationMemory {
		return errTooLarge
	}
	if m.ctx.Err() != nil {
		return context.Cause(m.ctx)
	}
	return nil
}

// count pays for a new value. What it holds has been paid for.
func (m *meter) count(value any) error {
	size := length(value)
	switch reflect.ValueOf(value).Kind() {
	case reflect.Slice:
		size *= itemSize
	case reflect.Map:
		size = max(size, 4) * 3 * itemSize
	}
	return cmp.Or(m.spend(size), m.bounded(value))
}

func (m *meter) bounded(value any) error {
	if countValues(value, maxValues) > maxValues {
		return errTooLarge
	}
	return m.spend(0)
}

func length(value any) int {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String, reflect.Slice, reflect.Array, reflect.Map:
		return v.Len()
	}
	return 0
}

// countValues counts a value with all that it holds, however often that repeats, and stops once it is past the limit.
func countValues(value any, limit int) int {
	n := 1
	add := func(inner any) bool {
		n += countValues(inner, limit-n)
		return n <= limit
	}
	switch value := value.(type) {
	case string:
		return n + len(value)/64
	case []float64, []int:
		return n + length(value)
	case map[string]any:
		for _, inner := range value {
			if !add(inner) {
				break
			}
		}
		return n
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, inner := range v.Seq2() {
			if !add(inner.Interface()) {
				break
			}
		}
	}
	return n
}

// matches reads the text through a reader, as that is the only way to stop a search.
func (m *meter) matches(text, pattern any) (bool, error) {
	if text == nil || pattern == nil {
		return false, nil
	}
	re, err := m.pattern(pattern.(string))
	if err != nil {
		return false, err
	}
	found := re.MatchReader(stoppable{m.ctx, strings.NewReader(text.(string))})
	return found, m.spend(0)
}

type stoppable struct {
	ctx context.Context
	io.RuneReader
}

func (s stoppable) ReadRune() (rune, int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return s.RuneReader.ReadRune()
}

func (m *meter) pattern(text string) (_ *regexp.Regexp, err error) {
	if re := m.patterns[text]; re != nil {
		return re, nil
	}
	if len(text) > maxPattern {
		return nil, fmt.Errorf("a pattern is longer than the limit of %d bytes", maxPattern)
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m.kept += patternSize(parsed)
	if err := m.spend(0); err != nil {
		return nil, err
	}
	m.patterns[text], err = regexp.Compile(text)
	return m.patterns[text], err
}

// patternSize is about the memory that compiling and running a pattern takes.
func patternSize(re *syntax.Regexp) int {
	const instruction = 512
	size := instruction + len(re.Rune)*8
	if re.Op == syntax.OpLiteral {
		size = instruction * len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += patternSize(sub)
	}
	return size * max(1, re.Min, re.Max)
}

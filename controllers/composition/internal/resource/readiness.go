package resource

import (
	"context"
	"fmt"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"

	"github.com/flotilla-dev/flotilla/internal/quantity"
)

const (
	// costLimit is the API server's limit for one CEL rule: about a tenth of a second.
	costLimit = 1_000_000
	// timeLimit is for loops over long lists, in which CEL spends more time on counting the cost than it counts.
	timeLimit      = 2 * time.Second
	cachedPrograms = 256
)

// Checker evaluates readiness checks. It is safe for concurrent use.
type Checker struct {
	env      *cel.Env
	programs *lru.Cache
}

// NewChecker returns a Checker.
func NewChecker() (*Checker, error) {
	env, err := cel.NewEnv(
		cel.Variable("self", cel.DynType), cel.Variable("composition", cel.DynType),
		ext.Strings(), ext.Lists(), ext.Encoders(),
		cel.Function("compareResourceQuantities", cel.Overload("compare_quantities",
			[]*cel.Type{cel.StringType, cel.StringType}, cel.IntType, cel.BinaryBinding(compareQuantities))),
	)
	return &Checker{env: env, programs: lru.New(cachedPrograms)}, err
}

func compareQuantities(a, b ref.Val) ref.Val {
	left, errLeft := quantity.Parse(fmt.Sprint(a.Value()))
	right, errRight := quantity.Parse(fmt.Sprint(b.Value()))
	if errLeft != nil || errRight != nil {
		return types.NewErr("not a quantity")
	}
	return types.Int(left.Cmp(right))
}

func (c *Checker) compile(check string) (cel.Program, error) {
	cached, _ := c.programs.Get(check)
	if program, ok := cached.(cel.Program); ok {
		return program, nil
	}
	ast, issues := c.env.Compile(check)
	if issues.Err() != nil {
		return nil, fmt.Errorf("a readiness check is not valid CEL: %s", issues.Errors()[0].Message)
	}
	program, err := c.env.Program(ast, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(100))
	if err == nil {
		c.programs.Add(check, program)
	}
	return program, err
}

// Ready reports whether live, which may be nil, passes all checks, and since when. A check that cannot be
// evaluated does not pass: as a rule it reads a status that has yet to be written.
func (c *Checker) Ready(ctx context.Context, checks []string, live *unstructured.Unstructured, now time.Time) (since time.Time, ready bool) {
	if len(checks) == 0 {
		return now, true
	}
	if live == nil {
		return since, false
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	// Eno gives a readiness check an empty Composition, and one that passes there must pass here.
	blank := map[string]any{"name": "", "namespace": "", "labels": map[string]string{}, "annotations": map[string]string{}, "deletionTimestamp": nil}
	variables := map[string]any{"self": live.Object, "composition": map[string]any{"metadata": blank}}
	for _, check := range checks {
		program, err := c.compile(check)
		if err != nil {
			return since, false
		}
		value, _, err := program.ContextEval(ctx, variables)
		if err != nil {
			return since, false
		}
		at, ok := passed(value, now)
		if !ok {
			return since, false
		}
		if at.After(since) {
			since = at
		}
	}
	return since, true
}

// passed accepts true, or a list that holds a true condition, which then gives the time.
func passed(value ref.Val, now time.Time) (time.Time, bool) {
	list, ok := value.(traits.Lister)
	if !ok {
		return now, value == types.True
	}
	for items := list.Iterator(); items.HasNext() == types.True; {
		condition, ok := items.Next().(traits.Mapper)
		if !ok {
			continue
		}
		field := func(name string) string {
			value, _ := condition.Find(types.String(name))
			text, _ := value.(types.String)
			return string(text)
		}
		if field("status") != "True" || field("type") == "" || field("reason") == "" {
			continue
		}
		if at, err := time.Parse(time.RFC3339, field("lastTransitionTime")); err == nil {
			return at, true
		}
		return now, true
	}
	return now, false
}

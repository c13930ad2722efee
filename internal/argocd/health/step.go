package health

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
)

// none ends a rule with no health.
const none Status = "None"

// stepSpec is a step as catalog.yaml has it.
type stepSpec struct {
	Condition, In, Field, If, Message                                 string
	Then, Absent                                                      Status
	None, Degraded, Unknown, Missing, Suspended, Healthy, Progressing string
}

// A step reads one thing in an object. It finds nothing if that is absent, or has a value that it does not know.
type step func(fields) finding

type finding struct {
	verdict
	// stale is true if it describes an earlier generation of the object.
	stale bool
}

func compileSteps(specs []stepSpec) ([]step, error) {
	steps := make([]step, len(specs))
	for i, spec := range specs {
		var err error
		switch {
		case spec.Condition != "":
			steps[i], err = spec.conditionStep()
		case spec.Field != "":
			steps[i], err = spec.fieldStep()
		default:
			steps[i], err = spec.expressionStep()
		}
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return steps, nil
}

func (s stepSpec) conditionStep() (step, error) {
	conditionType, typeErr := regexp.Compile(`^(?:` + s.Condition + `)$`)
	meanings, err := s.meanings(`(?:/.*)?`)
	path := cmp.Or(s.In, "status") + ".conditions.*"
	return func(o fields) (worst finding) {
		conditions := slices.DeleteFunc(o.objects(path), func(c fields) bool { return !conditionType.MatchString(c.text("type")) })
		if len(conditions) == 0 && s.Absent != "" {
			return finding{verdict: s.Absent.because("Waiting for the condition %s", s.Condition)}
		}
		// A controller that no longer serves the object leaves its conditions behind.
		current := slices.ContainsFunc(conditions, func(c fields) bool { return !stale(o, c) })
		for _, condition := range conditions {
			if current && stale(o, condition) {
				continue
			}
			value := strings.TrimSuffix(fmt.Sprint(condition["status"])+"/"+condition.text("reason"), "/")
			found := finding{condition.as(meanings.of(value)), !current}
			if found.Status != Healthy && found.Message == "" {
				found.Message = condition.text("type") + " is " + value
			}
			worst = worse(worst, found)
		}
		return worst
	}, errors.Join(typeErr, err)
}

func (s stepSpec) fieldStep() (step, error) {
	meanings, err := s.meanings("")
	return func(o fields) (worst finding) {
		for path := range strings.FieldsSeq(s.Field) {
			for _, value := range o.all(path) {
				switch value.(type) {
				case map[string]any, []any:
					continue
				}
				text := fmt.Sprint(value)
				worst = worse(worst, s.finding(o, meanings.of(text), path+" is "+text))
			}
		}
		return worst
	}, err
}

func (s stepSpec) expressionStep() (step, error) {
	if !slices.Contains(bestToWorst, s.Then) && s.Then != none {
		return nil, fmt.Errorf("%q is not a health status", s.Then)
	}
	code, err := newExpression(s.If)
	return func(o fields) finding {
		// As a rule, an expression fails on a field that has yet to be written.
		if value, err := code.evaluate(o, maxTime); err != nil || value != types.True {
			return finding{}
		}
		return s.finding(o, s.Then, "Its status shows that it is "+strings.ToLower(string(s.Then)))
	}, err
}

func (s stepSpec) finding(o fields, status Status, fallback string) finding {
	found := finding{verdict{Status: status}, stale(o, nil)}
	if status == Healthy {
		return found
	}
	found.Message = fallback
	for _, path := range []string{s.Message, "status.message", "status.error", "status.reason"} {
		for _, value := range o.all(path) {
			if text, _ := value.(string); text != "" {
				found.Message = text
				return found
			}
		}
	}
	return found
}

// stale trusts a condition's generation over that of the status, which some controllers advance only on success.
// Zero is what a controller writes if it does not keep count.
func stale(o, condition fields) bool {
	seen := cmp.Or(condition.number("observedGeneration"), o.number("status.observedGeneration"))
	return seen != 0 && seen < o.number("metadata.generation")
}

func worse(a, b finding) finding {
	if a.Status == "" || slices.Index(bestToWorst, b.Status) > slices.Index(bestToWorst, a.Status) {
		return b
	}
	return a
}

// meanings says which values mean which status.
type meanings []meaning

type meaning struct {
	status Status
	values *regexp.Regexp
}

func (s stepSpec) meanings(suffix string) (meanings, error) {
	var all meanings
	for _, each := range []struct {
		status  Status
		pattern string
	}{
		{none, s.None}, {Degraded, s.Degraded}, {Unknown, s.Unknown}, {Missing, s.Missing}, {Suspended, s.Suspended},
		{Healthy, s.Healthy}, {Progressing, s.Progressing},
	} {
		if each.pattern == "" {
			continue
		}
		values, err := regexp.Compile(`(?is)^(?:` + each.pattern + `)` + suffix + `$`)
		if err != nil {
			return nil, err
		}
		all = append(all, meaning{each.status, values})
	}
	return all, nil
}

func (m meanings) of(value string) Status {
	for _, each := range m {
		if each.values.MatchString(value) {
			return each.status
		}
	}
	return ""
}

package measure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

var errNoData = errors.New("the provider returned no data")

// A condition is one of a metric's two expressions, which may be empty.
type condition struct {
	*expression
	field, shown string
}

// judge applies a metric's conditions to each result, and gives the worst phase. A message says why NaN is no success.
func (r *Request) judge(ctx context.Context, results ...any) (worst v1alpha1.AnalysisPhase, message string, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxEvaluation, errTooSlow)
	defer cancel()
	m := newMeter(ctx)
	success := condition{parseExpression(r.Metric.SuccessCondition, m), "successCondition", r.shown.SuccessCondition}
	failure := condition{parseExpression(r.Metric.FailureCondition, m), "failureCondition", r.shown.FailureCondition}
	worst = v1alpha1.AnalysisPhaseSuccessful
	for _, result := range results {
		phase, err := apply(success, failure, result)
		if err != nil {
			return "", "", err
		}
		if phase == v1alpha1.AnalysisPhaseSuccessful {
			if phase, err = r.checkEvidence(success, failure, result); err != nil {
				return "", "", err
			}
			if phase != v1alpha1.AnalysisPhaseSuccessful && hasNaN(result) {
				message = "the result has NaN, and no condition uses isNaN"
			}
		}
		if phase == v1alpha1.AnalysisPhaseFailed {
			return phase, "", nil
		}
		if analysisrun.Worse(phase, worst) {
			worst = phase
		}
	}
	return worst, message, nil
}

func apply(success, failure condition, result any) (v1alpha1.AnalysisPhase, error) {
	succeeded, err := success.holds(result)
	if err != nil {
		return "", err
	}
	switch failed, err := failure.holds(result); {
	case err != nil:
		return "", err
	case failed:
		return v1alpha1.AnalysisPhaseFailed, nil
	case succeeded || success.text == "":
		return v1alpha1.AnalysisPhaseSuccessful, nil
	case failure.text == "":
		return v1alpha1.AnalysisPhaseFailed, nil
	}
	return v1alpha1.AnalysisPhaseInconclusive, nil
}

// checkEvidence lets a success stand on NaN or on no data only if a condition provides for that. Otherwise it is an
// accident: NaN is above no limit, and anything holds for all of an empty list.
func (r *Request) checkEvidence(success, failure condition, result any) (v1alpha1.AnalysisPhase, error) {
	readsResult, testsNil := success.readsResult || failure.readsResult, success.testsNil || failure.testsNil
	passes := func(m mode) bool {
		success.mode, failure.mode = m, m
		phase, _ := apply(success, failure, result)
		success.mode, failure.mode = asWritten, asWritten
		return phase == v1alpha1.AnalysisPhaseSuccessful
	}
	switch {
	case !readsResult && (success.text != "" || r.Metric.Provider.Web != nil): // a status code is an answer too
	case hasNaN(result) && !success.testsNaN && !failure.testsNaN, isEmpty(result) && !readsResult:
		return v1alpha1.AnalysisPhaseInconclusive, nil
	// An empty list is not nil, but must not slip past a condition that rejects nil.
	case isEmpty(result) && !success.testsLength && !failure.testsLength && (!testsNil || !passes(withNil)):
		return "", fmt.Errorf("%w, and no condition accepts that with len(result), isNil or default", errNoData)
	case testsNil && !passes(asOriginal):
		return "", errors.New("isNil and default are meant for the whole result; for a part of it, write == nil or ??")
	}
	return v1alpha1.AnalysisPhaseSuccessful, nil
}

func (c condition) holds(result any) (bool, error) {
	if c.text == "" {
		return false, nil
	}
	holds, err := evaluate[bool](c.expression, result)
	switch {
	case err == nil:
		return holds, nil
	case isEmpty(result):
		err = errNoData
	case c.text != c.shown:
		// The error could quote a part of the Secret, which no mask would match.
		err = errors.New("it holds a Secret, so the cause is left out")
	}
	return false, fmt.Errorf("could not evaluate %s %q: %w", c.field, c.shown, err)
}

func hasNaN(result any) bool {
	number, _ := result.(float64)
	numbers, _ := result.([]float64)
	return math.IsNaN(number) || slices.ContainsFunc(numbers, math.IsNaN)
}

func isEmpty(result any) bool {
	switch result.(type) {
	case nil, []float64, []any:
		return length(result) == 0
	}
	return false
}

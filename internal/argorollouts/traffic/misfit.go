package traffic

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// misfit is a route object that is missing, or is not what the Rollout says that it is.
type misfit struct{ error }

func misfitf(format string, args ...any) error { return misfit{fmt.Errorf(format, args...)} }

// IsMisfit reports an error that is about nothing but route objects which are missing or do not fit.
func IsMisfit(err error) bool { return err != nil && withoutMisfits(err) == nil }

// withoutMisfits returns the errors that trying again may mend.
func withoutMisfits(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var rest []error
		for _, err := range joined.Unwrap() {
			rest = append(rest, withoutMisfits(err))
		}
		return errors.Join(rest...)
	}
	if _, ok := errors.AsType[misfit](err); ok {
		return nil
	}
	return err
}

// explain names the object in an error, and makes its absence a misfit.
func explain(ref Ref, err error) error {
	if apierrors.IsNotFound(err) {
		err = misfitf("not found in namespace %s", ref.Key.Namespace)
	}
	m, isMisfit := errors.AsType[misfit](err)
	switch {
	case err == nil:
		return nil
	case isMisfit:
		return misfitf("%s %q: %w", ref.Kind, ref.Key.Name, m.error)
	}
	return fmt.Errorf("%s %q: %w", ref.Kind, ref.Key.Name, err)
}

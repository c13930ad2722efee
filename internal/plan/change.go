package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AttemptAnnotation, on something that acts once, tells it from an earlier one of the same name.
const AttemptAnnotation = "flotilla.dev/attempt"

// A Change is one write, or the start of some slow work. The runner makes those of this file, and a controller adds its own.
type Change interface {
	// String is an order that holds no Secret, such as "delete Pod web-1".
	String() string
}

type (
	// Create makes a child in the root's slot, and leaves the server's reply in Object. One that the root already controls
	// under that name stands in for it. Any other is a [NameTaken].
	Create struct {
		Object client.Object
		IfRoot Precondition
		// MustBeNew makes even the root's own child a NameTaken.
		MustBeNew bool
	}
	// Adopt makes the root an object's controller, in place of any other, unless the root is being deleted.
	Adopt struct{ Object client.Object }
	// Patch changes an object unless it has moved on from From, and leaves the server's reply in To.
	Patch struct{ From, To client.Object }
	// Delete deletes the very object that was seen, and not a later one of its name. Its dependents follow in the background.
	Delete struct{ Object client.Object }
	// Annotate sets annotations on the root, unless the root has changed. An empty value removes one.
	Annotate map[string]string
)

func (c Create) String() string { return "create " + Describe(c.Object) }
func (c Adopt) String() string  { return "adopt " + Describe(c.Object) }
func (c Patch) String() string  { return "patch " + Describe(c.To) }
func (c Delete) String() string { return "delete " + Describe(c.Object) }
func (c Annotate) String() string {
	return "annotate with " + strings.Join(slices.Sorted(maps.Keys(c)), ", ")
}

// Describe returns an object's kind and name.
func Describe(object client.Object) string {
	kind := cmp.Or(object.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(object).Elem().Name())
	return kind + " " + cmp.Or(object.GetName(), object.GetGenerateName())
}

// A Precondition is checked by a live read of the root. Its deletion would explain children that are missing or orphaned, and
// news of them can overtake news of it.
type Precondition int

const (
	// Alive ends the reconcile of a root that has gone or is being deleted.
	Alive Precondition = iota + 1
	// Unchanged is a conflict if the root has changed in any way.
	Unchanged
)

// NameTaken is the failure of a [Create] whose name belongs to an object that the root does not control.
type NameTaken struct {
	Existing client.Object
	// Cause is the server's answer.
	Cause error
}

func (n NameTaken) Error() string { return n.Cause.Error() }
func (n NameTaken) Unwrap() error { return n.Cause }

// Refused reports an answer of the API server that asking again would not change.
func Refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

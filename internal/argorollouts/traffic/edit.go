package traffic

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// An Edit is one write of a route object. It creates To if From is nil, and deletes From if To is nil.
// From is the very To of an earlier Edit of the object, if the plan has one.
type Edit struct {
	Ref      Ref
	From, To client.Object

	reason string
	change func(client.Object) error
}

// editID tells an Edit again in a later plan.
type editID struct {
	ref    Ref
	reason string
}

func (e Edit) id() editID { return editID{e.Ref, e.reason} }

func (e Edit) String() string {
	switch {
	case e.From == nil:
		return "create " + e.Ref.String()
	case e.To == nil:
		return "delete " + e.Ref.String()
	}
	return "edit " + e.Ref.String()
}

// Rebase returns the same change to another version of the object, and whether there is anything left to change.
func (e Edit) Rebase(from client.Object) (_ Edit, differs bool, _ error) {
	e.From, e.To = from, from.DeepCopyObject().(client.Object)
	err := e.change(e.To)
	return e, err == nil && !equality.Semantic.DeepEqual(e.From, e.To), err
}

// A Failure stands in a plan for the edits that cannot be made. Performing it fails with Err.
type Failure struct{ Err error }

func (Failure) String() string { return "update the routes" }

// Fail returns the action that reports an error of an [Editor]. It belongs after the edits that can be made.
func Fail(err error, onFailure plan.OnFailure) plan.Action {
	return plan.Action{
		Change: Failure{err}, Reason: "some of them are not as the Rollout needs them",
		BeforeStatus: true, OnFailure: onFailure, WarnAs: v1alpha1.ReasonTrafficRoutingError,
	}
}

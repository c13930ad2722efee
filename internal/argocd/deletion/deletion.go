// Package deletion decides whether an Application may delete an object. Every prune, cascade, forced replacement and
// clean-up of a hook asks it. It makes no request.
package deletion

import (
	"iter"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A Cause is why an object would be deleted.
type Cause int

// The causes.
const (
	// Recreate deletes an object in order to create it anew.
	Recreate Cause = 1 << iota
	// Prune deletes an object that has left the sources.
	Prune
	// Cascade deletes an object with its Application.
	Cascade
	// Hook deletes a hook before its next run, after its end, or to stop it.
	Hook
)

// An Order is what the operation, or the deletion of the Application, asks for.
type Order struct {
	Cause Cause
	// Prune and Force are the switches of a sync. Approved says that a person has confirmed its deletions.
	Prune, Force, Approved bool
	// Options are the operation's sync options.
	Options argocd.Options
}

// A Request is an Order for one object.
type Request struct {
	Order
	// Desired is nil unless the object is in the sources. Modified says that Live differs from it.
	Live, Desired *unstructured.Unstructured
	Modified      bool
}

// An Outcome is what becomes of a Request.
type Outcome int

// The outcomes.
const (
	// Allow lets the object be deleted.
	Allow Outcome = iota
	// Inspect asks for the object's Evidence, and then for a new decision.
	Inspect
	// Wait holds the deletion back until a person has confirmed it, or a fault has passed.
	Wait
	// Refuse fails the sync, or blocks the cascade.
	Refuse
	// Skip means that nobody has asked for the deletion.
	Skip
	// Keep spares an object that shows a sign of being wanted.
	Keep
	// Disown spares an object that is not the Application's, in spite of its mark. It is no drift either.
	Disown
)

// A Verdict has a reason unless it allows the deletion.
type Verdict struct {
	Outcome Outcome
	Reason  string
}

// Allowed reports whether the object may be deleted now.
func (v Verdict) Allowed() bool { return v.Outcome == Allow }

// Spared reports whether the object stays, and nothing waits for it to go.
func (v Verdict) Spared() bool { return slices.Contains([]Outcome{Skip, Keep, Disown}, v.Outcome) }

// Evidence is what a look at the cluster has shown about one object.
type Evidence struct {
	// Need is the first answer of [Guards.Need] or [Declares], or "".
	Need string
	// Err says why the look was incomplete.
	Err error
}

// Guards holds what is known of one Application. Decisions may be made side by side, while no field changes.
type Guards struct {
	App *v1alpha1.Application
	// Instance is the Application's name in the marks of Tracking.
	Instance string
	Tracking argocd.Tracking
	// Home says that the Application deploys to the cluster in which it is stored.
	Home bool
	// Objects yields the manifest and the live state of each of its objects. Either may be nil.
	Objects iter.Seq2[*unstructured.Unstructured, *unstructured.Unstructured]
	// Undiscovered names the APIs that the render of the manifests may have missed.
	Undiscovered string
	// Unreadable names a kind of which the Application has objects that could not be read.
	Unreadable string
	Evidence   map[apply.Key]Evidence

	once  sync.Once
	index index
}

// Decide returns the verdict of the first guard that objects. Nil Guards judge the object alone.
func (g *Guards) Decide(r Request) Verdict {
	if r.Live == nil {
		return Verdict{Skip, "it does not exist"}
	}
	if g == nil {
		g = &Guards{App: &v1alpha1.Application{}}
	}
	c := candidate{Guards: g, Request: r, key: apply.KeyOf(r.Live)}
	for _, guard := range guards() {
		if guard.causes&r.Cause == 0 {
			continue
		}
		if reason := guard.objection(c); reason != "" {
			return Verdict{guard.outcome, reason}
		}
	}
	return Verdict{}
}

package traffic

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

// An Editor plans the edits of one decision, each on top of the earlier ones. An edit that fails has the Rollout decided
// anew. The next Editor then plans what can be done without that edit, and returns its error.
type Editor struct {
	objects *Objects
	dryRun  bool
	// edited has the objects as the edits so far leave them, and nil for one that is deleted.
	edited map[Ref]client.Object

	// The rest is of one call of Apply or Release. done has the objects that will be as it wants them.
	reason  func(Ref) string
	actions plan.Actions
	done    []Ref
}

// Editor returns a new Editor. That of the zero Routes plans nothing.
func (r Routes) Editor() *Editor { return &Editor{objects: r.objects, edited: map[Ref]client.Object{}} }

func (e *Editor) begin(reason func(Ref) string) { e.reason, e.actions, e.done = reason, nil, nil }

// Apply plans an edit of each object that differs from the split. It goes on after an error: on an abort, one broken route
// must not keep the others on the canary. A split that leaves all traffic on the stable side is carried out even for a
// Rollout that is invalid, or whose routes do not fit.
func (e *Editor) Apply(split Split) (plan.Actions, error) {
	if e.objects == nil {
		return nil, nil
	}
	d := desired{split, e.objects.rollout}
	if len(d.Steps) > 0 && len(Validate(d.rollout)) > 0 {
		d.Steps = nil
	}
	e.begin(d.reason)
	err := e.route(d)
	if d.diverts() {
		return e.actions, err
	}
	if !d.promoted() && (err != nil || len(e.done) == 0 || len(Recorded(d.rollout)) > 0) {
		err = errors.Join(err, e.withdraw())
	}
	return e.actions, withoutMisfits(err)
}

func (e *Editor) route(d desired) error {
	v := validator{canary: d.canary(), routers: e.objects.routers}
	if len(v.routers) == 0 {
		return nil
	}
	if v.routing(v.canary.TrafficRouting); len(v.errs) > 0 {
		return misfit{v.errs.ToAggregate()}
	}
	var errs []error
	for _, router := range v.routers {
		errs = append(errs, router.route(e, d))
	}
	return errors.Join(errs...)
}

// current returns an object as the edits so far leave it.
func (e *Editor) current(ref Ref) (client.Object, error) {
	switch obj, edited := e.edited[ref]; {
	case !edited:
		return get[client.Object](e.objects, ref)
	case obj == nil:
		return nil, explain(ref, misfitf("it is being deleted"))
	default:
		return obj, nil
	}
}

func (e *Editor) missing(ref Ref) bool {
	return e.edited[ref] == nil && apierrors.IsNotFound(e.objects.answers[Query{Ref: ref}].err)
}

// edit plans a change of an object, if it makes a difference. change may be called again, on a later version.
func edit[T client.Object](e *Editor, ref Ref, change func(T) error) error {
	before, err := e.current(ref)
	if err != nil {
		return err
	}
	edit, differs, err := Edit{Ref: ref, change: func(obj client.Object) error { return change(obj.(T)) }}.Rebase(before)
	if differs {
		return e.add(edit)
	}
	if err == nil {
		e.done = append(e.done, ref)
	}
	return explain(ref, err)
}

func (e *Editor) add(edit Edit) error {
	if e.dryRun {
		return nil
	}
	edit.reason = e.reason(edit.Ref)
	if err := e.objects.failures[edit.id()]; err != nil {
		return explain(edit.Ref, err)
	}
	// Only subsets, and the edits of one object, have an order. The others must not wait for one that is slow to fail.
	_, again := e.edited[edit.Ref]
	e.actions.Add(plan.Action{
		Change: edit, Reason: edit.reason, BeforeStatus: true, OnFailure: plan.Redecide, Concurrent: !again && !edit.Ref.PinsSubsets(),
	})
	e.edited[edit.Ref], e.done = edit.To, append(e.done, edit.Ref)
	return nil
}

// editCustom edits the spec of another project's kind, with the record of what this Rollout has added to it.
func (e *Editor) editCustom(d desired, ref Ref, change func(spec node, added *additions) error) error {
	if err := e.objects.admit(ref.Key.Namespace); err != nil {
		return err
	}
	return edit(e, ref, func(obj *unstructured.Unstructured) error {
		added := additionsOf(obj, d.rollout)
		if err := change(node(obj.Object).child("spec"), added); err != nil {
			return err
		}
		if added.garbled != nil && !e.dryRun && !d.diverts() {
			return nil // Check reports it, and it is no reason to leave traffic on the canary
		}
		return added.close()
	})
}

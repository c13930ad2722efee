package decide

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// end closes the attempt. results may be nil, to keep those that are stored.
func (d *operation) end(phase v1alpha1.OperationPhase, message string, results []v1alpha1.ResourceResult) {
	app := d.edit()
	state := app.Status.OperationState
	if results != nil {
		state.SyncResult.Resources = results
	}
	endAttempt(app, phase, message, d.now)
	repeatAfterMove(app)
	// The comparison that follows every operation goes into the write that ends it, if it can be had at once. Otherwise
	// the refresh queue makes it.
	switch {
	case state.Phase != v1alpha1.OperationSucceeded || !statusKnown(app):
	case !d.ComparedAfter:
		d.Status = nil
		d.try(CompareAfter{app}, "the sync has succeeded", false)
		return
	case d.Comparison != nil:
		setCompared(app, d.Comparison, d.now)
		setCondition(app, v1alpha1.ConditionSyncError, "", d.now)
		app.Status.ReconciledAt = state.FinishedAt
	}
	if argocd.Running(app) {
		d.After(Stored("end the attempt, to be retried"), plan.Shorten(message, longMessage))
		d.WaitFor(waitForRetry())
	} else {
		d.Add(plan.Action{Change: EndOperation{state.Phase}, Reason: plan.Shorten(state.Message, longMessage), Event: completion(app)})
	}
	d.removeHooksFinalizer()
}

func completion(app *v1alpha1.Application) plan.Event {
	state, what := app.Status.OperationState, "Sync operation"
	if request := state.Operation.Sync; request != nil && len(request.Resources) > 0 {
		what = "Partial sync operation"
	}
	if state.SyncResult != nil {
		what += " to " + strings.Join(TargetOf(app).Revisions, ", ")
	}
	if state.Phase == v1alpha1.OperationSucceeded {
		return plan.Event{Reason: "OperationCompleted", Message: what + " succeeded"}
	}
	return plan.Event{Warning: true, Reason: "OperationCompleted", Message: what + " failed: " + state.Message}
}

// Hooks are the live objects among which an attempt that ends early has hooks to stop.
type Hooks struct {
	Items []compare.Item
	// Err says why they could not all be read or stopped.
	Err error
	// tried says that the writes which stop them have been tried.
	tried bool
}

// HasHooksToStop reports whether the running attempt may have begun a hook.
func HasHooksToStop(app *v1alpha1.Application) bool {
	result := app.Status.OperationState.SyncResult
	return result != nil && (slices.Contains(app.Finalizers, finalizerHooks) || slices.ContainsFunc(result.Resources, isHookResult))
}

func isHookResult(r v1alpha1.ResourceResult) bool { return r.HookType != "" }

// abandon ends the attempt early, and stops its hooks. It needs no manifests, so a dead repository cannot hinder it.
func (d *operation) abandon() {
	state := d.App.Status.OperationState
	phase, message := v1alpha1.OperationFailed, "Operation terminated"
	if state.Phase != v1alpha1.OperationTerminating {
		phase, message = v1alpha1.OperationError, d.fault().describe()
	} else if reason, ours := strings.CutPrefix(state.Message, terminating); ours {
		message += ": " + reason
	}
	var results []v1alpha1.ResourceResult
	if hooks := d.Hooks; hooks != nil {
		if hooks.tried || hooks.Err == nil {
			var todo []Write
			if results, todo = stopHooks(state.SyncResult.Resources, hooks.Items, d.Assess); len(todo) > 0 && !hooks.tried {
				d.write(todo, false)
				return
			}
		}
		if hooks.Err != nil {
			phase, message = v1alpha1.OperationError, fmt.Sprintf("%s; its hooks could not be stopped: %v", message, hooks.Err)
		}
	}
	d.end(phase, message, results)
}

// stopHooks returns the results with the running hooks settled, and the writes, to be made in order, that
// stop and release the hooks among the Application's live objects.
func stopHooks(results []v1alpha1.ResourceResult, live []compare.Item, assess Assess) ([]v1alpha1.ResourceResult, []Write) {
	var todo []Write
	ended := map[apply.Key]v1alpha1.ResourceResult{}
	for _, item := range live {
		if !Held(item.Live) {
			continue
		}
		task := leftHook(item)
		if phase, message := outcome(item.Live, assess); phase.Completed() {
			ended[item.Key] = v1alpha1.ResourceResult{HookPhase: phase, Message: message}
		} else if task.Deletion().Allowed() {
			todo = append(todo, Write{Delete, task, "the hook is running, and its operation ends early"})
		}
		todo = append(todo, Write{Release, task, "its operation ends early"})
	}
	results = slices.Clone(results)
	for i := range results {
		if result := &results[i]; result.HookType != "" && result.HookPhase == v1alpha1.OperationRunning {
			result.HookPhase, result.Message = v1alpha1.OperationFailed, "Terminated"
			if end, ok := ended[compare.ResultRef(*result).Key]; ok {
				result.HookPhase, result.Message = end.HookPhase, end.Message
			}
		}
	}
	return results, todo
}

// isLate reports whether a held hook belongs to app's finished operation. That operation released every hook that
// it knew of, so this one was sent by a replica that had lost the Application, and must not run.
func isLate(app *v1alpha1.Application, hook *unstructured.Unstructured) bool {
	state := app.Status.OperationState
	return state != nil && state.Phase.Completed() && strings.HasPrefix(apply.Annotation(hook, plan.AttemptAnnotation), Attempt(app)+"/")
}

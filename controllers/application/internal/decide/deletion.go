package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// delete takes the next step in deleting an Application, and shows what stands in the way as a DeletionError.
func (d *operation) delete() {
	switch {
	case d.Fault != nil && d.Fault.brief():
		d.Within(shortPause)
		d.WaitFor("Stalled", d.Fault.Error())
	case d.Fault != nil:
		d.holdDeletion(removalStep{Blocked: d.Fault.Error()})
	case d.NoDestination != nil:
		// If it waited, registering the cluster again, at any later time, would delete what runs there.
		message := "Deleted without its objects: " + d.NoDestination.Error()
		if left := deployed(d.App, d.App.Spec.Destination.Server); len(left) > 0 {
			message += ". These stay: " + namesOf(left)
		}
		d.Before(Report{Warning: true, Reason: "ResourceDeleted", Message: message}, message)
		d.endDeletionStep(isDeletionFinalizer, "the destination cannot be found")
	case d.Removal.tried:
		setCondition(d.edit(), v1alpha1.ConditionDeletionError, "", d.now)
		d.goOn()
	default:
		d.takeRemovalStep(d.Removal.next(d.Assess))
	}
}

func (d *operation) takeRemovalStep(step removalStep) {
	dropped := func(name string) bool { return slices.Contains(step.Drop, name) }
	switch {
	case len(step.Inspect) > 0:
		d.inspect(step.Inspect)
	case len(step.Writes) > 0:
		d.Add(plan.Action{
			Change: ConfirmUnchanged{}, BeforeStatus: true, OnFailure: plan.Redecide,
			Reason: "a person stops a deletion by taking the finalizer off, which the cache may not show yet",
		})
		d.write(step.Writes, true)
	case len(step.Drop) == 0:
		d.holdDeletion(step)
	case !slices.ContainsFunc(step.Drop, isCascadeFinalizer):
		d.endDeletionStep(dropped, "nothing is left to do for its delete hooks")
	default:
		if obstacle := d.reportCascade(step.Spared); obstacle != "" {
			d.holdDeletion(removalStep{Blocked: obstacle})
		} else {
			d.endDeletionStep(dropped, "every object that may be deleted has gone")
		}
	}
}

func (d *operation) holdDeletion(step removalStep) {
	setCondition(d.edit(), v1alpha1.ConditionDeletionError, step.Blocked, d.now)
	if d.Status.Throttle, d.Again = true, RetryPause; step.Blocked != "" {
		d.WaitFor(string(v1alpha1.ConditionDeletionError), step.Blocked)
	}
	d.WaitFor("Deleting", step.Awaited)
}

func (d *operation) endDeletionStep(finalizers func(string) bool, reason string) {
	setCondition(d.edit(), v1alpha1.ConditionDeletionError, "", d.now)
	d.removeFinalizers(finalizers, reason)
	d.Within(RetryPause)
}

// reportCascade comes before a cascade is taken for complete, and either tells of what it leaves or returns why it must wait.
// It waits for objects that the cluster's Secret has put out of reach. Those that the project or the settings forbid must
// stay, as they do under Argo CD.
func (d *operation) reportCascade(spared []string) (obstacle string) {
	if err := d.Removal.Unsearched; err != nil {
		return fmt.Sprintf("the status may not list all objects, and the search for the others is incomplete: %v; "+
			"mend that, or remove the Application's finalizer to leave them", err)
	}
	var unlisted, forbidden []apply.Key
	s := d.Removal.subject
	for _, key := range deployed(d.App, s.Cluster.Server) {
		switch {
		case key.Kind == "CustomResourceDefinition": // No cascade deletes one.
		case s.Settings.Excluded(key.GroupKind(), s.Cluster.Server) || s.Project.Permit(key, s.Cluster) != nil:
			forbidden = append(forbidden, key)
		case !s.Cluster.Manages(key.Namespace):
			unlisted = append(unlisted, key)
		}
	}
	if len(unlisted) > 0 {
		return fmt.Sprintf("the Secret of cluster %s no longer covers %s: list their namespaces there again, or remove the Application's finalizer to leave them",
			s.Cluster, namesOf(unlisted))
	}
	report := func(warning bool, reason, message string) {
		d.Before(Report{Warning: warning, Reason: reason, Message: message}, message)
	}
	if len(spared) > 0 {
		report(false, "ResourcesKept", "Kept "+listed(spared))
	}
	if d.Removal.SearchErr != nil {
		report(true, "ResourceDeleted", searchWarning(d.Removal.SearchErr))
	}
	if len(forbidden) > 0 {
		report(true, "ResourcesLeftBehind", "Deleted without the objects that its project or the settings forbid: "+namesOf(forbidden))
	}
	return ""
}

// finalizerHooks keeps an Application while its operation holds hooks, which nobody would release otherwise.
const finalizerHooks = "flotilla.dev/hooks"

// hookFinalizers returns, in order, the finalizers that the delete hooks among items call for.
func hookFinalizers(items []compare.Item) (wanted []string) {
	has := func(hook v1alpha1.HookType) bool {
		return slices.ContainsFunc(items, func(item compare.Item) bool {
			return item.Hook && item.Desired != nil && slices.Contains(argocd.Hooks(item.Desired), hook)
		})
	}
	if has(v1alpha1.HookPreDelete) {
		wanted = append(wanted, v1alpha1.FinalizerPreDelete, v1alpha1.FinalizerPreDeleteCleanup)
	}
	if has(v1alpha1.HookPostDelete) {
		wanted = append(wanted, v1alpha1.FinalizerPostDelete, v1alpha1.FinalizerPostDeleteCleanup)
	}
	return wanted
}

// isHookFinalizer reports whether a finalizer is one that hookFinalizers may return.
func isHookFinalizer(name string) bool {
	name = strings.TrimSuffix(name, "/cleanup")
	return name == v1alpha1.FinalizerPreDelete || name == v1alpha1.FinalizerPostDelete
}

// isCascadeFinalizer reports whether a finalizer asks for the Application's objects to be deleted.
func isCascadeFinalizer(name string) bool {
	return name == v1alpha1.FinalizerResources || name == v1alpha1.FinalizerResourcesForeground || name == v1alpha1.FinalizerResourcesBackground
}

func isDeletionFinalizer(name string) bool { return isCascadeFinalizer(name) || isHookFinalizer(name) }

// Cascading reports whether app is being deleted along with its objects.
func Cascading(app *v1alpha1.Application) bool {
	return app.DeletionTimestamp != nil && slices.ContainsFunc(app.Finalizers, isCascadeFinalizer)
}

// HasDeleteHooks reports whether the deletion of app has hooks to run or to clear away.
func HasDeleteHooks(app *v1alpha1.Application) bool {
	return slices.ContainsFunc(app.Finalizers, isHookFinalizer)
}

func (d *decision) addFinalizer(name, reason string) {
	if !slices.Contains(d.edit().Finalizers, name) {
		d.edit().Finalizers = append(d.edit().Finalizers, name)
		d.After(Stored("add finalizer "+name), reason)
	}
}

func (d *decision) removeFinalizers(unwanted func(name string) bool, reason string) {
	d.edit().Finalizers = slices.DeleteFunc(d.edit().Finalizers, func(name string) bool {
		if unwanted(name) {
			d.After(Stored("remove finalizer "+name), reason)
		}
		return unwanted(name)
	})
}

func (d *decision) removeHooksFinalizer() {
	d.removeFinalizers(func(name string) bool { return name == finalizerHooks }, "no attempt is running that holds hooks")
}

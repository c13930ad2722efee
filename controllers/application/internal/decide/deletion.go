package decide

import (
	"fmt"
	"slices"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

type (
	// ConfirmUnchanged is a conflict unless a live read shows the Application as it was observed.
	ConfirmUnchanged struct{}
	// Report records an Event before the Update is stored, since the Application may be gone after that.
	Report plan.Event
)

func (ConfirmUnchanged) String() string { return "confirm that the Application is unchanged" }
func (c Report) String() string         { return "record the Event " + c.Reason }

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

package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	// A repository's outage shows after sourceTolerance, and a failing read of the cluster after clusterTolerance.
	sourceTolerance  = 3 * time.Minute
	clusterTolerance = 5 * time.Second

	// ReasonUpdated is that of the Events that tell of a new sync or health status.
	ReasonUpdated = "ResourceUpdated"
)

// Observed is one comparison of an Application with its sources.
type Observed struct {
	App              *v1alpha1.Application
	ControlNamespace string
	Secrets          []*corev1.Secret
	// PausedBy names the Secret that has paused the destination. Moved says that the running operation has hooks to stop
	// at a former one. With either, nothing more has been read.
	PausedBy string
	Moved    bool

	Began  time.Time
	Demand Demand
	// Subject is nil if the Application is not admitted.
	Subject *compare.Subject
	Windows settings.Windows
	// Comparison is nil if Fault has prevented it. Both are set if only some kinds are unreadable.
	Comparison   *Comparison
	Fault        *Fault
	FailingSince time.Time
	// Owned holds the live objects, if only the sources have failed.
	Owned *Comparison
	// Behind says that the newest revisions are not to be had yet, and those in status were compared.
	Behind bool

	// These are read only if there is a Comparison, and no fault is being tolerated.
	Revisions RevisionCheck
	Warnings  Warnings
	Metadata  Metadata
}

// StatusHolds reports whether status has a good comparison of the present spec, which nobody waits to see renewed.
func (o *Observed) StatusHolds() bool { return !o.Demand.Requested && statusKnown(o.App) }

func statusKnown(app *v1alpha1.Application) bool {
	return Current(app) && app.Status.Sync.Status != v1alpha1.SyncUnknown
}

// Tolerates reports whether there is a fault that may yet pass without showing in status.
func (o *Observed) Tolerates(now time.Time) bool {
	return o.Fault != nil && o.Fault.Tolerance() > 0 && now.Before(o.FailingSince.Add(o.Fault.Tolerance())) && o.StatusHolds()
}

type refresh struct {
	decision
	*Observed
}

// Decide writes a comparison into the status, and starts an automated sync if one is due.
func Decide(o *Observed, now time.Time) Plan {
	d := &refresh{decision{stored: o.App, now: now}, o}
	if o.Behind {
		d.Within(RetryPause)
		d.Within(o.FailingSince.Add(sourceTolerance).Sub(now))
	}
	switch {
	case o.PausedBy != "":
		message := fmt.Sprintf("Reconciliation is paused: the cluster's Secret %s has %s", o.PausedBy, v1alpha1.AnnotationSkipReconcile)
		setCondition(d.edit(), conditionPaused, message, now)
		d.WaitFor("Paused", message)
	case o.Moved:
		d.Within(Recheck)
		d.WaitFor("DestinationChanged", "the operation to stop its hooks at the former destination")
	case o.Tolerates(now):
		tolerance := o.Fault.Tolerance()
		d.Within(min(o.FailingSince.Add(tolerance).Sub(now), RetryPause, tolerance/5))
		d.WaitFor("ReadFailing", o.Fault.Error())
	case o.Comparison == nil:
		d.failed()
		d.conclude()
	case d.updateMetadata():
	default:
		d.compared()
		d.conclude()
	}
	return d.Plan
}

func (d *refresh) failed() {
	condition := v1alpha1.ApplicationCondition{Type: v1alpha1.ConditionComparisonError, Message: d.Fault.Error()}
	if d.Fault.Cause == InvalidSpec {
		condition.Type = v1alpha1.ConditionInvalidSpecError
	}
	setFailed(d.edit(), d.Owned, d.now)
	setConditions(d.edit(), []v1alpha1.ApplicationCondition{condition}, d.now, v1alpha1.ConditionDeletionError, conditionTruncated, conditionInherited)
	d.WaitFor(string(condition.Type), condition.Message)
}

func (d *refresh) compared() {
	app, c := d.edit(), d.Comparison
	actionable, inherited := withoutInherited(app, c, d.now)
	setCompared(app, c, d.now)
	if app.DeletionTimestamp == nil {
		wanted := hookFinalizers(c.Items)
		d.removeFinalizers(func(name string) bool { return isHookFinalizer(name) && !slices.Contains(wanted, name) }, "the sources have no such delete hook")
		for _, name := range wanted {
			d.addFinalizer(name, "the sources have a delete hook")
		}
	}
	conditions := slices.Concat(c.Warnings, inherited, d.warnings())
	switch verdict := d.askPolicy(actionable); {
	case verdict.Refusal != "":
		conditions = append(conditions, v1alpha1.ApplicationCondition{Type: v1alpha1.ConditionSyncError, Message: verdict.Refusal})
		d.Within(verdict.Wait)
		d.WaitFor(string(v1alpha1.ConditionSyncError), verdict.Refusal)
	case verdict.Wait > 0:
		d.Within(verdict.Wait)
		d.WaitFor("SelfHealBackoff", "the pause between self-heals to end")
	case verdict.Start != nil && d.Behind && len(verdict.Start.Sync.Resources) == 0:
		d.WaitFor("RevisionUnknown", "the repository to say what its newest revision is")
	case verdict.Start != nil:
		d.start(verdict)
	}
	setConditions(app, conditions, d.now, v1alpha1.ConditionDeletionError)
}

// start requests the sync and begins it in the same write, unless a sync window is shut.
func (d *refresh) start(verdict policyVerdict) {
	if !d.Windows.Allow(d.now, false, time.Time{}) {
		d.Within(max(d.Windows.NextChange(d.now), Soon))
		d.WaitFor("SyncWindow", "a sync window to open")
		return
	}
	app, target := d.edit(), d.Comparison.Target
	app.Operation = verdict.Start
	noteDestination(app, d.Secrets)
	beginOperation(app, d.now)
	// Inline manifests have no revision, so the operation must find one itself.
	if !slices.Contains(target.Revisions, "") {
		pin(app, target)
	}
	message := fmt.Sprintf("Initiated automated sync to '%s'", strings.Join(Revisions(app), ", "))
	d.Add(plan.Action{Change: Stored("start an automated sync"), Reason: verdict.Reason, Event: plan.Event{Reason: "OperationStarted", Message: message}})
}

// conclude adds what follows every comparison, whether it has failed or not.
func (d *refresh) conclude() {
	app := d.edit()
	app.Spec.Project, app.Status.ControllerNamespace = app.Spec.ProjectName(), d.ControlNamespace
	if !d.Behind && (d.Demand.Due || !slices.Equal(Revisions(d.App), Revisions(app))) {
		app.Status.ReconciledAt = stamp(d.Began)
		delete(app.Annotations, v1alpha1.AnnotationRefresh)
		delete(app.Annotations, v1alpha1.AnnotationRefreshTimestamp)
	}
	if change := transition(d.App.Status, app.Status); change != "" && !d.Status.Starts(d.App) {
		d.Record(plan.Event{Reason: ReasonUpdated, Message: change})
	}
	d.reportLeftBehind()
	if d.Fault != nil && d.Fault.Tolerance() > 0 {
		d.Within(RetryPause)
	}
	if !d.Demand.NextPoll.IsZero() {
		d.Within(max(d.Demand.NextPoll.Sub(d.now), Soon))
	}
	d.WaitFor(awaited(app))
}

// Starts reports whether the update requests an operation that stored lacks.
func (u *Update) Starts(stored *v1alpha1.Application) bool {
	return stored.Operation == nil && u.App.Operation != nil
}

// awaited says what keeps an Application that has been compared from being settled, if anything.
func awaited(app *v1alpha1.Application) (reason, message string) {
	switch status := app.Status; {
	case app.DeletionTimestamp != nil:
		return "Deleting", "its finalizers to be removed"
	case argocd.Operating(app):
		return "Syncing", "the operation to end"
	case status.Sync.Status == v1alpha1.SyncUnknown:
		return string(v1alpha1.ConditionComparisonError), "all of its objects to be comparable; its conditions name the others"
	case status.Sync.Status == v1alpha1.OutOfSync && app.Spec.AutoSync() == nil:
		return "OutOfSync", "someone to sync it, as automated sync is off"
	case status.Sync.Status == v1alpha1.OutOfSync:
		return "OutOfSync", "a new commit or a sync by hand, as the automated policy leaves this drift alone"
	case status.Health.Status != v1alpha1.HealthHealthy:
		return string(status.Health.Status), "its objects to become Healthy"
	}
	return "", ""
}

// transition words a change of sync or health status. An Application's first status is none.
func transition(from, to v1alpha1.ApplicationStatus) string {
	var parts []string
	if from.Sync.Status != "" && from.Sync.Status != to.Sync.Status {
		parts = append(parts, fmt.Sprintf("Updated sync status: %s -> %s", from.Sync.Status, to.Sync.Status))
	}
	if from.Health.Status != "" && from.Health.Status != to.Health.Status {
		parts = append(parts, fmt.Sprintf("Updated health status: %s -> %s", from.Health.Status, to.Health.Status))
	}
	return strings.Join(parts, "; ")
}

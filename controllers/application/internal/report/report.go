// Package report turns comparisons into an Application's status.
package report

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Comparison is a finished comparison, and what went into it.
type Comparison struct {
	*compare.Comparison
	Subject *compare.Subject
	// Target has its revisions resolved, and Types says by position how each source was rendered.
	Target operation.Target
	Types  []string
	Assess decide.Assess
}

// comparedTo returns the part of app's spec that comparisons depend on.
func comparedTo(app *v1alpha1.Application) v1alpha1.ComparedTo {
	to := v1alpha1.ComparedTo{Sources: app.Spec.Sources, Destination: app.Spec.Destination, IgnoreDifferences: app.Spec.IgnoreDifferences}
	if !app.Spec.MultiSource() && app.Spec.Source != nil {
		to.Source = *app.Spec.Source
	}
	return to
}

// Current reports whether app's status is about its present spec.
func Current(app *v1alpha1.Application) bool {
	return equality.Semantic.DeepEqual(comparedTo(app), app.Status.Sync.ComparedTo)
}

// Revisions returns the revisions of app's last comparison, or nil.
func Revisions(app *v1alpha1.Application) []string {
	if sync := app.Status.Sync; sync.Revision != "" && !app.Spec.MultiSource() {
		return []string{sync.Revision}
	}
	return app.Status.Sync.Revisions
}

// Compared writes c into app's status, apart from the conditions.
func Compared(app *v1alpha1.Application, c Comparison, now time.Time) {
	status := &app.Status
	status.Sync = v1alpha1.SyncStatus{Status: c.Status(), ComparedTo: comparedTo(app)}
	if operation.NamespaceOutdated(app) {
		status.Sync.Status = v1alpha1.OutOfSync
	}
	status.SourceType, status.SourceTypes = "", nil
	if c.Target.Multi {
		status.Sync.Revisions = c.Target.Revisions
		for _, kind := range c.Types {
			status.SourceTypes = append(status.SourceTypes, v1alpha1.SourceType(kind))
		}
	} else {
		status.Sync.Revision, status.SourceType = c.Target.Revisions[0], v1alpha1.SourceType(c.Types[0])
	}
	status.Resources, status.ResourceHealthSource = c.Subject.Resources(c.Comparison, c.Assess), ""
	status.Summary = summary(c.Items)
	setHealth(app, c.Subject.Health(c.Comparison, status.Resources), now)
}

func setHealth(app *v1alpha1.Application, code v1alpha1.HealthStatusCode, now time.Time) {
	if app.Status.Health.Status != code {
		app.Status.Health = v1alpha1.HealthStatus{Status: code, LastTransitionTime: operation.Stamp(now)}
	}
}

// Failed writes that app could not be compared. Its list of objects stays, as it is what pruning and deletion
// go by. owned holds the live objects, if they could be read, and keeps health current.
func Failed(app *v1alpha1.Application, owned *Comparison, now time.Time) {
	status := &app.Status
	if !Current(app) {
		status.Sync.Revision, status.Sync.Revisions = "", nil
	}
	status.Sync.Status, status.Sync.ComparedTo = v1alpha1.SyncUnknown, comparedTo(app)
	items := map[apply.Key]compare.Item{}
	if owned != nil {
		for _, item := range owned.Items {
			items[item.Key] = item
		}
	}
	for i := range status.Resources {
		r := &status.Resources[i]
		if !r.Hook {
			r.Status, r.RequiresPruning = v1alpha1.SyncUnknown, false
		}
		if owned != nil && r.Kind != "CustomResourceDefinition" {
			r.Health = items[compare.KeyOf(*r)].Health(owned.Assess)
		}
	}
	if owned == nil || len(status.Resources) == 0 {
		setHealth(app, v1alpha1.HealthUnknown, now)
	} else {
		setHealth(app, owned.Subject.Health(owned.Comparison, status.Resources), now)
	}
}

// Conditions replaces app's conditions, apart from those of the types to keep. One that stays keeps its time.
func Conditions(app *v1alpha1.Application, wanted []v1alpha1.ApplicationCondition, now time.Time, keep ...v1alpha1.ConditionType) {
	old := app.Status.Conditions
	all := slices.DeleteFunc(slices.Clone(old), func(c v1alpha1.ApplicationCondition) bool { return !slices.Contains(keep, c.Type) })
	for _, c := range wanted {
		c.Message, c.LastTransitionTime = plan.Shorten(c.Message, longMessage), operation.Stamp(now)
		if i := slices.IndexFunc(old, func(o v1alpha1.ApplicationCondition) bool { return o.Type == c.Type && o.Message == c.Message }); i >= 0 {
			c = old[i]
		}
		if !slices.ContainsFunc(all, func(o v1alpha1.ApplicationCondition) bool { return o.Type == c.Type && o.Message == c.Message }) {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.ApplicationCondition) int { return cmp.Compare(a.Type, b.Type) })
	app.Status.Conditions = all
}

// Condition sets or, with no message, removes the conditions of one type.
func Condition(app *v1alpha1.Application, kind v1alpha1.ConditionType, message string, now time.Time) {
	var keep []v1alpha1.ConditionType
	for _, c := range app.Status.Conditions {
		if c.Type != kind {
			keep = append(keep, c.Type)
		}
	}
	var wanted []v1alpha1.ApplicationCondition
	if message != "" {
		wanted = append(wanted, v1alpha1.ApplicationCondition{Type: kind, Message: message})
	}
	Conditions(app, wanted, now, keep...)
}

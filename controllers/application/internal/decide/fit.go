package decide

import (
	"encoding/json"
	"slices"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

const (
	// maxSize is the largest Application that is written. etcd takes 1.5 MiB, and users must have room to edit.
	maxSize = 1300 << 10

	longMessage  = 4096
	shortMessage = 120
)

// Fit cuts app's status down until the object can be stored, least useful parts first. It reports false if
// that is impossible, which leaves only ending the running operation: its results are needed to resume it.
func Fit(app *v1alpha1.Application) bool {
	limitMessages(app, longMessage)
	cuts := []func(){
		func() { dropRoutine(app) },
		func() { limitMessages(app, shortMessage) },
		func() { dropHistory(app) },
		func() {
			dropResults(app, func(r v1alpha1.ResourceResult) bool { return r.HookType == "" && r.Status != v1alpha1.ResultSyncFailed })
		},
		func() { dropResources(app, fine) },
		func() { dropResults(app, func(v1alpha1.ResourceResult) bool { return true }) },
		func() { dropResources(app, func(v1alpha1.ResourceStatus) bool { return true }) },
	}
	for _, cut := range cuts {
		if size(app) <= maxSize {
			return true
		}
		cut()
	}
	return size(app) <= maxSize
}

func size(value any) int {
	data, _ := json.Marshal(value)
	return len(data)
}

func results(app *v1alpha1.Application) []v1alpha1.ResourceResult {
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil {
		return state.SyncResult.Resources
	}
	return nil
}

func limitMessages(app *v1alpha1.Application, limit int) {
	if state := app.Status.OperationState; state != nil {
		state.Message = plan.Shorten(state.Message, longMessage)
	}
	all := results(app)
	for i := range all {
		all[i].Message = plan.Shorten(all[i].Message, limit)
	}
	for _, r := range app.Status.Resources {
		if r.Health != nil {
			r.Health.Message = plan.Shorten(r.Health.Message, limit)
		}
	}
}

func dropRoutine(app *v1alpha1.Application) {
	all := results(app)
	for i := range all {
		if all[i].Images = nil; all[i].Status != v1alpha1.ResultSyncFailed && all[i].HookPhase != v1alpha1.OperationFailed {
			all[i].Message = ""
		}
	}
}

// dropHistory keeps the newest entry, from which the next id follows.
func dropHistory(app *v1alpha1.Application) {
	for excess := size(app) - maxSize; excess > 0 && len(app.Status.History) > 1; app.Status.History = app.Status.History[1:] {
		excess -= size(app.Status.History[0])
	}
}

func dropResults(app *v1alpha1.Application, drop func(v1alpha1.ResourceResult) bool) {
	if all := results(app); all != nil && (!argocd.Running(app) || app.Status.OperationState.FinishedAt != nil) {
		app.Status.OperationState.SyncResult.Resources = slices.DeleteFunc(all, drop)
	}
}

func fine(r v1alpha1.ResourceStatus) bool {
	return r.Status == v1alpha1.Synced && (r.Health == nil || r.Health.Status == v1alpha1.HealthHealthy)
}

// dropResources keeps one object of each kind: that has the kind watched, and labels find the others.
func dropResources(app *v1alpha1.Application, drop func(v1alpha1.ResourceStatus) bool) {
	seen := map[apply.Key]bool{}
	app.Status.Resources = slices.DeleteFunc(app.Status.Resources, func(r v1alpha1.ResourceStatus) bool {
		kind := apply.Key{Group: r.Group, Kind: r.Kind}
		repeated := seen[kind]
		seen[kind] = true
		return repeated && drop(r)
	})
	// It has no time, which would make every comparison a write.
	if !hasCondition(app, conditionTruncated) {
		app.Status.Conditions = append(app.Status.Conditions, v1alpha1.ApplicationCondition{
			Type: conditionTruncated, Message: "status.resources leaves objects out, or the Application would be too large to store",
		})
	}
}

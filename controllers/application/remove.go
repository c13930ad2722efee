package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/act"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/shard"
)

func deletionFinalizer(name string) bool {
	return decide.IsCascadeFinalizer(name) || decide.IsHookFinalizer(name)
}

// remove takes the next step in deleting an Application, and shows what stands in the way as a DeletionError.
func (v *visit) remove(ctx context.Context) (time.Duration, error) {
	if !slices.ContainsFunc(v.app.Finalizers, deletionFinalizer) {
		return 0, nil
	}
	began := time.Now()
	step, err := v.removalStep(ctx)
	switch {
	case pending(err) || shard.Interrupted(ctx, err) || apierrors.IsConflict(err):
		return 0, err
	case act.Stale(err) || errors.Is(err, act.ErrLater):
		return shortPause, nil
	case err != nil:
		step.Blocked = err.Error()
	}
	report.Condition(v.app, v1alpha1.ConditionDeletionError, step.Blocked, began)
	v.app.Finalizers = without(v.app.Finalizers, func(name string) bool { return slices.Contains(step.Drop, name) })
	again := retryPause
	if err == nil && len(step.Actions) > 0 {
		again = soon
	} else if len(step.Drop) == 0 {
		v.memory.operation.pace.worked(began)
	}
	return again, client.IgnoreNotFound(v.save(ctx))
}

func (v *visit) removalStep(ctx context.Context) (step decide.RemovalStep, err error) {
	if v.invalid != nil {
		return step, v.invalid
	}
	subject, err := v.Locate(v.app)
	if errors.Is(err, compare.ErrNoDestination) {
		// If it waited, registering the cluster again, at any later time, would delete what runs there.
		message := "Deleted without its objects: " + err.Error()
		if left := deployed(v.app, v.app.Spec.Destination.Server); len(left) > 0 {
			message += ". These stay: " + namesOf(left)
		}
		v.events.Warning(ctx, v.app, "ResourceDeleted", message)
		return decide.RemovalStep{Drop: without(v.app.Finalizers, func(name string) bool { return !deletionFinalizer(name) })}, nil
	}
	if err == nil {
		err = v.open(subject, live.Operations)
	}
	if err != nil {
		return step, err
	}
	removal, err := v.observeRemoval(ctx)
	if err != nil {
		return step, err
	}
	actor, err := act.New(subject, v.session)
	if err != nil {
		return step, err
	}
	if slices.Contains(v.app.Finalizers, v1alpha1.FinalizerResourcesBackground) {
		actor.Propagation = metav1.DeletePropagationBackground
	}
	if step, err = v.nextRemoval(ctx, removal); err != nil {
		return step, err
	}
	if err := v.checkReach(ctx, step); err != nil {
		return decide.RemovalStep{}, err
	}
	if err := actor.Do(ctx, step.Actions); err != nil {
		return step, err
	}
	for _, action := range step.Actions {
		if result := action.Task.Result; result != nil && result.Status == v1alpha1.ResultSyncFailed {
			return step, errors.New(action.Task.String() + ": " + result.Message)
		}
	}
	return step, nil
}

// nextRemoval gathers the evidence that the guards ask for, and tells of what a cascade spares.
func (v *visit) nextRemoval(ctx context.Context, removal *decide.Removal) (decide.RemovalStep, error) {
	step := removal.Next(v.health.Assess)
	for ; len(step.Inspect) > 0; step = removal.Next(v.health.Assess) {
		if err := v.inspectTasks(ctx, step.Inspect); err != nil {
			return decide.RemovalStep{}, err
		}
	}
	if v.unsearched != nil && slices.ContainsFunc(step.Drop, decide.IsCascadeFinalizer) {
		return decide.RemovalStep{}, fmt.Errorf("the status may not list all objects, and the search for the others is incomplete: %w; "+
			"mend that, or remove the Application's finalizer to leave them", v.unsearched)
	}
	if len(step.Spared) > 0 {
		v.events.Normal(ctx, v.app, "ResourcesKept", "Kept "+listed(step.Spared))
	}
	if slices.ContainsFunc(step.Drop, decide.IsCascadeFinalizer) {
		for _, warning := range v.memory.search.warnings() {
			v.events.Warning(ctx, v.app, "ResourceDeleted", warning.Message)
		}
	}
	if len(step.Actions) > 0 {
		// A person stops a cascade by taking the finalizer off, which the cache may not show yet.
		return step, children.ParentUnchanged(ctx, v.client, v.stored)
	}
	return step, nil
}

// observeRemoval renders only for delete hooks, so that a cascade needs no repository.
func (v *visit) observeRemoval(ctx context.Context) (*decide.Removal, error) {
	var rendered source.Result
	if slices.ContainsFunc(v.app.Finalizers, decide.IsHookFinalizer) {
		target := operation.Latest(v.app)
		if report.Current(v.app) {
			target.Revisions = report.Revisions(v.app)
		}
		err := errors.Join(v.subject.Project.AdmitSources(target.Sources), argocd.CheckPlugin(v.app))
		if err == nil {
			rendered, err = v.render(ctx, target, demand{since: time.Now().Add(-retryPause)})
		}
		if err != nil {
			return nil, err
		}
	}
	c, err := v.pair(ctx, rendered)
	if err != nil {
		return nil, err
	}
	removal := decide.NewRemoval(v.subject, c.Items)
	return removal, v.readHooks(ctx, removal.Hooks)
}

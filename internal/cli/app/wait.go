package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// goal is what to wait for.
type goal struct{ sync, health, suspended, operation bool }

func waitCommand(flags *kube.Flags) *cobra.Command {
	var g goal
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait NAME",
		Short: "Wait until an Application is Synced and Healthy",
		Long: `Wait until an Application is Synced and Healthy with no operation under way, or for just what the flags name,
and print each change.

Exit codes: 0 reached, 1 error, 2 it is Degraded or invalid or its sync failed, 3 timed out.`,
		Args: kube.OneName("Application"),
		RunE: connect(flags, func(ctx context.Context, t target, _ []string) error { return g.await(ctx, t, timeout) }),
	}
	cmd.Flags().BoolVar(&g.sync, "sync", false, "wait until it is Synced")
	cmd.Flags().BoolVar(&g.health, "health", false, "wait until it is Healthy")
	cmd.Flags().BoolVar(&g.suspended, "suspended", false, "wait until it is Suspended; with --health, either will do")
	cmd.Flags().BoolVar(&g.operation, "operation", false, "wait until no operation is under way")
	cmd.Flags().DurationVarP(&timeout, "timeout", "t", 0, "give up after this long; 0 is forever")
	return cmd
}

func (g goal) await(ctx context.Context, t target, timeout time.Duration) error {
	if g == (goal{}) {
		g = goal{sync: true, health: true, operation: true}
	}
	shown, sawOperation := newProgress(t.Out), false
	return t.Follow(ctx, timeout, func(app *v1alpha1.Application) (bool, error) {
		if sawOperation = sawOperation || argocd.Running(app); sawOperation {
			_ = shown.operation(app.Status.OperationState) // status reports the error
		}
		if err := shown.status(app); err != nil {
			return false, err
		}
		reached, failure := g.check(app)
		if state := app.Status.OperationState; g.operation && sawOperation && !argocd.Operating(app) && failed(state) {
			failure = errors.New(withMessage(state.Phase, state.Message))
		}
		if failure != nil {
			return true, &kube.ExitError{Code: kube.ExitDegraded, Err: errors.New(kube.OneLine(failure.Error()))}
		}
		return reached, nil
	})
}

// check reports a failure only for a state that will not mend without the user.
func (g goal) check(app *v1alpha1.Application) (reached bool, failure error) {
	status := &app.Status
	if !current(app) {
		return false, nil
	}
	health, synced, busy := status.Health.Status, status.Sync.Status == v1alpha1.Synced, argocd.Operating(app)
	well := !g.health && !g.suspended || g.health && health == v1alpha1.HealthHealthy || g.suspended && health == v1alpha1.HealthSuspended
	if well && (synced || !g.sync) && (!busy || !g.operation) {
		return true, nil
	}
	if busy {
		return false, nil
	}
	for _, condition := range status.Conditions {
		if condition.Type == v1alpha1.ConditionInvalidSpecError || condition.Type == v1alpha1.ConditionSyncError {
			return false, errors.New(withMessage(condition.Type, condition.Message))
		}
	}
	if state := status.OperationState; g.sync && !synced && app.Spec.AutoSync() == nil && failedAt(state, status.Sync) {
		return false, errors.New(withMessage("the last sync failed", state.Message))
	}
	if !well && health == v1alpha1.HealthDegraded && (synced || app.Spec.AutoSync() == nil) {
		return false, fmt.Errorf("%s is Degraded", app.Name)
	}
	return false, nil
}

// failedAt tells whether a sync to the revisions that were last compared has failed.
func failedAt(state *v1alpha1.OperationState, compared v1alpha1.SyncStatus) bool {
	return failed(state) && state.SyncResult != nil &&
		state.SyncResult.Revision == compared.Revision && slices.Equal(state.SyncResult.Revisions, compared.Revisions)
}

func failed(state *v1alpha1.OperationState) bool {
	return state != nil && state.Phase.Completed() && state.Phase != v1alpha1.OperationSucceeded
}

// current tells whether the status has caught up with the spec, the last operation and any requested refresh.
// Applications have no observedGeneration.
func current(app *v1alpha1.Application) bool {
	status := &app.Status
	if app.Annotations[v1alpha1.AnnotationRefresh] != "" {
		return false
	}
	if state := status.OperationState; state != nil && state.Phase.Completed() && status.ReconciledAt.Before(state.FinishedAt) {
		return false
	}
	to := status.Sync.ComparedTo
	if status.Sync.Status == v1alpha1.SyncUnknown && to.Destination == (v1alpha1.ApplicationDestination{}) {
		return true // Argo CD does not say which spec it has found invalid.
	}
	compared := v1alpha1.ApplicationSpec{Source: &to.Source, Sources: to.Sources}
	sameSources := len(app.Spec.AllSources()) == 0 || equality.Semantic.DeepEqual(compared.AllSources(), app.Spec.AllSources())
	return sameSources && to.Destination == app.Spec.Destination && equality.Semantic.DeepEqual(to.IgnoreDifferences, app.Spec.IgnoreDifferences)
}

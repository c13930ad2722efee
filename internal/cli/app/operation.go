package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

const operationExits = "Exit codes: 0 succeeded, 1 error, 2 the operation failed, 3 it is still under way. Ctrl-C does not stop it; `flotilla app terminate` does."

// operationOptions are what sync and rollback share.
type operationOptions struct {
	prune, dryRun, async bool
	timeout              time.Duration
}

func (o *operationOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.prune, "prune", false, "delete the objects that the sources no longer have")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "check every step, and change nothing")
	cmd.Flags().BoolVar(&o.async, "async", false, "do not wait for the outcome")
	cmd.Flags().DurationVarP(&o.timeout, "timeout", "t", 0, "stop waiting after this long; 0 is forever")
}

func (o *operationOptions) run(ctx context.Context, t target, build func(*v1alpha1.Application) (*v1alpha1.SyncOperation, error)) error {
	by := v1alpha1.OperationInitiator{Username: t.username(ctx)}
	var previous *v1alpha1.OperationState
	requested := time.Now().Truncate(time.Second)
	err := t.Edit(ctx, func(app *v1alpha1.Application) error {
		if previous = app.Status.OperationState; argocd.Operating(app) {
			return fmt.Errorf("%[1]s has an operation under way: see `flotilla app wait %[1]s` or `flotilla app terminate %[1]s`", app.Name)
		}
		if app.DeletionTimestamp != nil {
			return fmt.Errorf("%s is being deleted", app.Name)
		}
		sync, err := build(app)
		if err != nil {
			return err
		}
		sync.Prune, sync.DryRun = o.prune, o.dryRun
		app.Operation = &v1alpha1.Operation{Sync: sync, InitiatedBy: by}
		if policy := app.Spec.SyncPolicy; policy != nil {
			if sync.SyncOptions = policy.SyncOptions; policy.Retry != nil && !o.dryRun {
				app.Operation.Retry = *policy.Retry
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(t.Out, "%s: operation requested\n", t.Key.Name); err != nil || o.async {
		return err
	}
	return t.awaitOutcome(ctx, o.timeout, func(state *v1alpha1.OperationState) error {
		// Two operations within one second can leave equal states.
		withdrawn := state == nil || equality.Semantic.DeepEqual(state, previous) && state.StartedAt.Time.Before(requested)
		if withdrawn || state.Operation.InitiatedBy != by {
			return errors.New("the operation was removed or replaced before its outcome was seen")
		}
		if state.Phase != v1alpha1.OperationSucceeded {
			return &kube.ExitError{Code: kube.ExitDegraded, Err: errors.New(kube.OneLine(withMessage(state.Phase, state.Message)))}
		}
		return nil
	})
}

func terminateCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use: "terminate NAME", Aliases: []string{"terminate-op"}, Args: kube.OneName("Application"),
		Short: "Stop the operation under way; what it has applied stays",
	}
	timeout := cmd.Flags().DurationP("timeout", "t", 2*time.Minute, "how long to wait for it to end; 0 is forever")
	cmd.RunE = connect(flags, func(ctx context.Context, t target, _ []string) error {
		withdrawn := false
		err := t.Edit(ctx, func(app *v1alpha1.Application) error {
			switch withdrawn = !argocd.Running(app); {
			case !argocd.Operating(app):
				return fmt.Errorf("%s has no operation under way", app.Name)
			case withdrawn:
				app.Operation = nil
			default:
				app.Status.OperationState.Phase = v1alpha1.OperationTerminating
			}
			return nil
		})
		if err != nil {
			return err
		}
		if withdrawn {
			_, err := fmt.Fprintf(t.Out, "%s: the operation had not begun, and is withdrawn\n", t.Key.Name)
			return err
		}
		return t.awaitOutcome(ctx, *timeout, func(*v1alpha1.OperationState) error { return nil })
	})
	return cmd
}

// username is only for the history, so a server that does not tell it stops nothing.
func (t target) username(ctx context.Context) string {
	review := &authenticationv1.SelfSubjectReview{}
	_ = t.Client.Create(ctx, review)
	return review.Status.UserInfo.Username
}

func (t target) awaitOutcome(ctx context.Context, timeout time.Duration, check func(*v1alpha1.OperationState) error) error {
	shown := newProgress(t.Out)
	return t.Follow(ctx, timeout, func(app *v1alpha1.Application) (bool, error) {
		if argocd.Operating(app) {
			if !argocd.Running(app) { // the state is still the last operation's
				return false, nil
			}
			return false, shown.operation(app.Status.OperationState)
		}
		return true, errors.Join(shown.operation(app.Status.OperationState), check(app.Status.OperationState))
	})
}

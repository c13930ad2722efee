package dc

import (
	"context"
	"fmt"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

func setPaused(paused bool) func(context.Context, target) error {
	return func(ctx context.Context, t target) error {
		err := t.Edit(ctx, func(dc *dcv1.DeploymentConfig) error {
			dc.Spec.Paused = paused
			return nil
		})
		if err == nil {
			t.printf("%s", map[bool]string{true: "paused", false: "resumed"}[paused])
		}
		return err
	}
}

func cancel(ctx context.Context, t target) error {
	return t.editLatest(ctx, "cancelled", func(_ *dcv1.DeploymentConfig, rc *corev1.ReplicationController) error {
		if deployconfig.Ended(rc) {
			return fmt.Errorf("no rollout is running: %s", describePhase(rc))
		}
		rc.Annotations[openshift.DeploymentCancelledAnnotation] = "true"
		rc.Annotations[openshift.DeploymentStatusReasonAnnotation] = deployconfig.ReasonCancelled
		return nil
	})
}

// retryLatest leaves the last attempt's pods to the controller, so the user needs no right to delete pods.
func retryLatest(ctx context.Context, t target) error {
	return t.editLatest(ctx, "retried", func(dc *dcv1.DeploymentConfig, rc *corev1.ReplicationController) error {
		if dc.Spec.Paused {
			return errPaused
		}
		if deployconfig.Phase(rc) != openshift.DeploymentStatusFailed {
			return fmt.Errorf("only a failed rollout can be retried: %s", describePhase(rc))
		}
		rc.Annotations[openshift.DeploymentStatusAnnotation] = string(openshift.DeploymentStatusNew)
		delete(rc.Annotations, openshift.DeploymentCancelledAnnotation)
		delete(rc.Annotations, openshift.DeploymentStatusReasonAnnotation)
		return nil
	})
}

func describePhase(rc *corev1.ReplicationController) string {
	return fmt.Sprintf("version %d is %s", deployconfig.Version(rc), strings.ToLower(string(deployconfig.Phase(rc))))
}

// editLatest changes the latest version by compare-and-swap, and says what it did.
func (t target) editLatest(ctx context.Context, did string, edit func(*dcv1.DeploymentConfig, *corev1.ReplicationController) error) error {
	return reconcile.RetryOnConflict(func() error {
		dc, err := t.Get(ctx)
		if err != nil {
			return err
		}
		rc, err := t.latest(ctx, dc)
		if err != nil {
			return err
		}
		patch := reconcile.MergeFrom(rc.DeepCopy())
		if err := edit(dc, rc); err != nil {
			return err
		}
		if err = t.Client.Patch(ctx, rc, patch); err == nil {
			t.printf("version %d %s", deployconfig.Version(rc), did)
		}
		return err
	})
}

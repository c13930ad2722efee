package dc

import (
	"context"
	"fmt"
	"strings"

	openshift "github.com/openshift/api/apps/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

func setPaused(paused bool) func(context.Context, target) error {
	return func(ctx context.Context, t target) error {
		err := t.retryOnConflict(ctx, func(dc *dcv1.DeploymentConfig) error {
			return t.patch(ctx, dc, func() { dc.Spec.Paused = paused })
		})
		if err == nil {
			t.printf("%s", map[bool]string{true: "paused", false: "resumed"}[paused])
		}
		return err
	}
}

func cancel(ctx context.Context, t target) error {
	return t.retryOnConflict(ctx, func(dc *dcv1.DeploymentConfig) error {
		rc, err := t.latest(ctx, dc)
		if err != nil {
			return err
		}
		if deployconfig.Ended(rc) {
			return fmt.Errorf("no rollout is running: version %d is %s", deployconfig.Version(rc), strings.ToLower(string(deployconfig.Phase(rc))))
		}
		err = t.patch(ctx, rc, func() {
			rc.Annotations[openshift.DeploymentCancelledAnnotation] = "true"
			rc.Annotations[openshift.DeploymentStatusReasonAnnotation] = deployconfig.ReasonCancelled
		})
		if err == nil {
			t.printf("version %d cancelled", deployconfig.Version(rc))
		}
		return err
	})
}

// retryLatest leaves the last attempt's pods to the controller, so the user needs no right to delete pods.
func retryLatest(ctx context.Context, t target) error {
	return t.retryOnConflict(ctx, func(dc *dcv1.DeploymentConfig) error {
		if dc.Spec.Paused {
			return errPaused
		}
		rc, err := t.latest(ctx, dc)
		if err != nil {
			return err
		}
		if phase := deployconfig.Phase(rc); phase != openshift.DeploymentStatusFailed {
			return fmt.Errorf("only a failed rollout can be retried: version %d is %s", deployconfig.Version(rc), strings.ToLower(string(phase)))
		}
		err = t.patch(ctx, rc, func() {
			rc.Annotations[openshift.DeploymentStatusAnnotation] = string(openshift.DeploymentStatusNew)
			delete(rc.Annotations, openshift.DeploymentCancelledAnnotation)
			delete(rc.Annotations, openshift.DeploymentStatusReasonAnnotation)
		})
		if err == nil {
			t.printf("version %d retried", deployconfig.Version(rc))
		}
		return err
	})
}

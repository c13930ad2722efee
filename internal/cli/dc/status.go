package dc

import (
	"context"
	"errors"
	"fmt"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

func statusCommand(flags *kube.Flags) *cobra.Command {
	var timeout time.Duration
	var watch bool
	cmd := subcommand(flags, "status", "Follow the latest rollout: exit with 0 when it is complete, 2 if it fails, 3 at the time-out", func(ctx context.Context, t target) error {
		var shown string
		return t.Follow(ctx, timeout, func(dc *dcv1.DeploymentConfig) (bool, error) {
			text, done, err := progressOf(dc)
			if (done || err != nil) && t.behind(ctx, dc) {
				text, done, err = notSeen, false, nil
			}
			if err != nil {
				return false, &kube.ExitError{Code: kube.ExitDegraded, Err: err}
			}
			if text != shown {
				shown = text
				t.printf("%s", text)
			}
			return done || !watch, nil
		})
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "how long to wait (0 is for ever)")
	cmd.Flags().BoolVarP(&watch, "watch", "w", true, "wait until the rollout has ended")
	return cmd
}

const notSeen = "waiting for the controller to see the latest change"

// progressOf describes the rollout. The error says why it will not complete.
func progressOf(dc *dcv1.DeploymentConfig) (text string, done bool, err error) {
	status := &dc.Status
	progress, images := status.Condition(openshift.DeploymentProgressing), status.Condition(dcv1.ConditionImagesResolved)
	complete := progress != nil && progress.Reason == string(openshift.NewReplicationControllerAvailableReason)
	switch {
	case progress != nil && !complete && progress.Status != corev1.ConditionFalse:
		return fmt.Sprintf("%s (%d of %d pods updated, %d available in all)", progress.Message, status.UpdatedReplicas, dc.Spec.Replicas, status.AvailableReplicas), false, nil
	case status.ObservedGeneration < dc.Generation || dc.OpenRequest() != "":
		return notSeen, false, nil
	case progress != nil && !complete:
		return "", false, errors.New(progress.Message)
	case images != nil:
		return "waiting: " + images.Message, false, nil
	case complete:
		return progress.Message, true, nil
	case dc.Spec.Paused:
		return "", false, errPaused
	}
	return "", false, fmt.Errorf("no trigger starts the first version: use `flotilla dc latest %s`", dc.Name)
}

// behind reports whether the latest version has been retried since the status was written. A user who may not read
// ReplicationControllers gets the status as it is.
func (t target) behind(ctx context.Context, dc *dcv1.DeploymentConfig) bool {
	progress := dc.Status.Condition(openshift.DeploymentProgressing)
	if progress == nil || progress.Reason != string(openshift.ProgressDeadlineExceededReason) && progress.Reason != string(openshift.RolloutCancelledReason) {
		return false
	}
	var rc corev1.ReplicationController
	err := t.Client.Get(ctx, client.ObjectKey{Namespace: dc.Namespace, Name: deployconfig.VersionName(dc.Name, dc.Status.LatestVersion)}, &rc)
	return err == nil && deployconfig.Phase(&rc) != openshift.DeploymentStatusFailed
}

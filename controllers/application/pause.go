package application

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// pausedBy names the Secret that has paused the Application's cluster, or is "". Nothing is compared, synced or
// deleted there, and a running operation goes on when the pause ends.
func (v *visit) pausedBy() string { return settings.ClusterPausedBy(v.app.Spec.Destination, v.Secrets) }

// showPause says why the status is not kept up, and lets go of the cluster.
func (v *visit) showPause(ctx context.Context, secret string) error {
	v.memory.view.Detach()
	message := fmt.Sprintf("Reconciliation is paused: the cluster's Secret %s has %s", secret, v1alpha1.AnnotationSkipReconcile)
	report.Condition(v.app, report.ConditionPaused, message, time.Now())
	return client.IgnoreNotFound(v.save(ctx))
}

package application

import (
	"context"
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
)

// checkWritten fails if the sync has begun on an object that cannot be read now, and would take it for deleted.
func (v *visit) checkWritten(tasks []*decide.Task) error {
	for _, task := range tasks {
		if cause := v.unreadable[task.GroupKind()]; cause != nil && task.Result != nil {
			return cause
		}
	}
	return nil
}

// awaitReadable stops a sync at the first object that it would have to write blind. What it has applied so far
// may bring the object's API back. If not, a newer commit may, and the sync gives way to that.
func (v *visit) awaitReadable(ctx context.Context, s *decide.Sync, cause error, progress func(message string) error) (time.Duration, error) {
	hookRuns := slices.ContainsFunc(s.Results(), func(r v1alpha1.ResourceResult) bool { return isHook(r) && r.HookPhase == v1alpha1.OperationRunning })
	if !hookRuns && v.superseded(ctx, time.Now()) {
		return v.giveWay(ctx)
	}
	return v.putOff(ctx, cause, progress)
}

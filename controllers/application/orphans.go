package application

import (
	"context"
	"fmt"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

func (f *refresh) orphans(ctx context.Context) []v1alpha1.ApplicationCondition {
	wanted := f.subject.Project.Orphans()
	if wanted == nil || f.app.Spec.Destination.Namespace == "" {
		f.memory.counts.orphans.Store(0)
		return nil
	}
	keys, err := f.session.Orphans(ctx, f.demand.since)
	for _, key := range keys {
		if f.subject.Project.CountsAsOrphan(key, f.subject.Cluster) {
			f.orphaned = append(f.orphaned, key)
		}
	}
	count := len(f.orphaned)
	f.memory.counts.orphans.Store(int64(count))
	message := fmt.Sprintf("Application has %d orphaned resources", count)
	if err != nil {
		message += ", and some kinds cannot be listed"
	}
	if (count == 0 && err == nil) || wanted.Warn == nil || !*wanted.Warn {
		return nil
	}
	return []v1alpha1.ApplicationCondition{{Type: v1alpha1.ConditionOrphanedResourceWarning, Message: message}}
}

package operation

import (
	"fmt"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/gitops/compare"
)

// conditionInherited names drift that is older than the Application's first comparison here.
const conditionInherited v1alpha1.ConditionType = "InheritedDriftWarning"

// Observe notes when app was first compared by the present diff. For one that nothing else has compared, that is
// its creation.
func Observe(app *v1alpha1.Application, now time.Time) {
	switch status := &app.Status; {
	case status.ObservedAt != nil:
	case len(status.Resources) > 0:
		status.ObservedAt = Stamp(now)
	default:
		status.ObservedAt = new(app.CreationTimestamp)
	}
}

// ExcuseInherited marks as unmodified the items whose drift an earlier release, or Argo CD, may have taken for
// Synced. An upgrade must not change what was settled, so such drift waits for the next sync or the next edit.
func ExcuseInherited(app *v1alpha1.Application, items []compare.Item) []v1alpha1.ApplicationCondition {
	since := app.Status.ObservedAt
	if app.Spec.AutoSync() == nil || !since.After(app.CreationTimestamp.Time) {
		return nil
	}
	var excused []apply.Key
	for i, item := range items {
		if item.Unstated && item.Drifted() && !apply.WrittenAfter(item.Live, since.Time) {
			items[i].Diff.Modified, excused = false, append(excused, item.Key)
		}
	}
	if len(excused) == 0 {
		return nil
	}
	what := excused[0].String()
	if len(excused) > 1 {
		what += fmt.Sprintf(" and %d more", len(excused)-1)
	}
	return []v1alpha1.ApplicationCondition{{
		Type:    conditionInherited,
		Message: what + ": this drift is older than the upgrade that revealed it, and starts no automated sync. Review the diff, and sync.",
	}}
}

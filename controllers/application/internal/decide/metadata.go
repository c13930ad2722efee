package decide

import (
	"errors"
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Metadata is what a refresh needs to bring the metadata of live objects up to date.
type Metadata struct {
	// Unlabelled objects are the Application's, and no watch covers them. Unconfirmed says that there are some, but that
	// the Application may have been released.
	Unlabelled  []compare.Item
	Unconfirmed bool
	// Tried holds the changes that this refresh has tried.
	Tried plan.Outcomes
}

// updateMetadata plans a refresh's writes to the destination, and reports whether there are any. Once they have been
// tried, it only says when to try again. None of them holds up the status.
func (d *refresh) updateMetadata() bool {
	if d.Metadata.Unconfirmed {
		d.Within(time.Second)
	}
	if len(d.Metadata.Tried) > 0 {
		for _, outcome := range d.Metadata.Tried {
			d.Within(retryAfter(outcome))
		}
		return false
	}
	for _, item := range d.Metadata.Unlabelled {
		d.try(Label{item}, "no watch covers it", false)
	}
	for _, item := range d.Comparison.Items {
		if item.SharedWith != "" && item.Refusal == nil && d.App.DeletionTimestamp == nil && undeclared(item, d.Subject.Instance) {
			d.try(Declare{item}, "Application "+item.SharedWith+" tracks it, and must not delete it while this one wants it", false)
		}
		if item.Hook && Held(item.Live) && !argocd.Busy(d.App) && d.Subject.Owns(item.Live) {
			hook := leftHook(item)
			d.try(DismissHook{hook, isLate(d.App, item.Live) && hook.Deletion().Allowed()}, "no operation is left to release it", false)
		}
	}
	return d.Repeat
}

func undeclared(item compare.Item, instance string) bool {
	// Each of them is read before the object is deleted, and one that still wants it is enough.
	const most = 16
	names := argocd.Split(apply.Annotation(item.Live, v1alpha1.AnnotationWantedBy))
	return !slices.Contains(names, instance) && len(names) < most
}

func retryAfter(outcome plan.Outcome) time.Duration {
	fault, failed := errors.AsType[*Fault](outcome.Err)
	if !failed {
		return 0
	}
	switch outcome.Change.(type) {
	case Label:
		return time.Second
	case DismissHook:
		return Recheck
	}
	if fault.Cause == Stale {
		return shortPause
	}
	return time.Minute
}

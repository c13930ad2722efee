package decide

import (
	"slices"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

// AwaitedDependencies returns nil if a synthesis may start.
func (o Observed) AwaitedDependencies() *enov1.DependencyStatus {
	status := &enov1.DependencyStatus{Blocked: true, Reason: enov1.StatusWaitingOnDependencies}
	searched := map[enov1.Dependency]bool{}
	for _, dep := range o.Composition.Spec.DependsOn {
		blocker := enov1.Blocker{Namespace: dep.Namespace, Name: dep.Name}
		switch other := o.Dependencies[dep]; {
		case o.leadsBack(dep, searched):
			blocker.Reason, status.Reason = "CircularDependency", "CircularDependency"
		case other == nil:
			blocker.Reason = "DependencyNotFound"
		case other.Status.CurrentSynthesis == nil || other.Status.CurrentSynthesis.Ready == nil || tearingDown(other):
			blocker.Reason = "DependencyNotReady"
		default:
			continue
		}
		status.BlockedBy = append(status.BlockedBy, blocker)
	}
	if len(status.BlockedBy) == 0 {
		return nil
	}
	return status
}

// leadsBack reports whether dep is this Composition, or depends on it by any path not searched before.
func (o Observed) leadsBack(dep enov1.Dependency, searched map[enov1.Dependency]bool) bool {
	if dep == o.asDependency() || searched[dep] {
		return !searched[dep]
	}
	searched[dep] = true
	other := o.Dependencies[dep]
	return other != nil && slices.ContainsFunc(other.Spec.DependsOn, func(next enov1.Dependency) bool { return o.leadsBack(next, searched) })
}

// Awaits reports a dependent that has yet to be torn down. One that only someone else's finalizer holds has been.
func (o Observed) Awaits(other *enov1.Composition) bool {
	return other.UID != o.Composition.UID && slices.Contains(other.Spec.DependsOn, o.asDependency()) &&
		(other.DeletionTimestamp == nil || AwaitsCleanup(other))
}

func (o Observed) asDependency() enov1.Dependency {
	return enov1.Dependency{Namespace: o.Composition.Namespace, Name: o.Composition.Name}
}

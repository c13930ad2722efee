package composition

import (
	"context"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

const (
	// dependentLabel says whether a Composition has dependsOn, so that a deletion need not list those that have none.
	dependentLabel = "flotilla.dev/has-dependencies"

	maxBlockers = 50
	pageSize    = 500
)

func markDependent(comp *enov1.Composition) {
	metav1.SetMetaDataLabel(&comp.ObjectMeta, dependentLabel, strconv.FormatBool(len(comp.Spec.DependsOn) > 0))
}

// awaitedDependencies returns nil if a synthesis may start.
func (v *visit) awaitedDependencies(ctx context.Context) (*enov1.DependencyStatus, error) {
	status := &enov1.DependencyStatus{Blocked: true, Reason: enov1.StatusWaitingOnDependencies}
	searched := map[enov1.Dependency]bool{}
	for _, dep := range v.Composition.Spec.DependsOn {
		other, err := v.dependency(ctx, dep)
		if err != nil {
			return nil, err
		}
		circular, err := v.leadsBack(ctx, dep, searched)
		if err != nil {
			return nil, err
		}
		blocker := enov1.Blocker{Namespace: dep.Namespace, Name: dep.Name}
		switch {
		case circular:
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
		return nil, nil
	}
	return status, nil
}

// leadsBack reports whether dep is this Composition, or depends on it by any path not searched before.
func (v *visit) leadsBack(ctx context.Context, dep enov1.Dependency, searched map[enov1.Dependency]bool) (bool, error) {
	if dep == v.asDependency() || searched[dep] {
		return !searched[dep], nil
	}
	searched[dep] = true
	other, err := v.dependency(ctx, dep)
	if err != nil || other == nil {
		return false, err
	}
	for _, next := range other.Spec.DependsOn {
		if back, err := v.leadsBack(ctx, next, searched); back || err != nil {
			return back, err
		}
	}
	return false, nil
}

// dependency follows a Composition of any shard, for as long as this one waits. It returns nil if there is none.
func (v *visit) dependency(ctx context.Context, dep enov1.Dependency) (*enov1.Composition, error) {
	if dep.Namespace == "" || dep.Name == "" {
		return nil, nil
	}
	other := &enov1.Composition{}
	err := v.track(ctx, client.ObjectKey{Namespace: dep.Namespace, Name: dep.Name}, other)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return other, err
}

// remainingDependents returns nil if no other Composition depends on this one.
func (v *visit) remainingDependents(ctx context.Context) (*enov1.DependencyStatus, error) {
	var blockers []enov1.Blocker
	for _, namespace := range v.namespaces {
		found, err := v.dependentsIn(ctx, namespace)
		if err != nil {
			return nil, err
		}
		blockers = append(blockers, found...)
	}
	if len(blockers) == 0 {
		return nil, nil
	}
	// All have to go, so it is enough to be woken by one. If that one has just gone, nothing would.
	first, err := v.dependency(ctx, enov1.Dependency{Namespace: blockers[0].Namespace, Name: blockers[0].Name})
	if err == nil && (first == nil || !v.awaits(first)) {
		v.again = time.Second
	}
	return &enov1.DependencyStatus{Blocked: true, Reason: enov1.StatusWaitingOnDependents, BlockedBy: blockers[:min(len(blockers), maxBlockers)]}, err
}

func (v *visit) dependentsIn(ctx context.Context, namespace string) (blockers []enov1.Blocker, _ error) {
	// One that has no label has not been served yet, as just after a takeover.
	selector, err := labels.Parse(dependentLabel + "!=false")
	if err != nil {
		return nil, err
	}
	for page, err := range reconcile.Pages(ctx, v.client, &enov1.CompositionList{}, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}, client.Limit(pageSize)) {
		if err != nil {
			return nil, err
		}
		for _, other := range page.Items {
			if v.awaits(&other) {
				blockers = append(blockers, enov1.Blocker{Namespace: other.Namespace, Name: other.Name, Reason: "DependentNotDeleted"})
			}
		}
		if len(blockers) >= maxBlockers {
			break
		}
	}
	return blockers, nil
}

// awaits reports a dependent that has yet to be torn down. One that only someone else's finalizer holds has been.
func (v *visit) awaits(other *enov1.Composition) bool {
	return other.UID != v.Composition.UID && slices.Contains(other.Spec.DependsOn, v.asDependency()) &&
		(other.DeletionTimestamp == nil || awaitsCleanup(other))
}

func (v *visit) asDependency() enov1.Dependency {
	return enov1.Dependency{Namespace: v.Composition.Namespace, Name: v.Composition.Name}
}

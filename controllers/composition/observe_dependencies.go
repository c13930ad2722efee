package composition

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

const (
	maxBlockers = 50
	pageSize    = 500
)

// trackDependencies adds to found all that a Composition depends on, by any path.
func (r *reconciler) trackDependencies(ctx context.Context, comp *enov1.Composition, found map[enov1.Dependency]*enov1.Composition) (err error) {
	for _, dep := range comp.Spec.DependsOn {
		if _, seen := found[dep]; seen {
			continue
		}
		if found[dep], err = r.trackComposition(ctx, dep.Namespace, dep.Name); err == nil && found[dep] != nil {
			err = r.trackDependencies(ctx, found[dep], found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// trackComposition follows a Composition of any shard, for as long as this one waits. It returns nil if there is none.
func (r *reconciler) trackComposition(ctx context.Context, namespace, name string) (*enov1.Composition, error) {
	if namespace == "" || name == "" {
		return nil, nil
	}
	other := &enov1.Composition{}
	err := r.track(ctx, client.ObjectKey{Namespace: namespace, Name: name}, other)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return other, err
}

func (r *reconciler) observeDependents(ctx context.Context, o *decide.Observed) error {
	blockers, err := r.listDependents(ctx, o)
	if err != nil || len(blockers) == 0 {
		return err
	}
	// All have to go, so it is enough to be woken by one. If that one has just gone, nothing would.
	first, err := r.trackComposition(ctx, blockers[0].Namespace, blockers[0].Name)
	o.Dependents, o.DependentWatched = blockers, first != nil && o.Awaits(first)
	return err
}

func (r *reconciler) listDependents(ctx context.Context, o *decide.Observed) (blockers []enov1.Blocker, _ error) {
	// One that has no label has not been served yet, as just after a takeover.
	selector, err := labels.Parse(decide.DependentLabel + "!=false")
	if err != nil {
		return nil, err
	}
	for _, namespace := range r.namespaces {
		for page, err := range reconcile.Pages(ctx, r.client, &enov1.CompositionList{}, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}, client.Limit(pageSize)) {
			if err != nil {
				return nil, err
			}
			for _, other := range page.Items {
				if o.Awaits(&other) {
					blockers = append(blockers, enov1.Blocker{Namespace: other.Namespace, Name: other.Name, Reason: "DependentNotDeleted"})
				}
			}
			if len(blockers) >= maxBlockers {
				return blockers[:maxBlockers], nil
			}
		}
	}
	return blockers, nil
}

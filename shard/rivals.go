package shard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
)

// otherFleet is the name under which an older fleet over the same objects holds a brake.
const otherFleet = "other-fleet"

// lookingForFleets is the reason at every start.
const lookingForFleets = "looking for other fleets"

// guardAgainstRivals looks for fleets of this name in other namespaces, wherever it may read Leases.
// Of two that would serve one object, the younger waits.
func (f *Fleet) guardAgainstRivals() error {
	api, err := client.NewWithWatch(f.config, client.Options{})
	if err != nil {
		return err
	}
	leases := resource{GroupVersionResource: coordinationv1.SchemeGroupVersion.WithResource("leases")}
	f.Go(func(ctx context.Context) {
		mayWatch := func(namespace string) bool {
			return f.untilAnswered(ctx, func() error { return f.mayWatch(ctx, leases, namespace) })
		}
		if !mayWatch(metav1.NamespaceAll) {
			leases.namespaces = slices.DeleteFunc(f.WatchNamespaces(), func(namespace string) bool {
				return namespace == f.opts.Namespace || !mayWatch(namespace)
			})
			if ctx.Err() != nil {
				return
			}
			if len(leases.namespaces) == 0 {
				f.waitFor(nil)
				return
			}
		}
		cache := informer.New(informer.Config{
			Source: outside{informer.Native{Client: api, Empty: &coordinationv1.LeaseList{}}, f.opts.Namespace}, Namespaces: leases.namespaces,
			Selector: labels.SelectorFromSet(labels.Set{election.FleetLabel: f.opts.Fleet}), OnEvent: func() {}, Logger: f.log,
		})
		f.background.run(cache.Run)
		f.onNewTerm(cache.Relist)
		places := leases.namespaces
		if len(places) == 0 {
			places = everywhere()
		}
		for _, namespace := range places {
			// A namespace that is lost has no fleet.
			f.untilAnswered(ctx, func() error { return cache.WaitIn(ctx, namespace, 0) })
		}
		var rivals ownership.Rivals
		for own := range f.member.Views(ctx) {
			f.waitFor(rivals.Update(own, f.viewsOf(cache), time.Now()))
		}
	})
	for _, r := range f.runners {
		r.brake.set(otherFleet, lookingForFleets)
	}
	return nil
}

// untilAnswered reports whether a look for other fleets was allowed. A failed one does not show that there are none, so it is repeated.
func (f *Fleet) untilAnswered(ctx context.Context, look func() error) bool {
	for ctx.Err() == nil {
		err := look()
		if err == nil || errors.Is(err, ErrMissingPermissions) || apierrors.IsForbidden(err) || ctx.Err() != nil {
			return err == nil
		}
		f.log.Error(err, "cannot look for other fleets; trying again")
		informer.Sleep(ctx, f.opts.Timings.RenewPeriod)
	}
	return false
}

func (f *Fleet) viewsOf(cache *informer.Cache) map[string]election.View {
	leases := map[string][]coordinationv1.Lease{}
	for _, entry := range cache.All() {
		if lease, ok := entry.Object.(*coordinationv1.Lease); ok {
			leases[lease.Namespace] = append(leases[lease.Namespace], *lease)
		}
	}
	views := map[string]election.View{}
	for namespace := range leases {
		views[namespace] = election.ViewOf(f.opts.Fleet, leases[namespace])
	}
	return views
}

func (f *Fleet) waitFor(rivals map[string]ownership.Rival) {
	for _, r := range f.runners {
		reason, younger := "", ""
		for _, namespace := range slices.Sorted(maps.Keys(rivals)) {
			switch rival := rivals[namespace]; {
			case !rival.Overlaps(r.name, f.opts.WatchNamespaces, r.claims):
			case rival.Precedes(namespace < f.opts.Namespace):
				reason = fmt.Sprintf("an older fleet in namespace %s serves the same objects; remove one of the two, or give them different instance ids", namespace)
			default:
				younger = namespace
			}
		}
		r.hold(otherFleet, reason)
		if younger != "" && younger != r.youngerRival {
			f.log.Error(nil, "a younger fleet is set to serve the same objects; remove one of the two, or give them different instance ids",
				"controller", r.name, "namespace", younger)
		}
		r.youngerRival = younger
	}
}

// outside leaves one namespace out.
type outside struct {
	informer.Source
	namespace string
}

func (s outside) List(ctx context.Context, namespace string, opts metav1.ListOptions, each func(informer.Item)) (metav1.ListMeta, error) {
	opts.FieldSelector = "metadata.namespace!=" + s.namespace
	return s.Source.List(ctx, namespace, opts, each)
}

func (s outside) Watch(ctx context.Context, namespace string, opts metav1.ListOptions, each func(watch.EventType, informer.Item)) error {
	opts.FieldSelector = "metadata.namespace!=" + s.namespace
	return s.Source.Watch(ctx, namespace, opts, each)
}

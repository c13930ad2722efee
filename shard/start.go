package shard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

const (
	// startTimeout is for each controller, as a busy API server may need longer for all of them together.
	startTimeout = time.Minute
	// discoveryLag is how long after a CRD's change its kind may still be missing from discovery.
	discoveryLag = time.Second
	// discoveryPeriod is the time between looks for new kinds where CRDs cannot be watched.
	discoveryPeriod = 15 * time.Second
)

// waiting is the reason why a controller cannot start yet.
type waiting struct{ error }

// prepare starts the controllers that can start. The replica joins the fleet only afterwards,
// so that it is given no slots before it can work.
func (f *Fleet) prepare(ctx context.Context) error {
	first, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := f.require(first, f.membershipNeeds()); err != nil {
		return err
	}
	// The feed opens first, so that no CRD arrives unseen between the first look and the watch.
	changed := make(chan struct{}, 1)
	crds := f.crdFeed(first, changed)
	reasons := map[*runner]string{}
	for _, r := range f.runners {
		err := r.start(ctx)
		if _, later := errors.AsType[waiting](err); later {
			r.explain(reasons, err)
		} else if err != nil {
			return fmt.Errorf("controller %s: %w", r.name, err)
		}
	}
	if len(reasons) > 0 {
		f.background.run(func(ctx context.Context) { f.startLate(ctx, reasons, crds, changed) })
	}
	return nil
}

// crdFeed returns nil if CRDs cannot be watched, as in an install without cluster-wide rights.
func (f *Fleet) crdFeed(ctx context.Context, changed chan<- struct{}) *informer.Feed {
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	feed := &informer.Feed{
		Source:   f.metadataOf(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}),
		OnChange: func(client.Object, bool) { signal() }, OnGap: signal, Logger: f.log,
	}
	crds := resource{GroupVersionResource: schema.GroupVersionResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}}
	if f.require(ctx, crds.needs(everywhere(), "list", "watch")) != nil || feed.Open(ctx) != nil {
		return nil
	}
	f.onNewTerm(feed.Reopen)
	return feed
}

// startLate starts the waiting controllers as their kinds appear.
func (f *Fleet) startLate(ctx context.Context, reasons map[*runner]string, crds *informer.Feed, changed <-chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if crds != nil {
		go crds.Run(ctx)
	}
	for poll := crds == nil; len(reasons) > 0; {
		var tick <-chan time.Time
		if poll {
			tick = time.After(discoveryPeriod)
		}
		select {
		case <-changed:
			informer.Sleep(ctx, discoveryLag)
		case <-tick:
		case <-ctx.Done():
			return
		}
		poll = crds == nil
		for r := range reasons {
			err := r.start(ctx)
			if err == nil {
				delete(reasons, r)
				continue
			}
			r.explain(reasons, err)
			if _, later := errors.AsType[waiting](err); !later {
				poll = true
			}
		}
	}
}

func (r *runner) explain(reasons map[*runner]string, err error) {
	if reasons[r] != err.Error() {
		reasons[r] = err.Error()
		r.fleet.log.Info("controller is off", "controller", r.name, "reason", err)
	}
}

func (r *runner) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	f := r.fleet
	served := map[*kind]resource{}
	var needs []need
	for _, k := range r.kinds() {
		found, hasStatus, err := f.discover(ctx, k.gvk)
		if err != nil {
			return err
		}
		if k == r.root {
			r.clusterScoped.Store(!found.Namespaced)
			r.inlineStatus.Store(!hasStatus)
		}
		if served[k], err = f.resourceFor(k.gvk, k.opts.Namespaces); err != nil {
			return err
		}
		needs = append(needs, served[k].needs(f.essential(served[k]), "get", "list", "watch", "patch")...)
	}
	if r.precondition != nil {
		if err := r.precondition(ctx); err != nil {
			return waiting{err}
		}
	}
	if err := f.require(ctx, needs); err != nil {
		return err
	}
	for k, resource := range served {
		if err := k.start(resource); err != nil {
			return err
		}
	}
	for k, resource := range served {
		if err := k.ready(ctx, f.essential(resource)); err != nil {
			return fmt.Errorf("listing %s: %w", k.gvk.Kind, err)
		}
	}
	r.active.Store(true)
	f.background.run(r.run)
	f.log.Info("controller started", "controller", r.name)
	return nil
}

func (f *Fleet) discover(ctx context.Context, gvk schema.GroupVersionKind) (_ metav1.APIResource, hasStatus bool, _ error) {
	list, err := f.discovery.ServerResourcesForGroupVersionWithContext(ctx, gvk.GroupVersion().String())
	if err == nil {
		if i := slices.IndexFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == gvk.Kind }); i >= 0 {
			found := list.APIResources[i]
			return found, slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == found.Name+"/status" }), nil
		}
	} else if !apierrors.IsNotFound(err) {
		return metav1.APIResource{}, false, fmt.Errorf("discovering %s: %w", gvk.GroupVersion(), err)
	}
	return metav1.APIResource{}, false, waiting{fmt.Errorf("the CRD of %s is not installed", gvk.GroupKind())}
}

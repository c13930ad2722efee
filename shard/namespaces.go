package shard

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

const (
	// manyNamespaces is the number above which one watch of the cluster costs less than one for each.
	manyNamespaces = 20
	reviewTimeout  = 10 * time.Second
)

func everywhere() []string { return []string{metav1.NamespaceAll} }

// essential returns where a resource must be readable for the replica to start. Watched namespaces come and
// go with their teams, so those are left out, but for the fleet's own.
func (f *Fleet) essential(r resource) []string {
	if len(r.namespaces) == 0 {
		return everywhere()
	}
	return slices.DeleteFunc(slices.Clone(r.namespaces), func(namespace string) bool {
		_, watched := slices.BinarySearch(f.opts.WatchNamespaces, namespace)
		return watched && namespace != f.opts.Namespace
	})
}

// watchesAcross reports whether the namespaces are many, and the fleet may watch them all at once.
func (f *Fleet) watchesAcross(r resource) bool {
	return len(r.namespaces) > manyNamespaces && f.mayWatch(context.Background(), r, metav1.NamespaceAll) == nil
}

// mayWatch asks rather than tries, which would leave a denied request in the audit log.
func (f *Fleet) mayWatch(ctx context.Context, r resource, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	return f.require(ctx, r.needs([]string{namespace}, "list", "watch"))
}

// unreadable returns the namespaces in which some kind cannot be listed.
func (f *Fleet) unreadable() []string {
	failures := map[string]error{}
	for _, k := range f.kinds {
		if k.started.Load() {
			maps.Copy(failures, k.sliced.Failures())
			maps.Copy(failures, k.strays.Failures())
		}
	}
	delete(failures, metav1.NamespaceAll)
	return slices.Sorted(maps.Keys(failures))
}

// perNamespace calls of at most once for each namespace.
func perNamespace(of func(namespace string) slots.Set) func(namespace string) slots.Set {
	known := map[string]slots.Set{}
	return func(namespace string) slots.Set {
		set, ok := known[namespace]
		if !ok {
			set = of(namespace)
			known[namespace] = set
		}
		return set
	}
}

package shard

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// Client returns the client for the fleet's own cluster. Its reads are live. Its writes pass
// only with a reconcile's context, and what they return goes into the caches at once. Apply is the
// exception, whose result comes with the watch: send a server-side apply as a Patch.
func (f *Fleet) Client() client.Client { return f.client }

// Gate returns a configuration whose writes pass only with a reconcile's context. Use it
// for other clusters and other users. Each call opens new connections, so keep the result.
func (f *Fleet) Gate(config *rest.Config) (*rest.Config, error) {
	gated, err := election.Gate(config)
	if err != nil {
		return nil, err
	}
	gated.Transport = f.metrics.count(gated.Transport)
	return gated, nil
}

func (f *Fleet) connect() error {
	if f.config.WarningHandler == nil && f.config.WarningHandlerWithContext == nil {
		f.config.WarningHandlerWithContext = rest.WarningLogger{}
	}
	gated, err := f.Gate(f.config)
	if err != nil {
		return err
	}
	if f.http, err = rest.HTTPClientFor(gated); err != nil {
		return err
	}
	if f.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(gated, f.http); err != nil {
		return err
	}
	if f.reader, err = client.NewWithWatch(gated, client.Options{HTTPClient: f.http, Scheme: f.scheme}); err != nil {
		return err
	}
	f.client = interceptor.NewClient(f.reader, f.writeThrough())
	return nil
}

func (f *Fleet) writeThrough() interceptor.Funcs {
	return interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, opts ...client.CreateOption) error {
			return f.wrote(object, new(client.CreateOptions).ApplyOptions(opts).DryRun, true, c.Create(ctx, object, opts...))
		},
		Update: func(ctx context.Context, c client.WithWatch, object client.Object, opts ...client.UpdateOption) error {
			return f.wrote(object, new(client.UpdateOptions).ApplyOptions(opts).DryRun, true, c.Update(ctx, object, opts...))
		},
		Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return f.wrote(object, new(client.PatchOptions).ApplyOptions(opts).DryRun, true, c.Patch(ctx, object, patch, opts...))
		},
		Delete: func(ctx context.Context, c client.WithWatch, object client.Object, opts ...client.DeleteOption) error {
			return f.wrote(object, new(client.DeleteOptions).ApplyOptions(opts).DryRun, false, c.Delete(ctx, object, opts...))
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, name string, object client.Object, opts ...client.SubResourceUpdateOption) error {
			options := new(client.SubResourceUpdateOptions).ApplyOptions(opts)
			return f.wrote(object, options.DryRun, options.SubResourceBody == nil, c.SubResource(name).Update(ctx, object, opts...))
		},
		SubResourcePatch: func(ctx context.Context, c client.Client, name string, object client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
			options := new(client.SubResourcePatchOptions).ApplyOptions(opts)
			return f.wrote(object, options.DryRun, options.SubResourceBody == nil, c.SubResource(name).Patch(ctx, object, patch, opts...))
		},
	}
}

// wrote tells the caches of a write, and returns its error. If known, object holds the result.
func (f *Fleet) wrote(object client.Object, dryRun []string, known bool, err error) error {
	gvk, unknownKind := f.reader.GroupVersionKindFor(object)
	if err == nil && len(dryRun) == 0 && unknownKind == nil {
		f.mu.RLock()
		listeners := f.written[gvk]
		f.mu.RUnlock()
		for _, listener := range listeners {
			listener(object, known)
		}
		f.tracker.wrote(gvk, object, known)
	}
	return err
}

func (f *Fleet) onWrite(gvk schema.GroupVersionKind, listener func(object client.Object, known bool)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written[gvk] = append(f.written[gvk], listener)
}

// A resource is a kind as the API server serves it.
type resource struct {
	schema.GroupVersionResource
	// namespaces is where to watch it, or nothing for everywhere.
	namespaces []string
	// across says that one watch of the whole cluster serves them.
	across bool
}

func (f *Fleet) resourceFor(gvk schema.GroupVersionKind, namespaces []string) (resource, error) {
	mapping, err := f.reader.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	switch {
	case err != nil:
		return resource{}, err
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		namespaces = nil
	case len(namespaces) == 0:
		namespaces = f.opts.WatchNamespaces
	}
	served := resource{GroupVersionResource: mapping.Resource, namespaces: namespaces}
	served.across = f.watchesAcross(served)
	return served, nil
}

// sourceFor returns the cheapest source of whole objects that a bad object cannot stop.
func (f *Fleet) sourceFor(gvk schema.GroupVersionKind, served resource, empty client.Object) (informer.Source, error) {
	if _, ok := empty.(*metav1.PartialObjectMetadata); ok {
		return f.metadataOf(gvk), nil
	}
	if list, err := clientgoscheme.Scheme.New(listKind(gvk)); err == nil {
		if list, ok := list.(client.ObjectList); ok {
			return informer.Native{Client: f.reader, Empty: list}, nil
		}
	}
	return informer.NewJSON(f.config, f.http, served.GroupVersionResource, empty)
}

func (f *Fleet) metadataOf(gvk schema.GroupVersionKind) informer.Source {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(listKind(gvk))
	return informer.Native{Client: f.reader, Empty: list}
}

func listKind(gvk schema.GroupVersionKind) schema.GroupVersionKind {
	return gvk.GroupVersion().WithKind(gvk.Kind + "List")
}

func newObject[T client.Object]() T {
	object, _ := reflect.TypeAssert[T](reflect.New(reflect.TypeFor[T]().Elem()))
	return object
}

func sameType(a, b client.Object) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

// copyOf returns a copy of an entry's object, which the caller is free to change.
func copyOf[T client.Object](entry *informer.Entry) (T, error) {
	object, _ := entry.Object.DeepCopyObject().(T)
	if entry.Err != nil {
		return object, fmt.Errorf("cannot decode %s: %w", entry.Key(), entry.Err)
	}
	return object, nil
}

// covers refuses a namespace that is not watched, in which every object would seem to be missing.
func (r resource) covers(namespace string) error {
	if namespace != "" && len(r.namespaces) > 0 && !slices.Contains(r.namespaces, namespace) {
		return fmt.Errorf("namespace %q is not among those that the fleet watches", namespace)
	}
	return nil
}

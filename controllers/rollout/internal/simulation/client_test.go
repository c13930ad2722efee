package simulation

import (
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// objectClient is as much of a client as the validation and the routers use.
type objectClient struct {
	client.Client
	cluster *cluster
}

func (c objectClient) read(_ context.Context, key client.ObjectKey, into client.Object) error {
	name := keyOf(into)
	name.Name = key.Name
	stored := c.cluster.state.Objects[name]
	if ro := c.cluster.state.Rollout; name.Kind == "Rollout" && ro != nil {
		stored = ro
	}
	if stored == nil {
		return apierrors.NewNotFound(schema.GroupResource{Resource: name.Kind}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(stored.DeepCopyObject()).Elem())
	return nil
}

func (c objectClient) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return c.read(ctx, key, into)
}

// List finds nothing. It is asked only for what an earlier controller has left.
func (objectClient) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (c objectClient) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	c.cluster.Create(object)
	return nil
}

func (c objectClient) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	c.cluster.Update(object)
	return nil
}

func (c objectClient) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	c.cluster.Delete(object)
	return nil
}

func (objectClient) RESTMapper() meta.RESTMapper { return mapper{} }

type mapper struct{ meta.RESTMapper }

func (mapper) RESTMapping(kind schema.GroupKind, _ ...string) (*meta.RESTMapping, error) {
	return &meta.RESTMapping{GroupVersionKind: kind.WithVersion("v1")}, nil
}

// Package informer caches the objects of a set of slots that changes at run time.
//
// client-go's informers fall short in three ways: their selector is fixed, one object
// that does not decode stops them, and they cannot take in the replies to our own writes.
package informer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// An Item is an object as it was read. If it did not decode, Object has only its metadata.
type Item struct {
	Object client.Object
	Err    error
}

// A Source lists and watches one kind.
type Source interface {
	// List reads one page. After an error, the items that it has given are not all.
	List(ctx context.Context, namespace string, opts metav1.ListOptions, each func(Item)) (metav1.ListMeta, error)
	// Watch returns nil when the server ends the stream.
	Watch(ctx context.Context, namespace string, opts metav1.ListOptions, each func(watch.EventType, Item)) error
}

// JSON reads a resource one object at a time, so that one that does not decode harms no other.
type JSON struct {
	rest     rest.Interface
	resource string
	empty    client.Object
}

// NewJSON returns a source of objects of empty's type.
func NewJSON(config *rest.Config, httpClient *http.Client, resource schema.GroupVersionResource, empty client.Object) (*JSON, error) {
	api, err := apiutil.RESTClientForGVK(resource.GroupVersion().WithKind(""), true, false, config, scheme.Codecs, httpClient)
	return &JSON{api, resource.Resource, empty}, err
}

func (s *JSON) scoped(request *rest.Request, namespace string) *rest.Request {
	return request.NamespaceIfScoped(namespace, namespace != "").Resource(s.resource).SetHeader("Accept", runtime.ContentTypeJSON)
}

func (s *JSON) collection(namespace string, opts metav1.ListOptions) *rest.Request {
	return s.scoped(s.rest.Get(), namespace).SpecificallyVersionedParams(&opts, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// Get reads one object.
func (s *JSON) Get(ctx context.Context, key types.NamespacedName) (Item, error) {
	return s.item(s.scoped(s.rest.Get(), key.Namespace).Name(key.Name).Do(ctx))
}

// Patch sends a merge patch, and returns the result.
func (s *JSON) Patch(ctx context.Context, key types.NamespacedName, patch []byte) (Item, error) {
	return s.item(s.scoped(s.rest.Patch(types.MergePatchType), key.Namespace).Name(key.Name).Body(patch).Do(ctx))
}

func (s *JSON) item(result rest.Result) (Item, error) {
	if err := result.Error(); err != nil {
		return Item{}, err
	}
	body, _ := result.Raw()
	return s.decode(body)
}

// List implements Source. It decodes while the server is still sending, and never holds the page's text.
func (s *JSON) List(ctx context.Context, namespace string, opts metav1.ListOptions, each func(Item)) (metav1.ListMeta, error) {
	body, err := s.collection(namespace, opts).Stream(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer func() { _ = body.Close() }()
	return readList(body, func(data []byte) error {
		item, err := s.decode(data)
		if err == nil {
			each(item)
		}
		return err
	})
}

// Watch implements Source.
func (s *JSON) Watch(ctx context.Context, namespace string, opts metav1.ListOptions, each func(watch.EventType, Item)) error {
	opts.Watch = true
	body, err := s.collection(namespace, opts).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	for decoder := json.NewDecoder(body); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if event.Type == watch.Error {
			failure := &apierrors.StatusError{}
			if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
				return err
			}
			return failure
		}
		item, err := s.decode(event.Object)
		if err != nil {
			return err
		}
		each(event.Type, item)
	}
}

func (s *JSON) decode(data []byte) (Item, error) {
	object, _ := s.empty.DeepCopyObject().(client.Object)
	var err error
	if loose, ok := object.(runtime.Unstructured); ok {
		// The items of a built-in kind's list do not name their kind.
		content := loose.UnstructuredContent()
		err = kjson.Unmarshal(data, &content)
		loose.SetUnstructuredContent(content)
	} else {
		err = kjson.Unmarshal(quantity.DefuseJSON(data), object)
	}
	if err == nil {
		return Item{Object: object}, nil
	}
	metadata := &metav1.PartialObjectMetadata{}
	return Item{Object: metadata, Err: err}, kjson.Unmarshal(data, metadata)
}

// Native reads built-in kinds, and the metadata of any kind. Those always decode, and travel as protobuf.
type Native struct {
	Client client.WithWatch
	// Empty is an empty list of the kind.
	Empty client.ObjectList
}

func (s Native) request(namespace string, opts metav1.ListOptions) (client.ObjectList, *client.ListOptions) {
	list, _ := s.Empty.DeepCopyObject().(client.ObjectList)
	return list, &client.ListOptions{Namespace: namespace, Limit: opts.Limit, Continue: opts.Continue, Raw: &opts}
}

// List implements Source.
func (s Native) List(ctx context.Context, namespace string, opts metav1.ListOptions, each func(Item)) (metav1.ListMeta, error) {
	list, options := s.request(namespace, opts)
	if err := s.Client.List(ctx, list, options); err != nil {
		return metav1.ListMeta{}, err
	}
	// With copies, one cached object does not keep its whole page in memory.
	err := meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		object, _ := item.(client.Object)
		each(Item{Object: object})
		return nil
	})
	return metav1.ListMeta{ResourceVersion: list.GetResourceVersion(), Continue: list.GetContinue()}, err
}

// Watch implements Source.
func (s Native) Watch(ctx context.Context, namespace string, opts metav1.ListOptions, each func(watch.EventType, Item)) error {
	list, options := s.request(namespace, opts)
	stream, err := s.Client.Watch(ctx, list, options)
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		object, ok := event.Object.(client.Object)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		each(event.Type, Item{Object: object})
	}
	return nil
}

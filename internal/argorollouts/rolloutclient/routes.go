package rolloutclient

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// Routes reads a Rollout's route objects. The result keeps ro, which must not change until the plan has been carried out.
func (c Client) Routes(ctx context.Context, ro *v1alpha1.Rollout, inputs traffic.Inputs) (traffic.Routes, error) {
	objects := traffic.NewObjects(ro, c.SharedRouteNamespaces, inputs)
	c.readAll(ctx, objects, objects.Unread)
	return objects.Routes()
}

// CheckRoutes reports route objects that are missing or do not fit a valid Rollout.
func (c Client) CheckRoutes(ctx context.Context, ro *v1alpha1.Rollout) (field.ErrorList, error) {
	objects := traffic.NewObjects(ro, c.SharedRouteNamespaces, traffic.Inputs{})
	c.readAll(ctx, objects, objects.UnreadByCheck)
	return objects.Check()
}

func (c Client) readAll(ctx context.Context, objects *traffic.Objects, unread func() []traffic.Query) {
	for queries := unread(); len(queries) > 0; queries = unread() {
		for i, query := range queries {
			if !slices.Contains(queries[:i], query) {
				found, err := c.answer(ctx, query)
				objects.Add(query, found, err)
			}
		}
	}
}

func (c Client) answer(ctx context.Context, query traffic.Query) ([]client.Object, error) {
	if query.List {
		return c.list(ctx, query)
	}
	object, err := c.empty(query.Ref)
	if err == nil {
		err = c.Read(ctx, query.Key, object)
	}
	return []client.Object{object}, err
}

func (c Client) list(ctx context.Context, query traffic.Query) (objects []client.Object, _ error) {
	kind, err := c.preferredVersion(query.Ref)
	if err != nil {
		return nil, err
	}
	selector, err := labels.Parse(query.Selector)
	if err != nil {
		return nil, err
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err = c.Client.List(ctx, &list, &client.ListOptions{Namespace: query.Key.Namespace, LabelSelector: selector})
	for i := range list.Items {
		objects = append(objects, &list.Items[i])
	}
	return objects, err
}

// empty leaves other projects' kinds unstructured, so that fields of versions yet to come survive our edits.
func (c Client) empty(ref traffic.Ref) (client.Object, error) {
	switch ref.Kind {
	case "Ingress":
		return &networkingv1.Ingress{}, nil
	case "Service":
		return &corev1.Service{}, nil
	case "Rollout":
		return &v1alpha1.Rollout{}, nil
	}
	object := &unstructured.Unstructured{}
	kind, err := c.preferredVersion(ref)
	object.SetGroupVersionKind(kind)
	return object, err
}

func (c Client) preferredVersion(ref traffic.Ref) (schema.GroupVersionKind, error) {
	mapping, err := c.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.Group(), Kind: ref.Kind})
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	return mapping.GroupVersionKind, nil
}

// WriteRoute makes an edit by compare-and-swap. If another has written first, or may have, it makes the same edit of what is there now.
func (c Client) WriteRoute(ctx context.Context, edit traffic.Edit) error {
	switch {
	case edit.From == nil:
		return write(edit, func(to client.Object) error { return c.Client.Create(ctx, to) })
	case edit.To == nil:
		return client.IgnoreNotFound(c.Client.Delete(ctx, edit.From, client.Preconditions{UID: new(edit.From.GetUID())}))
	}
	err := c.patch(ctx, edit)
	if apierrors.IsConflict(err) || shard.Interrupted(ctx, err) {
		err = reconcile.RetryOnConflict(func() error { return c.patchLive(ctx, edit) })
	}
	if apierrors.IsConflict(err) {
		return errors.New("others keep changing it") // a conflict would end the plan, and an abort has to go on
	}
	return err
}

func (c Client) patchLive(ctx context.Context, edit traffic.Edit) error {
	live, err := c.empty(edit.Ref)
	if err == nil {
		err = c.Client.Get(ctx, edit.Ref.Key, live)
	}
	if err != nil {
		return err
	}
	edit, differs, err := edit.Rebase(live)
	if !differs {
		return err
	}
	return c.patch(ctx, edit)
}

func (c Client) patch(ctx context.Context, edit traffic.Edit) error {
	return write(edit, func(to client.Object) error {
		to.SetResourceVersion(edit.From.GetResourceVersion())
		return c.Client.Patch(ctx, to, reconcile.MergeFrom(edit.From))
	})
}

// write gives To the new resourceVersion and nothing else of the reply, as the plan's next edit of the object is relative to it.
func write(edit traffic.Edit, request func(to client.Object) error) error {
	reply := edit.To.DeepCopyObject().(client.Object)
	err := request(reply)
	if err == nil {
		edit.To.SetResourceVersion(reply.GetResourceVersion())
	}
	return err
}

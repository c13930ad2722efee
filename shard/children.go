package shard

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// Children reads one kind of a controller's children. What it returns can be acted on:
// a child that has no slot label yet is among them, and one is left out only after a live
// read has shown that it is gone.
type Children[T client.Object] struct {
	kind  *kind
	owner *runner
}

// Owns declares that a controller's roots have children of type T, whose changes wake them.
// Create each child with [Inherit], and with a controller reference where namespaces allow.
func Owns[T, Root client.Object](c *Controller[Root], opts CacheOptions) *Children[T] {
	r := c.runner
	if len(opts.Namespaces) == 0 {
		opts.Namespaces, opts.inherited = r.root.opts.Namespaces, len(r.root.opts.Namespaces) > 0
	}
	k := r.fleet.kindFor(newObject[T](), opts)
	k.asChild, r.children = append(k.asChild, r), append(r.children, k)
	r.fleet.parents[k.gvk.GroupKind()] = append(r.fleet.parents[k.gvk.GroupKind()], r.root.gvk.GroupKind())
	return &Children[T]{k, r}
}

// Of returns copies of the children that the root controls, sorted by name.
func (c *Children[T]) Of(root client.Object) ([]T, error) {
	return c.list(root, c.owner.asParent(client.ObjectKeyFromObject(root)), func(child client.Object) bool {
		return metav1.IsControlledBy(child, root)
	})
}

// Unowned returns copies of the objects that have no controller but were created under a
// root of this name: orphans to adopt, and children in the namespaces that [CacheOptions] names.
func (c *Children[T]) Unowned(root client.Object) ([]T, error) {
	return c.list(root, parent{key: client.ObjectKeyFromObject(root)}, func(client.Object) bool { return true })
}

func (c *Children[T]) list(root client.Object, p parent, keep func(client.Object) bool) ([]T, error) {
	entries, err := c.kind.sliced.Indexed(Slot(root), p.String())
	if err != nil {
		return nil, err
	}
	return copies[T](slices.DeleteFunc(entries, func(entry *informer.Entry) bool { return !keep(entry.Object) }))
}

func byKey(a, b *informer.Entry) int {
	return cmp.Or(cmp.Compare(a.Object.GetNamespace(), b.Object.GetNamespace()), cmp.Compare(a.Object.GetName(), b.Object.GetName()))
}

func copies[T client.Object](entries []*informer.Entry) ([]T, error) {
	slices.SortFunc(entries, byKey)
	objects := make([]T, len(entries))
	for i, entry := range entries {
		var err error
		if objects[i], err = copyOf[T](entry); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (r *runner) asParent(key client.ObjectKey) parent { return parent{r.root.gvk.GroupKind(), key} }

// confirmChildren labels a root's unlabelled children, and checks those that seem to have gone.
func (r *runner) confirmChildren(ctx context.Context, root client.Object) error {
	key := client.ObjectKeyFromObject(root)
	for _, k := range r.children {
		for _, p := range []parent{r.asParent(key), {key: key}} {
			cached, err := k.sliced.Indexed(Slot(root), p.String())
			if err != nil {
				return err
			}
			for _, child := range append(cached, k.strays.Lookup(p.String())...) {
				if err := k.confirm(ctx, child.Key(), root); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// dropChildren clears the departed children of a root that is gone, and so cannot confirm them.
func (r *runner) dropChildren(key client.ObjectKey) {
	for _, k := range r.children {
		for _, p := range []parent{r.asParent(key), {key: key}} {
			for _, child := range k.sliced.Lookup(p.String()) {
				if child.Doubted || !p.kind.Empty() && !labelled(child.Object) {
					k.sliced.Settle(child.Key(), child, informer.Item{}, 0)
				}
			}
		}
	}
}

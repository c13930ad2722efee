package shard

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// Verify fails while [Children.Of] lacks one of the root's children that the selector matches. That happens
// when a child's slot label is damaged just as its slot moves, so call it before a step that a child's
// absence would make harmful. Once it has passed for a root it is free, until the slot moves again.
func (c *Children[T]) Verify(ctx context.Context, root client.Object, selector labels.Selector) error {
	key := client.ObjectKeyFromObject(root)
	if uid, _ := c.kind.verified.Load(key); uid == root.GetUID() {
		return nil
	}
	var live []client.Object
	_, err := c.kind.fleet.metadataOf(c.kind.gvk).List(ctx, key.Namespace, metav1.ListOptions{LabelSelector: selector.String()},
		func(item informer.Item) { live = append(live, item.Object) })
	if err != nil {
		return fmt.Errorf("listing %s: %w", c.kind.gvk.Kind, err)
	}
	known, err := c.Of(root)
	if err != nil {
		return err
	}
	for _, child := range live {
		if metav1.IsControlledBy(child, root) && c.kind.selects(child) && !slices.ContainsFunc(known, func(k T) bool { return k.GetName() == child.GetName() }) {
			return fmt.Errorf("waiting for %s %s to reach the cache", c.kind.gvk.Kind, child.GetName())
		}
	}
	c.kind.verified.Store(key, root.GetUID())
	return nil
}

// Trust stands in for [Children.Verify] when the root is at rest: a child that the cache has once held cannot go missing unnoticed.
func (c *Children[T]) Trust(root client.Object) {
	c.kind.verified.Store(client.ObjectKeyFromObject(root), root.GetUID())
}

// unverify is for a root that has left this replica, or is gone.
func (r *runner) unverify(key client.ObjectKey) {
	for _, k := range r.children {
		k.verified.Delete(key)
	}
}

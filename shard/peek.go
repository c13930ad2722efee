package shard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Peek is [Shared.List] for one namespace, without the copies: the objects are the cache's own, and must not
// be changed. Use it where every reconcile reads many objects.
func (s *Shared[T]) Peek(ctx context.Context, namespace string) ([]T, error) {
	cache, err := s.synced(ctx, namespace)
	if err != nil {
		return nil, err
	}
	s.dependants.add(ctx, client.ObjectKey{Namespace: namespace}, anyChange)
	entries := cache.Lookup(namespace)
	objects := make([]T, len(entries))
	for i, entry := range entries {
		if entry.Err != nil {
			return nil, fmt.Errorf("cannot decode %s: %w", entry.Key(), entry.Err)
		}
		objects[i], _ = entry.Object.(T)
	}
	slices.SortFunc(objects, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return objects, nil
}

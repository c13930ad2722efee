package reconcile

import (
	"context"
	"iter"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pages lists a page at a time, so that memory does not follow the size of the cluster.
// It yields each page in a copy of the empty list, and ends after an error. Give the size with [client.Limit].
func Pages[L client.ObjectList](ctx context.Context, c client.Reader, empty L, opts ...client.ListOption) iter.Seq2[L, error] {
	return func(yield func(L, error) bool) {
		for next := ""; ; {
			page, _ := empty.DeepCopyObject().(L)
			err := c.List(ctx, page, append(slices.Clip(opts), client.Continue(next))...)
			if next = page.GetContinue(); !yield(page, err) || err != nil || next == "" {
				return
			}
		}
	}
}

package application

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// liveObjects lets charts read the Application's objects from the caches that comparisons use.
func (v *visit) liveObjects() func(context.Context, render.Object) ([]*unstructured.Unstructured, error) {
	reader := source.NewLookup(v.subject, v.session)
	return func(ctx context.Context, wanted render.Object) ([]*unstructured.Unstructured, error) {
		objects, err := reader.Find(ctx, wanted)
		if pending(err) {
			err = source.ErrPending
		}
		return objects, err
	}
}

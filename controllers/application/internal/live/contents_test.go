package live

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// slowPages answers some pages just in time, and then no more.
type slowPages struct {
	client.Client
	left int
}

func (s *slowPages) List(ctx context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if s.left--; s.left < 0 {
		<-ctx.Done()
	}
	select {
	case <-time.After(pageTimeout - time.Second):
		list.SetContinue("more")
	case <-ctx.Done():
	}
	return ctx.Err()
}

func TestAListGoesOnForAsLongAsItsKindAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, server := &cluster{}, &slowPages{left: 3}
		c.clients.Store(&clients{own: server})
		err := c.each(t.Context(), schema.GroupVersionKind{Version: "v1", Kind: "Thing"}, func(*unstructured.Unstructured) {})
		if err == nil || !strings.Contains(err.Error(), "no answer") || server.left != -1 {
			t.Errorf("got %v, with %d pages left", err, server.left)
		}
	})
}

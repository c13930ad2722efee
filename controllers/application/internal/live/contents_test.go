package live

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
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

type failingLists struct {
	client.Client
	err error
}

func (f failingLists) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return f.err
}

func TestNeighboursThatCannotBeListedAreNotAbsent(t *testing.T) {
	sets := schema.GroupResource{Group: "apps", Resource: "statefulsets"}
	for name, c := range map[string]struct {
		answer     error
		keep, fail bool
	}{
		"there are none":  {},
		"a kind has gone": {answer: apierrors.NewNotFound(sets, "")},
		"forbidden":       {answer: apierrors.NewForbidden(sets, "", errors.New("no")), keep: true},
		"not supported":   {answer: apierrors.NewMethodNotSupported(sets, "list"), keep: true},
		"down":            {answer: apierrors.NewServiceUnavailable("down"), fail: true},
	} {
		s := &Session{cluster: &cluster{}}
		s.cluster.clients.Store(&clients{own: failingLists{err: c.answer}})
		neighbours := deletion.Neighbours{Namespace: "shop", Kind: schema.GroupKind{Group: "apps", Kind: "StatefulSet"}}
		reason, err := s.FirstIn(t.Context(), neighbours, func(*unstructured.Unstructured) string { return "" })
		if strings.Contains(reason, "StatefulSet.apps") != c.keep || (err != nil) != c.fail {
			t.Errorf("%s: got %q, %v", name, reason, err)
		}
	}
}

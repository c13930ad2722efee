package shard_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const stripLabel = `{"metadata":{"labels":{"flotilla.dev/slot":null},"annotations":{"flotilla.dev/root":null}}}`

func (f *fleet) waitLabelled(object client.Object, root string) {
	f.t.Helper()
	testbed.Eventually(f.t, object.GetName()+" to be labelled", func() error {
		testbed.Must(f.t, bed.Client.Get(f.t.Context(), client.ObjectKeyFromObject(object), object))
		return testbed.Compare("its label", object.GetLabels()[shard.SlotLabel], strconv.Itoa(f.slot(root)))
	})
}

func TestWrongLabelsAreCorrected(t *testing.T) {
	f := newFleet(t, makeParts)
	replicas := f.grow(2)
	right, wrong := replicas[0], replicas[1]
	for i, label := range []string{"", "abc", "1024", "007", strconv.Itoa(f.slot(f.nameOn(wrong, "other")))} {
		w := f.widget(f.nameOn(right, fmt.Sprint("w", i, "-")))
		w.Want, w.Labels = 1, map[string]string{shard.SlotLabel: label}
		testbed.Must(t, bed.Client.Create(t.Context(), w))
		f.waitDone(w.Name)
		f.waitLabelled(w, w.Name)
		testbed.Must(t, testbed.Compare("reconciles by the wrong replica", wrong.reconciled.of(w.Name), 0))
	}
}

func TestExistingChildrenAreFoundBeforeTheirRootIsReconciled(t *testing.T) {
	f := newFleet(t, makeParts)
	var names []string
	for i := range 10 {
		w := f.create(fmt.Sprint("w", i), 2)
		names = append(names, w.Name)
		testbed.Must(t, errors.Join(bed.Client.Create(t.Context(), partOf(w)), bed.Client.Create(t.Context(), partOf(w))))
	}
	f.grow(2)
	f.waitDone(names...)
	parts := f.parts()
	testbed.Must(t, testbed.Compare("parts", len(parts), 20))
	for _, part := range parts {
		f.waitLabelled(&part, part.OwnerReferences[0].Name)
		testbed.Must(t, testbed.Compare("its root", part.Annotations[shard.RootAnnotation], f.namespace+"/"+part.OwnerReferences[0].Name))
	}
}

func TestAnotherNamespaceCannotPlantAChild(t *testing.T) {
	t.Run("watched by the fleet", func(t *testing.T) { plantChild(t, func(f *fleet, other string) { f.neighbours = []string{other} }) })
	t.Run("served by the controller", func(t *testing.T) {
		plantChild(t, func(f *fleet, other string) { f.served = []string{f.namespace, other} })
	})
}

func TestChildrenAreWatchedWhereTheirRootsAre(t *testing.T) {
	var known tally
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		parts, err := r.parts.Of(w)
		for range parts {
			known.add(w.Name)
		}
		return errors.Join(err, makeParts(ctx, r, w))
	})
	f.served = []string{bed.Namespace(t)}
	f.grow(1)
	testbed.Must(t, bed.Client.Create(t.Context(), &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: f.served[0], Name: "w"}, Want: 1}))
	testbed.Eventually(t, "the part to be known", func() error { return atLeast("sightings", known.of("w"), 1) })
}

func plantChild(t *testing.T, include func(f *fleet, other string)) {
	var offered tally
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		orphans, err := r.parts.Unowned(w)
		for _, orphan := range orphans {
			offered.add(orphan.Namespace)
		}
		return errors.Join(err, makeParts(ctx, r, w))
	})
	other := bed.Namespace(t)
	include(f, other)
	w := f.create("w", 1)
	for _, namespace := range []string{f.namespace, other} {
		orphan := partOf(w)
		orphan.Namespace, orphan.OwnerReferences = namespace, nil
		shard.Inherit(orphan, w)
		testbed.Must(t, bed.Client.Create(t.Context(), orphan))
	}
	f.grow(1)
	f.waitDone("w")
	testbed.Must(t, errors.Join(atLeast("offers of its own", offered.of(f.namespace), 1), testbed.Compare("foreign offers", offered.of(other), 0)))
}

func TestAChildInTheWrongSlotIsWaitedFor(t *testing.T) {
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		if err := r.parts.Verify(ctx, w, labels.Everything()); err != nil {
			return err
		}
		return makeParts(ctx, r, w)
	})
	var correcting atomic.Bool
	f.prepare = func(r *replica) {
		r.setInterceptor(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.Method == http.MethodPatch && strings.Contains(request.URL.Path, "configmaps") && !correcting.Load() {
				return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil
			}
			return next.RoundTrip(request)
		})
	}
	names := f.createMany(16, 1)
	for _, name := range names {
		w := f.get(name)
		part := partOf(w)
		shard.Inherit(part, w)
		part.Labels[shard.SlotLabel] = strconv.Itoa(f.slot("not " + name))
		testbed.Must(t, bed.Client.Create(t.Context(), part))
	}
	replicas := f.grow(2)
	for _, name := range names {
		testbed.Eventually(t, "two passes", func() error { return atLeast(name, replicas[0].reconciled.of(name)+replicas[1].reconciled.of(name), 2) })
	}
	correcting.Store(true)
	f.waitDone(names...)
	testbed.Must(t, testbed.Compare("parts", len(f.parts()), len(names)))
}

func TestLosingALabelIsNotADeletion(t *testing.T) {
	f := newFleet(t, makeParts)
	r := f.grow(1)[0]
	f.waitDone(f.createMany(10, 1)...)
	for _, part := range f.parts() {
		bed.Patch(f.t, &part, stripLabel)
		f.waitLabelled(&part, part.OwnerReferences[0].Name)
	}
	parts := f.parts()
	testbed.Must(t, testbed.Compare("parts", len(parts), 10))

	testbed.Must(t, bed.Client.Delete(t.Context(), &parts[0]))
	testbed.Eventually(t, "a part that is really gone to be replaced", func() error { return testbed.Compare("parts", len(f.parts()), 10) })

	for _, part := range f.parts() {
		testbed.Must(t, bed.Client.Delete(t.Context(), f.widget(part.OwnerReferences[0].Name)))
		testbed.Eventually(t, "its root to be forgotten", func() error { return atLeast("calls", r.forgotten.of(part.OwnerReferences[0].Name), 1) })
		testbed.Must(t, bed.Client.Delete(t.Context(), &part))
	}
	testbed.Eventually(t, "empty caches", func() error { return testbed.Compare("objects", r.metric(t, "flotilla_objects"), 0) })
}

func TestAToolThatKeepsRemovingTheLabelIsNotFought(t *testing.T) {
	f := newFleet(t, makeParts)
	r := f.grow(1)[0]
	w := f.create("w", 1)
	f.waitDone("w")
	part := &f.parts()[0]
	warnings := func() int { return r.logs.FilterMessageSnippet("preservedFields").Len() }
	for i, object := range []client.Object{w, part} {
		testbed.Eventually(t, "the fleet to give way", func() error {
			bed.Patch(f.t, object, stripLabel)
			return testbed.Compare("warnings", warnings(), i+1)
		})
	}

	bed.Patch(f.t, w, `{"want":2}`)
	f.waitDone("w")
	testbed.Must(t, errors.Join(testbed.Compare("parts", len(f.parts()), 2), testbed.Compare("its label", f.get("w").Labels[shard.SlotLabel], "")))
	start := time.Now()
	testbed.Consistently(t, 2*time.Second, "no writes", func() error {
		requests := f.requests(start)
		for _, request := range requests {
			testbed.Must(t, testbed.Compare("the request "+request.URI, request.Verb, "get"))
		}
		return errors.Join(testbed.Compare("warnings", warnings(), 2), testbed.Compare("its going on reading", len(requests) > 3, false))
	})

	testbed.Must(t, bed.Client.Delete(t.Context(), part))
	testbed.Eventually(t, "the unlabelled part to be replaced", func() error { return testbed.Compare("parts", len(f.parts()), 2) })
	testbed.Must(t, bed.Client.Delete(t.Context(), w))
	testbed.Eventually(t, "the root to leave the cache", func() error { return testbed.Compare("Widgets", r.metric(t, "flotilla_objects", "kind", "Widget"), 0) })
}

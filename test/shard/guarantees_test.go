package shard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func idle(context.Context, *replica, *Widget) error { return nil }

func TestG1WorkThatOutlivesItsSlotCannotWrite(t *testing.T) {
	resume, outcomes := make(chan struct{}), make(chan error, 100)
	var old *replica
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		if r == old && r.reconciled.of(w.Name) == 1 {
			<-resume
			// Even work that ignores its context is stopped.
			outcomes <- setHave(context.WithoutCancel(ctx), r, w, 1)
		}
		return nil
	})
	old = f.grow(1)[0]
	names := f.createMany(12, 0)
	for _, name := range names {
		testbed.Eventually(t, "work to begin", func() error { return atLeast("reconciles", old.reconciled.of(name), 1) })
	}
	f.grow(2)
	close(resume)

	refused, moved, owner := 0, 0, f.owners()
	for range names {
		if err := <-outcomes; errors.Is(err, election.ErrGateClosed) {
			refused++
		} else if err != nil {
			t.Error(err)
		}
	}
	for _, name := range names {
		if owner(name) != old {
			moved++
			testbed.Must(t, testbed.Compare("have of moved "+name, f.get(name).Have, 0))
		}
	}
	testbed.Must(t, errors.Join(atLeast("moved", moved, 1), atLeast("refused", refused, moved),
		testbed.Compare("the metric", int(old.metric(t, "flotilla_gate_refusals_total")), refused)))
}

func TestG1AReplicaThatCannotRenewStopsBeforeAnotherStarts(t *testing.T) {
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		// One long reconcile, which only the gate can end.
		for pace := time.Tick(100 * time.Millisecond); ; <-pace {
			if err := setHave(ctx, r, w, w.Have+1); err != nil {
				return err
			}
		}
	})
	replicas := f.grow(2)
	cut, other := replicas[0], replicas[1]
	w := f.create(f.nameOn(cut, "w"), 0)
	testbed.Eventually(t, "writes", func() error { return atLeast("have", f.get(w.Name).Have, 1) })

	// Its Lease watch stays open, so it would learn of its revocation. Only its clock is under test.
	cut.setInterceptor(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.Contains(request.URL.Path, "/leases") {
			return nil, errors.New("cut off")
		}
		return next.RoundTrip(request)
	})
	testbed.Eventually(t, "the takeover", func() error { return atLeast("reconciles", other.reconciled.of(w.Name), 1) })
	have := f.get(w.Name).Have
	testbed.Eventually(t, "more writes", func() error { return atLeast("have", f.get(w.Name).Have, have+10) })
	var writers []string
	for _, r := range f.requests(time.Time{}) {
		if r.Wrote() {
			writers = append(writers, r.User)
		}
	}
	if writers = slices.Compact(writers); !slices.Equal(writers, []string{cut.name, other.name}) {
		t.Errorf("the writers took these turns: %v", writers)
	}
	cut.widgets.Each(func(w *Widget) { t.Errorf("the deposed replica still exports %s", w.Name) })

	cut.intercept.Store(nil)
	f.waitBalanced()
}

func TestG2EverySlotGetsAnOwnerAgain(t *testing.T) {
	damage := map[string]func(f *fleet){
		"all Leases deleted": func(f *fleet) {
			testbed.Must(f.t, bed.Client.DeleteAllOf(f.t.Context(), &coordinationv1.Lease{}, client.InNamespace(f.namespace)))
		},
		"assignment garbled": func(f *fleet) {
			bed.Patch(f.t, f.lease("test.assignment"), `{"metadata":{"annotations":{"flotilla.dev/note":"{"}}}`)
		},
		"holder blanked": func(f *fleet) {
			bed.Patch(f.t, f.lease("test.member."+f.replicas[0].name), `{"spec":{"holderIdentity":""}}`)
		},
		"leader stopped": func(f *fleet) {
			leader := f.status().Leader
			f.replicas[slices.IndexFunc(f.replicas, func(r *replica) bool { return r.name == leader })].stop()
		},
	}
	for name, do := range damage {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, makeParts)
			f.grow(3)
			do(f)
			f.waitDone(f.createMany(20, 1)...)
			f.waitBalanced()
			testbed.Must(t, testbed.Compare("parts", len(f.parts()), 20))
		})
	}
}

func (f *fleet) lease(name string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}}
}

func TestG3ANewOwnerWaitsForAWriteInFlightAndSeesIt(t *testing.T) {
	seen := make(chan int, 100)
	var old *replica
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		if r == old {
			// The gate never repeats such a patch, so it gives it a slow write's time from the start.
			return r.Client().Patch(ctx, w, client.RawPatch(types.JSONPatchType, []byte(`[{"op":"add","path":"/have","value":7}]`)))
		}
		seen <- w.Have
		return nil
	})
	old = f.grow(2)[0]
	sent := make(chan struct{})
	old.setInterceptor(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodPatch && old.reconciled.of(request.URL.Path[strings.LastIndex(request.URL.Path, "/")+1:]) == 1 {
			close(sent)
			<-time.After(2 * time.Second) // The fault: a request that is long on its way.
		}
		return next.RoundTrip(request)
	})
	f.create(f.nameOn(old, "w"), 0)
	<-sent
	old.stop()
	testbed.Must(t, testbed.Compare("what the new owner first saw", <-seen, 7))
}

func TestG3AReconcileSeesItsOwnWritesBeforeTheWatchDoes(t *testing.T) {
	var watches sync.RWMutex
	f := newFleet(t, makeParts)
	f.prepare = func(r *replica) {
		r.setInterceptor(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err == nil && request.URL.Query().Has("watch") && strings.HasSuffix(request.URL.Path, "/configmaps") {
				response.Body = heldBody{response.Body, &watches}
			}
			return response, err
		})
	}
	f.grow(1)
	watches.Lock()
	defer watches.Unlock()
	f.waitDone(f.create("w", 5).Name)
	testbed.Must(t, testbed.Compare("parts", len(f.parts()), 5))
}

// A heldBody delivers nothing while its lock is held.
type heldBody struct {
	io.ReadCloser
	lock *sync.RWMutex
}

func (b heldBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.lock.RLock()
	defer b.lock.RUnlock()
	return n, err
}

func TestG4MovesRepeatNoEffect(t *testing.T) {
	f := newFleet(t, makeParts)
	f.grow(2)
	names := f.createMany(24, 0)
	const rounds, perRound = 4, 3
	for round := range rounds {
		f.add()
		for i, name := range names {
			bed.Patch(f.t, f.widget(name), fmt.Sprintf(`{"want":%d}`, (round+1)*perRound))
			if i == len(names)/2 {
				f.replicas[round].stop()
			}
		}
		f.waitBalanced()
	}
	f.waitDone(names...)
	testbed.Must(t, testbed.Compare("parts", len(f.parts()), len(names)*rounds*perRound))
}

func TestG5AReplicaReceivesAndKeepsOnlyItsOwn(t *testing.T) {
	f := newFleet(t, makeParts)
	replicas := f.grow(3)
	names := f.createMany(30, 1)
	f.waitDone(names...)
	owner, share := f.owners(), map[*replica]float64{}
	for _, name := range names {
		share[owner(name)]++
		for _, r := range replicas {
			testbed.Must(t, testbed.Compare(r.name+" reconciling "+name, r.reconciled.of(name) > 0, owner(name) == r))
		}
	}
	for _, r := range replicas {
		testbed.Eventually(t, r.name+" to have its share", func() error {
			return errors.Join(
				testbed.Compare("Widgets cached", r.metric(t, "flotilla_objects", "kind", "Widget"), share[r]),
				testbed.Compare("parts cached", r.metric(t, "flotilla_objects", "kind", "ConfigMap"), share[r]),
				testbed.Compare("events of parts", r.metric(t, "flotilla_watch_events_total", "kind", "ConfigMap"), share[r]))
		})
	}
}

func TestG6ARebalanceWritesNothingAndRestCostsNothing(t *testing.T) {
	f := newFleet(t, makeParts)
	first := f.grow(1)[0]
	names := f.createMany(20, 1)
	f.waitDone(names...)

	start := time.Now()
	f.grow(2)
	owner := f.owners()
	for _, name := range names {
		testbed.Eventually(t, name+" to move", func() error {
			return errors.Join(atLeast("reconciles by its owner", owner(name).reconciled.of(name), 1),
				testbed.Compare("its being kept by the first", first.forgotten.of(name) == 0 || owner(name) == first, owner(name) == first))
		})
	}
	for _, r := range f.requests(start) {
		testbed.Must(t, testbed.Compare("the request "+r.URI, r.Verb, "list"))
	}

	start = time.Now()
	for _, name := range names {
		before := owner(name).reconciled.of(name)
		owner(name).widgets.Enqueue(client.ObjectKey{Namespace: f.namespace, Name: name})
		testbed.Eventually(t, "a resync", func() error { return atLeast("reconciles", owner(name).reconciled.of(name), before+1) })
	}
	testbed.Consistently(t, 2*time.Second, "quiet", func() error { return testbed.Compare("requests", len(f.requests(start)), 0) })
}

func TestG7OneBadObjectDelaysNoOther(t *testing.T) {
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		switch w.Name {
		case "panics":
			panic("on purpose")
		case "hangs":
			<-ctx.Done()
		case "fails":
			return errors.New("on purpose")
		}
		return makeParts(ctx, r, w)
	})
	undecodable := func(name string) {
		bed.Apply(t, f.namespace, "{apiVersion: test.flotilla.dev/v1, kind: Widget, want: many, metadata: {name: "+name+"}}")
	}
	undecodable("listed")
	r := f.grow(1)[0]
	undecodable("watched")
	for _, name := range []string{"panics", "hangs", "fails"} {
		f.create(name, 1)
	}
	f.waitDone(f.createMany(5, 1)...)
	testbed.Eventually(t, "each to be dealt with", func() error {
		return errors.Join(atLeast("panics", r.reconciled.of("panics"), 3), atLeast("failures", r.reconciled.of("fails"), 3),
			atLeast("reports of listed", r.invalid.of("listed"), 1), atLeast("reports of watched", r.invalid.of("watched"), 1))
	})

	// The next owner meets them in its list, and serves one that has been mended.
	f.add()
	r.stop()
	bed.Patch(f.t, f.widget("watched"), `{"want":1}`)
	f.waitDone("watched")
}

func TestG7AFloodInOneNamespaceStarvesNoOther(t *testing.T) {
	// One namespace gets three quarters of the 16 workers.
	const flood, workers = 200, 12
	served := make(chan struct{})
	f := newFleet(t, func(ctx context.Context, _ *replica, w *Widget) error {
		if w.Name == "neighbour" {
			close(served)
			return nil
		}
		<-ctx.Done()
		return nil
	})
	f.neighbours = []string{bed.Namespace(t)}
	r := f.grow(1)[0]
	create := func(w *Widget) {
		w.Labels = map[string]string{shard.SlotLabel: shard.SlotValue(w)}
		testbed.Must(t, bed.Client.Create(t.Context(), w))
	}
	queued := func(want int) {
		testbed.Eventually(t, "a backlog", func() error {
			return testbed.Compare("its depth", int(r.metric(t, "workqueue_depth", "name", "widget")), want)
		})
	}
	for i := range flood {
		create(f.widget(fmt.Sprint("w", i)))
	}
	queued(flood - workers)
	neighbour := f.widget("neighbour")
	neighbour.Namespace = f.neighbours[0]
	create(neighbour)
	select {
	case <-served:
	case <-time.After(time.Minute):
		t.Error("the neighbour waits behind the flood")
	}
}

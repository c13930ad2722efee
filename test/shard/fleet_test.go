package shard_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const marker = "test.flotilla.dev/part"

type reconciler func(ctx context.Context, r *replica, w *Widget) error

// A fleet has a namespace to itself, for its Leases and its Widgets.
type fleet struct {
	t         *testing.T
	namespace string
	// neighbours are watched too.
	neighbours []string
	// served replaces the watched namespaces for the controller.
	served    []string
	reconcile reconciler
	// group replaces the administrators' for the replicas.
	group string
	// prepare adds to a replica before it runs.
	prepare func(*replica)

	replicas []*replica
}

type replica struct {
	*shard.Fleet
	name     string
	parts    *shard.Children[*corev1.ConfigMap]
	widgets  *shard.Controller[*Widget]
	registry *prometheus.Registry
	logs     *observer.ObservedLogs
	stop     func()
	stopped  bool
	// intercept, if set, handles the replica's requests.
	intercept atomic.Pointer[interceptor]

	reconciled, forgotten, invalid tally
}

type interceptor func(request *http.Request, next http.RoundTripper) (*http.Response, error)

type intercepted struct {
	replica *replica
	next    http.RoundTripper
}

func (i intercepted) RoundTrip(request *http.Request) (*http.Response, error) {
	if intercept := i.replica.intercept.Load(); intercept != nil {
		return (*intercept)(request, i.next)
	}
	return i.next.RoundTrip(request)
}

// A tally counts by name.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func (t *tally) of(name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[name]
}

func newFleet(t *testing.T, reconcile reconciler) *fleet {
	t.Parallel()
	return &fleet{t: t, namespace: bed.Namespace(t), reconcile: reconcile, prepare: func(*replica) {}}
}

func (f *fleet) newReplica(name string, config *rest.Config) *replica {
	core, logs := observer.New(zap.InfoLevel)
	r := &replica{name: name, registry: prometheus.NewRegistry(), logs: logs}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return intercepted{r, next} })
	var err error
	r.Fleet, err = shard.New(config, shard.Options{
		Namespace: f.namespace, Fleet: "test", Name: name, WatchNamespaces: append([]string{f.namespace}, f.neighbours...),
		Timings: election.Timings{LeaseDuration: 8 * time.Second, RenewPeriod: time.Second}, Logger: zap.New(core), Registerer: r.registry,
	})
	testbed.Must(f.t, errors.Join(err, addToScheme(r.Scheme())))
	r.widgets = shard.NewController(r.Fleet, shard.ControllerOptions[*Widget]{
		Name: "widget", Namespaces: f.served,
		Reconcile: func(ctx context.Context, w *Widget) (time.Duration, error) {
			r.reconciled.add(w.Name)
			return 0, f.reconcile(ctx, r, w)
		},
		Forget: func(key client.ObjectKey) { r.forgotten.add(key.Name) },
		Invalid: func(_ context.Context, w *metav1.PartialObjectMetadata, _ error) error {
			r.invalid.add(w.Name)
			return nil
		},
	})
	r.parts = shard.Owns[*corev1.ConfigMap](r.widgets, shard.CacheOptions{Selector: marker})
	f.prepare(r)
	return r
}

// add starts a replica, whose user has its name.
func (f *fleet) add() *replica {
	name := fmt.Sprintf("%s-%d", f.namespace, len(f.replicas))
	r := f.newReplica(name, bed.ConfigFor(f.t, name, cmp.Or(f.group, testbed.Admins)))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := r.Run(ctx); err != nil {
			f.t.Errorf("%s: %v", name, err)
		}
	})
	r.stop = func() {
		r.stopped = true
		cancel()
		running.Wait()
	}
	f.t.Cleanup(func() {
		r.stop()
		for _, line := range r.logs.All() {
			if f.t.Failed() {
				f.t.Log(name, line.Time.Format("04:05.000"), line.Message, line.ContextMap())
			}
		}
	})
	f.replicas = append(f.replicas, r)
	return r
}

// grow adds replicas, and waits until all hold the slots that they will keep.
func (f *fleet) grow(count int) []*replica {
	for range count {
		f.add()
	}
	f.waitBalanced()
	return f.replicas
}

func (f *fleet) status() shard.Status {
	status, err := shard.ReadStatus(f.t.Context(), coordinationv1.NewForConfigOrDie(bed.Config).Leases(f.namespace), "test")
	testbed.Must(f.t, err)
	return status
}

func (f *fleet) waitBalanced() {
	f.t.Helper()
	live := slices.DeleteFunc(slices.Clone(f.replicas), func(r *replica) bool { return r.stopped })
	testbed.Eventually(f.t, "the slots to be shared", func() error {
		status := f.status()
		if len(status.Members) != len(live) || status.Unowned+status.Moving > 0 {
			return fmt.Errorf("%d members, %d slots unowned, %d moving", len(status.Members), status.Unowned, status.Moving)
		}
		for i, r := range live {
			if held := int(r.metric(f.t, "flotilla_slots_held")); held == 0 || held != len(status.Members[i].Slots) {
				return fmt.Errorf("%s holds %d of its %d slots", r.name, held, len(status.Members[i].Slots))
			}
		}
		return nil
	})
}

func (f *fleet) slot(name string) int {
	return shard.Slot(&metav1.ObjectMeta{Namespace: f.namespace, Name: name})
}

// owners returns who holds a Widget's slot now, by the Widget's name.
func (f *fleet) owners() func(name string) *replica {
	status := f.status()
	return func(name string) *replica {
		member, _ := status.Holder(f.slot(name))
		return f.replicas[slices.IndexFunc(f.replicas, func(r *replica) bool { return r.name == member.Name })]
	}
}

// nameOn returns a name whose slot the replica holds.
func (f *fleet) nameOn(r *replica, prefix string) string {
	for i, owner := 0, f.owners(); ; i++ {
		if name := fmt.Sprint(prefix, i); owner(name) == r {
			return name
		}
	}
}

func (f *fleet) widget(name string) *Widget {
	return &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}}
}

func (f *fleet) create(name string, want int) *Widget {
	w := f.widget(name)
	w.Want = want
	testbed.Must(f.t, bed.Client.Create(f.t.Context(), w))
	return w
}

func (f *fleet) createMany(count, want int) (names []string) {
	for i := range count {
		names = append(names, f.create(fmt.Sprint("w", i), want).Name)
	}
	return names
}

func (f *fleet) get(name string) *Widget {
	w := f.widget(name)
	testbed.Must(f.t, bed.Client.Get(f.t.Context(), client.ObjectKeyFromObject(w), w))
	return w
}

// waitDone waits until the Widgets have what they want.
func (f *fleet) waitDone(names ...string) {
	f.t.Helper()
	for _, name := range names {
		testbed.Eventually(f.t, name+" to be done", func() error {
			w := f.get(name)
			return testbed.Compare("have", w.Have, w.Want)
		})
	}
}

func (f *fleet) parts() []corev1.ConfigMap {
	var list corev1.ConfigMapList
	testbed.Must(f.t, bed.Client.List(f.t.Context(), &list, client.InNamespace(f.namespace), client.HasLabels{marker}))
	return list.Items
}

// requests returns the fleet's requests since a time, other than for Leases and watches.
func (f *fleet) requests(since time.Time) []testbed.Request {
	requests, err := bed.Audit(func(r testbed.Request) bool {
		return strings.HasPrefix(r.User, f.namespace) && r.Namespace == f.namespace && r.Resource != "leases" && r.Verb != "watch" && r.Received.After(since)
	})
	testbed.Must(f.t, err)
	return requests
}

func (r *replica) metric(t *testing.T, name string, labels ...string) float64 {
	reply := httptest.NewRecorder()
	promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
	metrics, err := testbed.ParseMetrics(reply.Body.Bytes())
	testbed.Must(t, err)
	return metrics.Sum(name, labels...)
}

func (r *replica) setInterceptor(intercept interceptor) { r.intercept.Store(&intercept) }

func atLeast(what string, got, want int) error { return testbed.Compare(what, min(got, want), want) }

func partOf(w *Widget) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: w.Namespace, GenerateName: w.Name + "-", Labels: map[string]string{marker: "true"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(w, group.WithKind("Widget"))},
	}}
}

// makeParts gives a Widget the parts that it wants, one in each pass. Their names are random
// and it never removes one, so any stale read shows as a part too many.
func makeParts(ctx context.Context, r *replica, w *Widget) error {
	parts, err := r.parts.Of(w)
	switch {
	case err != nil:
		return err
	case len(parts) < w.Want:
		part := partOf(w)
		shard.Inherit(part, w)
		return r.Client().Create(ctx, part)
	case w.Have != len(parts):
		w.Have = len(parts)
		return r.Client().Update(ctx, w)
	}
	return nil
}

// setHave is a write with no precondition, which nothing but the gate can stop.
func setHave(ctx context.Context, r *replica, w *Widget, have int) error {
	return r.Client().Patch(ctx, w, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"have":%d}`, have)))
}

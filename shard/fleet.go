package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// Options describes one replica. Namespace, Fleet and Name are required.
type Options struct {
	// Namespace holds the fleet's Leases.
	Namespace string
	// Fleet names the fleet. Replicas that give the same name share the work.
	Fleet string
	// Name is this replica's stable name, such as its StatefulSet Pod's.
	Name string
	// WatchNamespaces limits the fleet to some namespaces, and to rights in those alone.
	WatchNamespaces []string
	// Workers is the default number of workers of a controller. Zero means 16.
	Workers int
	// Timings takes what it leaves zero from [election.DefaultTimings].
	Timings election.Timings
	// Pod lets the fleet replace a replica as soon as the kubelet reports its exit.
	Pod *election.Pod
	// Address is the host and port at which the other replicas reach [Fleet.ServeProbes].
	// With it, a replica whose process has ended is replaced within 3 s, and not only when its Lease runs out.
	Address string
	// Logger defaults to one that logs nothing.
	Logger *zap.Logger
	// Registerer serves one fleet, and defaults to a registry that nobody reads.
	Registerer prometheus.Registerer
}

// A Fleet is this process's replica of a fleet.
type Fleet struct {
	opts    Options
	log     logr.Logger
	config  *rest.Config
	scheme  *runtime.Scheme
	metrics *collector
	memory  *limit.Memory
	leases  election.Leases
	member  *election.Member
	holder  *ownership.Holder

	// http passes the gate, and so does reader, which leaves the caches alone. client updates them.
	http      *http.Client
	reader    client.WithWatch
	client    client.Client
	discovery discovery.DiscoveryInterfaceWithContext

	// These are fixed once Run is called.
	runners []*runner
	kinds   []*kind
	// parents holds, for each child kind, the kinds that own it.
	parents  map[schema.GroupKind][]schema.GroupKind
	chores   []func(context.Context)
	mistakes []error

	background background
	tracker    tracker
	history    history
	orders     standingOrders

	mu      sync.RWMutex
	held    slots.Set
	sliced  map[*informer.Cache]func(dropped []client.ObjectKey)
	written map[schema.GroupVersionKind][]func(object client.Object, known bool)
}

// New prepares a replica. It makes no request.
func New(config *rest.Config, opts Options) (*Fleet, error) {
	opts.Workers = cmp.Or(opts.Workers, 16)
	opts.WatchNamespaces = slices.Compact(slices.Sorted(slices.Values(opts.WatchNamespaces)))
	if opts.Registerer == nil {
		opts.Registerer = prometheus.NewRegistry()
	}
	switch {
	case config == nil:
		return nil, errors.New("a fleet needs a cluster's configuration")
	case opts.Namespace == "":
		return nil, errors.New("a fleet needs a namespace for its Leases")
	case opts.Workers < 0:
		return nil, fmt.Errorf("a fleet cannot have %d Workers", opts.Workers)
	case slices.Contains(opts.WatchNamespaces, ""):
		return nil, errors.New("WatchNamespaces has an empty name; leave it empty to watch all")
	}
	counts := &metrics.Set{}
	f := &Fleet{
		opts: opts, config: rest.CopyConfig(config), scheme: runtime.NewScheme(), metrics: newMetrics(counts),
		log:     logr.New(&zapSink{cmp.Or(opts.Logger, zap.NewNop()).Sugar()}),
		memory:  limit.ProcessMemory(),
		parents: map[schema.GroupKind][]schema.GroupKind{},
		sliced:  map[*informer.Cache]func([]client.ObjectKey){},
		written: map[schema.GroupVersionKind][]func(client.Object, bool){},
	}
	// The API server's flow control shares out its capacity better than a fixed rate can.
	f.config.QPS = cmp.Or(f.config.QPS, -1)
	if err := errors.Join(clientgoscheme.AddToScheme(f.scheme), f.connect(), f.join()); err != nil {
		return nil, err
	}
	if err := opts.Registerer.Register(counts); err != nil {
		return nil, fmt.Errorf("a Registerer can serve only one fleet: %w", err)
	}
	return f, opts.Registerer.Register(metrics.NewCollector(f.collect))
}

func (f *Fleet) join() error {
	config := rest.CopyConfig(f.config)
	config.QPS, config.RateLimiter, config.ContentType = -1, nil, runtime.ContentTypeProtobuf
	// client-go shares connections between equal configurations, unless one sets a proxy function.
	if config.Proxy == nil {
		config.Proxy = http.ProxyFromEnvironment
	}
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return err
	}
	f.leases = leases.Leases(f.opts.Namespace)
	f.member, err = election.NewMember(election.Options{
		Leases: f.leases, Fleet: f.opts.Fleet, Name: f.opts.Name,
		Timings: f.opts.Timings, Pod: f.opts.Pod, Address: f.opts.Address, Logger: f.log,
	})
	if err != nil {
		return err
	}
	f.opts.Timings = f.member.Timings()
	f.holder = ownership.NewHolder(ownership.Config{
		Member: f.member, Timings: f.opts.Timings, Logger: f.log,
		Scope: f.currentScope, Gained: f.gained, Lost: f.lost,
	})
	return nil
}

// Scheme holds the kinds that the fleet can read and write. It starts with Kubernetes' own; add a kind before anything uses it.
func (f *Fleet) Scheme() *runtime.Scheme { return f.scheme }

// Logger returns a logger that writes to [Options.Logger].
func (f *Fleet) Logger() logr.Logger { return f.log }

// Registerer returns where the fleet's metrics are registered.
func (f *Fleet) Registerer() prometheus.Registerer { return f.opts.Registerer }

// Memory returns the replica's budget, which is GOMEMLIMIT. Work that can take much memory reserves it there.
func (f *Fleet) Memory() *limit.Memory { return f.memory }

// Config returns the fleet's own cluster, to pass to [Fleet.Gate].
func (f *Fleet) Config() *rest.Config { return rest.CopyConfig(f.config) }

// Namespace returns the namespace of the fleet's Leases.
func (f *Fleet) Namespace() string { return f.opts.Namespace }

// WatchNamespaces returns the namespaces that the fleet serves, or nothing for all.
func (f *Fleet) WatchNamespaces() []string { return slices.Clone(f.opts.WatchNamespaces) }

// Ready reports whether this replica is a member with a fresh Lease.
func (f *Fleet) Ready() bool { return f.holder.Fresh() }

// ServeProbes adds the route at which the other replicas ask whether this one is still there. Serve it at [Options.Address].
func (f *Fleet) ServeProbes(routes *http.ServeMux) {
	routes.Handle("GET "+election.ProbePath, f.member)
}

// Run serves until ctx ends, and returns once its slots have been handed over. It
// fails only at the start: for a mistake in the set-up, or a missing permission.
func (f *Fleet) Run(ctx context.Context) error {
	if err := errors.Join(append(f.mistakes, f.guardAgainstRivals())...); err != nil {
		return err
	}
	// Caches and workers outlive ctx, to finish the reconciles in flight.
	defer f.background.start(context.WithoutCancel(ctx))()
	if err := f.prepare(ctx); err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Being stopped while starting is no failure.
		}
		return err
	}
	f.background.run(f.followOrders)
	for _, chore := range f.chores {
		f.background.run(chore)
	}
	f.holder.Run(ctx)
	return nil
}

func (f *Fleet) gained(gained slots.Set) {
	f.history.enter(f.holder.Term())
	f.obey()
	f.metrics.moved.WithLabelValues("in").Add(float64(gained.Len()))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.setSlots(f.held.Union(gained))
	for _, r := range f.runners {
		r.noteGain()
	}
}

func (f *Fleet) lost(lost slots.Set, took time.Duration) {
	f.metrics.moved.WithLabelValues("out").Add(float64(lost.Len()))
	f.metrics.handover.WithLabelValues("release").Observe(took.Seconds())
	f.mu.Lock()
	defer f.mu.Unlock()
	f.setSlots(f.held.Minus(lost))
}

func (f *Fleet) setSlots(held slots.Set) {
	f.held = held
	for cache, onDrop := range f.sliced {
		onDrop(cache.SetSlots(held))
	}
}

// slice has a cache follow this replica's slots, until the returned function is called.
func (f *Fleet) slice(cache *informer.Cache, onDrop func([]client.ObjectKey)) (stop func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sliced[cache] = onDrop
	cache.SetSlots(f.held)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.sliced, cache)
	}
}

func (f *Fleet) currentScope() ownership.Scope {
	scope := ownership.Scope{Namespaces: f.opts.WatchNamespaces, Objects: map[string]int{}, Held: map[string]string{}}
	scope.Unreadable, scope.Roots = f.unreadable(), map[string][]string{}
	for _, r := range f.runners {
		if r.active.Load() {
			scope.Controllers, scope.Roots[r.name] = append(scope.Controllers, r.name), r.claims
			// A kind can be both served and scanned, and a scan keeps only a few.
			scope.Objects[r.root.gvk.Kind] = max(scope.Objects[r.root.gvk.Kind], r.root.sliced.Len())
			if reason := r.brake.reason(); reason != "" {
				scope.Held[r.name] = reason
			}
		}
	}
	return scope
}

// mistake notes an error in the set-up, for Run to return.
func (f *Fleet) mistake(subject string, err error) {
	if err != nil {
		f.mistakes = append(f.mistakes, fmt.Errorf("%s: %w", subject, err))
	}
}

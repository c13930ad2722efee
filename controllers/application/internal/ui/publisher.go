// Package ui publishes to Argo CD's Redis what its server, and so its UI and CLI, read there: each Application's
// resource tree and managed resources, and the state of each cluster. It works beside the reconciles, and no
// failure of its own reaches them.
package ui

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/metrics"
)

const (
	workers = 4
	// Entries last for life, so that those of a deleted Application go by themselves, and are written again after renewal.
	life, renewal = time.Hour, 20 * time.Minute
	// Each tick looks at Redis, has the open trees read again, and renews up to renewalsPerTick others.
	tick            = 5 * time.Second
	renewalsPerTick = 250
	// showNowWait is how long a requested refresh waits for its entries.
	showNowWait    = 2 * time.Second
	publishTimeout = 30 * time.Second
)

// A Snapshot is one comparison of an Application. All of it is only read.
type Snapshot struct {
	Subject *compare.Subject
	Items   []compare.Item
	// Unrendered says that Items are only the live objects, which must not be shown as surplus.
	Unrendered bool
	Orphans    []apply.Key
	// Cluster finds the objects that Items own.
	Cluster client.Reader
	Assess  decide.Assess
	Mask    argocd.SecretMask
	// Size is the memory that Items keep alive.
	Size int64
}

// Host is what a Publisher needs of its controller.
type Host struct {
	// Refresh has an Application compared, and so shown, again.
	Refresh     func(client.ObjectKey)
	Credentials Credentials
	// Clusters is nil if their state is another controller's to publish.
	Clusters func(context.Context) []live.Description
	Log      logr.Logger
	// Memory bounds the snapshots that wait to be published. Zero means no bound.
	Memory int64
}

// A Publisher keeps the entries of this replica's Applications current.
type Publisher struct {
	host  Host
	store *store
	queue workqueue.TypedInterface[*entry]
	down  atomic.Bool
	tasks limit.Tasks

	mu      sync.Mutex
	entries map[client.ObjectKey]*entry
	// held is the size of the snapshots that wait or are being published.
	held int64
}

type entry struct {
	instance string
	// These are guarded by Publisher.mu. due asks for a write even if the managed resources have not changed.
	next    *Snapshot
	due     bool
	renewAt time.Time

	// writing keeps an older snapshot from overtaking a newer one, and guards written.
	writing sync.Mutex
	written [sha256.Size]byte
}

// New returns a Publisher, which does nothing before Run.
func New(options Options, host Host) (*Publisher, error) {
	s, err := newStore(options, host.Credentials)
	return &Publisher{host: host, store: s, queue: workqueue.NewTyped[*entry](), entries: map[client.ObjectKey]*entry{}}, err
}

// Metric reports whether Redis takes what is published.
func (p *Publisher) Metric() prometheus.Collector {
	return metrics.NewCollector(func(out metrics.Samples) { out.Add(metrics.RedisUp, metrics.OneIf(!p.down.Load())) })
}

// Show publishes a snapshot in the background.
func (p *Publisher) Show(key client.ObjectKey, s *Snapshot) {
	if e := p.offer(key, s, false); e != nil {
		p.queue.Add(e)
	}
}

// ShowNow is for a refresh that a client has requested: Argo CD's server asks for one when it finds no entry, and
// looks again as soon as that is done. It waits a little, unless Redis is known to be down.
func (p *Publisher) ShowNow(ctx context.Context, key client.ObjectKey, s *Snapshot) {
	e := p.offer(key, s, true)
	if e == nil {
		return
	}
	done := make(chan struct{})
	p.tasks.Go(context.WithoutCancel(ctx), func(ctx context.Context) {
		defer close(done)
		p.flush(ctx, e)
	})
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(showNowWait):
	}
}

// offer returns nil while Redis is down or too much waits for it. The Application is compared again afterwards.
func (p *Publisher) offer(key client.ObjectKey, s *Snapshot, due bool) *entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.entries[key]
	if e == nil {
		e = &entry{instance: s.Subject.Instance, due: true}
		p.entries[key] = e
	}
	p.discard(e)
	if full := p.host.Memory > 0 && p.held > 0 && p.held+s.Size > p.host.Memory; p.down.Load() || (full && !due) {
		e.renewAt = time.Time{}
		return nil
	}
	e.next, e.due, p.held = s, e.due || due, p.held+s.Size
	return e
}

func (p *Publisher) discard(e *entry) {
	if e.next != nil {
		p.held, e.next = p.held-e.next.Size, nil
	}
}

// Forget leaves an Application's entries to its next owner, or to expire.
func (p *Publisher) Forget(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.entries[key]; e != nil {
		p.discard(e)
		delete(p.entries, key)
	}
}

// Run publishes until ctx ends.
func (p *Publisher) Run(ctx context.Context) {
	for range workers {
		p.tasks.Go(ctx, func(ctx context.Context) {
			for e, ended := p.queue.Get(); !ended; e, ended = p.queue.Get() {
				p.flush(ctx, e)
				p.queue.Done(e)
			}
		})
	}
	if p.host.Clusters != nil {
		p.tasks.Go(ctx, p.reportClusters)
	}
	wait.UntilWithContext(ctx, p.poll, tick)
	p.queue.ShutDown()
	_ = p.store.Close() // which also ends the requests under way
	p.tasks.Stop()
}

// poll stands in for watches on Pods and the like, which would cost more than all of the replica's other caches.
func (p *Publisher) poll(ctx context.Context) {
	viewed, err := p.store.viewed(ctx)
	if err == nil && p.down.Load() {
		// A Redis that is full or read-only answers all but writes.
		err = p.store.put(ctx, "flotilla|probe", nil, tick)
	}
	if p.note(ctx, err); err != nil {
		return
	}
	var wanted []client.ObjectKey
	p.mu.Lock()
	for key, e := range p.entries {
		if e.next == nil && (viewed[e.instance] || len(wanted) < renewalsPerTick && time.Now().After(e.renewAt)) {
			// One that cannot be compared publishes nothing, and is not to be asked at every tick.
			e.due, e.renewAt = true, time.Now().Add(time.Minute)
			wanted = append(wanted, key)
		}
	}
	p.mu.Unlock()
	for _, key := range wanted {
		p.host.Refresh(key)
	}
}

// note takes the outcome of a request to Redis.
func (p *Publisher) note(ctx context.Context, err error) {
	if ctx.Err() != nil || p.down.Swap(err != nil) == (err != nil) {
		return
	}
	if err != nil {
		p.host.Log.Error(err, "cannot publish to Argo CD's Redis, so its UI is out of date; syncs go on")
		return
	}
	p.host.Log.Info("publishing to Argo CD's Redis again")
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.entries {
		e.renewAt = time.Time{}
	}
}

func (p *Publisher) flush(ctx context.Context, e *entry) {
	e.writing.Lock()
	defer e.writing.Unlock()
	p.mu.Lock()
	s, due := e.next, e.due
	if s != nil {
		e.next, e.due, e.renewAt = nil, false, cmp.Or(e.renewAt, time.Now().Add(time.Minute))
	}
	p.mu.Unlock()
	if s == nil {
		return
	}
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.held -= s.Size
	}()
	if p.down.Load() || ctx.Err() != nil {
		return
	}
	defer func() {
		if cause := recover(); cause != nil { // outside a reconcile, nothing else would catch it
			p.host.Log.Error(nil, "publishing crashed", "application", e.instance, "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	resources, _ := json.Marshal(s.resources()) // it holds only text
	digest := sha256.Sum256(resources)
	if digest == e.written && !due {
		return
	}
	reading, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	if err := p.write(ctx, s, s.tree(reading), resources); err != nil {
		p.note(ctx, err)
		return
	}
	e.written = digest
	p.mu.Lock()
	defer p.mu.Unlock()
	e.renewAt = time.Now().Add(renewal)
}

func (p *Publisher) write(ctx context.Context, s *Snapshot, t tree, resources []byte) error {
	name := s.Subject.Instance
	nodes, err := json.Marshal(t)
	if err == nil {
		err = p.store.put(ctx, treePrefix+name, nodes, life)
	}
	if err == nil && !s.Unrendered {
		err = p.store.put(ctx, resourcesPrefix+name, resources, life)
	}
	if err == nil {
		err = p.store.Publish(ctx, resourcesPrefix+name+formatSuffix, "").Err()
	}
	return err
}

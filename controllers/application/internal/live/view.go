package live

import (
	"context"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

// A View is one Application's use of its destination. It lasts from reconcile to reconcile.
type View struct {
	clusters *Clusters
	key      client.ObjectKey
	slot     string
	// root is what mirrors find the slot by.
	root    *metav1.PartialObjectMetadata
	changes changes
	// short is, for each queue, the memory that its last reconcile turned out to need and could not get.
	short [2]atomic.Int64

	mu      sync.Mutex
	closed  bool
	cluster *cluster
	// kinds says of each kind that is subscribed to whether it has been read since the last Sweep.
	kinds map[servedKind]bool
	// checked is nil until a hard refresh, and then holds the kinds that have been listed again since.
	checked map[servedKind]bool
	// absent holds the objects that a live read did not find, with the UID that the mirror may still show.
	absent map[apply.Key]types.UID
	// writes lets a read that raced with a write see that it did.
	writes int
	// relabelled counts how often each object's label has been put back.
	relabelled map[apply.Key]int
	waiting    bool
}

// View returns a view for an Application, which must be closed.
func (cs *Clusters) View(app client.Object) *View {
	root := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: app.GetNamespace(), Name: app.GetName()}}
	root.Annotations = map[string]string{shard.RootAnnotation: app.GetAnnotations()[shard.RootAnnotation]}
	return &View{clusters: cs, key: client.ObjectKeyFromObject(app), slot: shard.SlotValue(app), root: root}
}

// wake has the Application compared in full.
func (v *View) wake() {
	v.Invalidate()
	v.clusters.wake(v.key)
}

// Close gives up the view's watches and its connection.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.closed = true
	v.detach()
}

func (v *View) detach() {
	if v.cluster == nil {
		return
	}
	for kind := range v.kinds {
		v.cluster.mirrors.unsubscribe(v, kind)
	}
	v.cluster.subscribers.leave(v)
	v.clusters.release(v.cluster)
	v.cluster, v.kinds, v.absent = nil, nil, nil
	v.Invalidate()
}

// Detach is for an Application that no longer has a destination, so that a removed cluster is let go.
func (v *View) Detach() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.detach()
}

// Expire has absent objects looked for again: no watch tells of one that someone else creates.
func (v *View) Expire() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for key, uid := range v.absent {
		if uid == "" {
			delete(v.absent, key)
		}
	}
}

// Sweep stops watching the kinds that have not been read since the last Sweep.
func (v *View) Sweep() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.absent, v.relabelled = nil, nil
	for kind, used := range v.kinds {
		if v.kinds[kind] = false; !used {
			delete(v.kinds, kind)
			v.cluster.mirrors.unsubscribe(v, kind)
		}
	}
}

// Doubt is for a hard refresh. Each kind is discovered and listed again at its next use.
func (v *View) Doubt() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.checked = map[servedKind]bool{}
	for kind := range v.kinds {
		v.cluster.mapper.expire(kind.GroupVersion())
	}
}

func (v *View) unverified(kind servedKind) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.checked != nil && !v.checked[kind]
}

func (v *View) verified(kind servedKind) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.checked[kind] = true
}

func (v *View) attach(to settings.Cluster, l owner) (*cluster, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return nil, ErrPending
	}
	if v.cluster == nil || v.cluster.Cluster != to {
		v.detach()
		c, err := v.clusters.acquire(to)
		if err != nil {
			return nil, err
		}
		v.cluster, v.kinds = c, map[servedKind]bool{}
	}
	v.cluster.subscribers.join(v, l)
	return v.cluster, nil
}

func (v *View) use(c *cluster, kind servedKind) (*mirror, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cluster != c {
		// The other queue has seen a newer spec or Secret.
		return nil, ErrPending
	}
	m, err := c.subscribe(v, kind)
	if err == nil {
		v.kinds[kind] = true
	}
	return m, err
}

// wakeAfter wakes the Application when wait returns, unless an earlier wait is still to do so.
func (v *View) wakeAfter(ctx context.Context, wait func(context.Context)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.waiting {
		return
	}
	v.waiting = true
	v.clusters.tasks.Go(ctx, func(ctx context.Context) {
		wait(ctx)
		v.mu.Lock()
		v.waiting = false
		v.mu.Unlock()
		v.wake()
	})
}

// knownAbsent says whether an object is known to be absent. cached is what the mirror shows, if anything.
func (v *View) knownAbsent(key apply.Key, cached types.UID) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	gone, ok := v.absent[key]
	if ok && cached != "" && cached != gone {
		delete(v.absent, key)
		return false
	}
	if gone != "" && cached == "" {
		v.absent[key] = ""
	}
	return ok
}

// beginRead returns a function that notes an absence, unless the Application has written something meanwhile.
func (v *View) beginRead() func(key apply.Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	writes := v.writes
	return func(key apply.Key) {
		v.mu.Lock()
		defer v.mu.Unlock()
		if _, noted := v.absent[key]; !noted && v.writes == writes {
			v.setAbsent(key, "")
		}
	}
}

func (v *View) setAbsent(key apply.Key, uid types.UID) {
	if v.absent == nil {
		v.absent = map[apply.Key]types.UID{}
	}
	v.absent[key] = uid
}

func (v *View) wrote(key apply.Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.writes++
	delete(v.absent, key)
}

func (v *View) deleted(key apply.Key, uid types.UID) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.setAbsent(key, uid)
}

// mayRelabel gives up on an object from which something keeps removing the label. Polls still cover it.
func (v *View) mayRelabel(key apply.Key) bool {
	const most = 3
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.relabelled == nil {
		v.relabelled = map[apply.Key]int{}
	}
	v.relabelled[key]++
	return v.relabelled[key] <= most
}

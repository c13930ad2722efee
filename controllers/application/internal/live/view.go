package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/gitops/compare"
	"github.com/flotilla-dev/flotilla/shard"
)

// A View is one Application's use of its destination. It lasts from reconcile to reconcile.
type View struct {
	clusters *Clusters
	key      client.ObjectKey
	slot     string

	mu      sync.Mutex
	closed  bool
	cluster *cluster
	// kinds says of each kind that is subscribed to whether it has been read since the last Expire.
	kinds map[schema.GroupVersionKind]bool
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
	return &View{clusters: cs, key: client.ObjectKeyFromObject(app), slot: shard.SlotValue(app)}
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
		v.cluster.mirrors.unsubscribe(kind)
	}
	v.cluster.audience.leave(v)
	v.clusters.release(v.cluster)
	v.cluster, v.kinds, v.absent = nil, nil, nil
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
			v.cluster.mirrors.unsubscribe(kind)
		}
	}
}

// Open begins one reconcile's work on the subject's cluster. The session must be closed.
func (v *View) Open(subject *compare.Subject, lane Lane) (*Session, error) {
	c, err := v.attach(subject)
	if err == nil {
		err = c.reachable()
	}
	if err != nil {
		return nil, err
	}
	s := &Session{view: v, cluster: c, subject: subject}
	if !c.home() {
		if s.lane = &c.lanes[lane]; !s.lane.enter(v.key) {
			return nil, ErrPending
		}
	}
	return s, nil
}

func (v *View) attach(subject *compare.Subject) (*cluster, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return nil, ErrPending
	}
	if v.cluster == nil || v.cluster.Cluster != subject.Cluster {
		v.detach()
		c, err := v.clusters.acquire(subject.Cluster)
		if err != nil {
			return nil, err
		}
		v.cluster, v.kinds = c, map[schema.GroupVersionKind]bool{}
	}
	v.cluster.audience.join(v, listener{subject.Instance, subject.Settings.Tracking})
	return v.cluster, nil
}

func (v *View) use(c *cluster, mapping *meta.RESTMapping) (*mirror, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cluster != c {
		// The other queue has seen a newer spec or Secret.
		return nil, ErrPending
	}
	kind := mapping.GroupVersionKind
	if _, subscribed := v.kinds[kind]; !subscribed {
		if _, err := c.subscribe(mapping); err != nil {
			return nil, err
		}
	}
	v.kinds[kind] = true
	return c.mirrors.find(kind), nil
}

// listed says without waiting whether a mirror holds the Application's slot.
func (v *View) listed(c *cluster, m *mirror, app client.Object) error {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	err := m.Wait(now, app)
	if !errors.Is(err, context.Canceled) {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.waiting {
		v.waiting = true
		root, _ := app.DeepCopyObject().(client.Object)
		go v.wakeWhenListed(c, m, root)
	}
	return ErrPending
}

func (v *View) wakeWhenListed(c *cluster, m *mirror, app client.Object) {
	ctx, cancel := context.WithTimeout(c.ctx, time.Minute)
	defer cancel()
	_ = m.Wait(ctx, app) // The reconcile that this wakes will meet the error itself.
	v.mu.Lock()
	v.waiting = false
	v.mu.Unlock()
	v.clusters.wake(v.key)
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
	const patience = 3
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.relabelled == nil {
		v.relabelled = map[apply.Key]int{}
	}
	v.relabelled[key]++
	return v.relabelled[key] <= patience
}

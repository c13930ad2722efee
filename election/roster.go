package election

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

// A roster watches a fleet's Leases and times them on this process's monotonic clock.
// A stock informer will not do: it applies a relist object by object, showing states that never were.
type roster struct {
	opts  Options
	names names

	mu       sync.Mutex
	leases   map[string]sighting
	ends     map[TermID]ending
	listedAt time.Time
	// The member's own renewals, seen on the watch, prove that both directions work.
	contactSince, lastEcho time.Time
	changed                chan struct{}
}

func newRoster(opts Options) *roster {
	return &roster{
		opts: opts, names: names(opts.Fleet),
		leases: map[string]sighting{}, ends: map[TermID]ending{}, changed: make(chan struct{}),
	}
}

// view returns false until the first list has arrived.
func (r *roster) view() (View, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := newView(r.names, maps.Clone(r.leases))
	v.changed = r.changed
	if r.listedAt.IsZero() {
		return v, false
	}
	maps.DeleteFunc(r.ends, func(term TermID, end ending) bool { return v.taken.Sub(end.at) > 2*term.duration() })
	v.ends = maps.Clone(r.ends)
	v.watched = v.taken.Sub(r.listedAt)
	if v.taken.Sub(r.lastEcho) <= r.ownLease()/2 {
		v.contact = v.taken.Sub(r.contactSince)
	}
	return v, true
}

func (r *roster) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		version, err := r.list(ctx)
		if err == nil {
			err = r.watch(ctx, version)
		}
		if err != nil && ctx.Err() == nil {
			r.opts.Logger.Error(err, "cannot follow the fleet's Leases")
		}
	}, r.opts.Timings.RenewPeriod/4)
}

func (r *roster) list(ctx context.Context) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.idleTimeout())
	defer cancel()
	list, err := r.opts.Leases.List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	missing := maps.Clone(r.leases)
	for _, lease := range list.Items {
		delete(missing, lease.Name)
		r.observe(lease.Name, &lease, afterGap)
	}
	for name := range missing {
		r.observe(name, nil, afterGap)
	}
	r.listedAt = time.Now()
	r.notify()
	return list.ResourceVersion, nil
}

// watch follows the Leases until the stream ends. It is never resumed: after a restore of etcd
// its version would lie in the future, and the new stream would stay silent.
func (r *roster) watch(ctx context.Context, version string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Renewals keep a healthy stream busy, so a quiet one is cut.
	idle := time.AfterFunc(r.idleTimeout(), cancel)
	defer idle.Stop()
	stream, err := r.opts.Leases.Watch(ctx, metav1.ListOptions{ResourceVersion: version})
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		lease, ok := event.Object.(*coordinationv1.Lease)
		if !ok && ctx.Err() != nil {
			break
		} else if !ok {
			return apierrors.FromObject(event.Object)
		}
		r.mu.Lock()
		switch event.Type {
		case watch.Added, watch.Modified:
			r.observe(lease.Name, lease, inOrder)
		case watch.Deleted:
			r.observe(lease.Name, nil, inOrder)
		}
		idle.Reset(r.ownLease())
		r.mu.Unlock()
	}
	return nil
}

// ownLease is how long this member's Lease lasts at present. Half of it without an echo is an outage.
func (r *roster) ownLease() time.Duration {
	if own := r.leases[r.names.member(r.opts.Name)].horizon; own != nil {
		return max(own.Lease.Duration, r.opts.Timings.LeaseDuration)
	}
	return r.opts.Timings.LeaseDuration
}

func (r *roster) idleTimeout() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ownLease()
}

// An arrival says whether versions of a Lease may have been missed before the present one.
type arrival bool

const inOrder, afterGap arrival = true, false

// observe records a Lease's new state; nil means deleted.
func (r *roster) observe(name string, lease *coordinationv1.Lease, how arrival) {
	before := r.leases[name]
	if !strings.HasPrefix(name, r.opts.Fleet+".") || before.lease != nil && lease != nil && before.lease.ResourceVersion == lease.ResourceVersion {
		return
	}
	now := time.Now()
	if r.names.isMember(name) {
		r.observeEnds(before, lease, how)
	}
	if lease == nil {
		delete(r.leases, name)
		r.notify()
		return
	}
	if name == r.names.member(r.opts.Name) {
		if now.Sub(r.lastEcho) > r.ownLease()/2 {
			r.contactSince = now
		}
		r.lastEcho = now
	}
	r.leases[name] = sighting{lease, now, before.nextHorizon(lease)}
	if before.lease == nil || holder(before.lease) != holder(lease) || !sameButForHorizon(before.lease.Annotations, lease.Annotations) {
		r.notify()
	}
}

// nextHorizon returns the horizon in the version that follows a sighting.
func (s sighting) nextHorizon(lease *coordinationv1.Lease) *horizon {
	switch {
	case s.lease == nil || holder(s.lease) != holder(lease):
	case !s.lease.Spec.RenewTime.Before(lease.Spec.RenewTime):
		// That was no renewal. It may be an old copy, whose horizon does not cover the writes since.
		return nil
	case s.horizon != nil && s.lease.Annotations[horizonAnnotation] == lease.Annotations[horizonAnnotation]:
		return s.horizon
	}
	return horizonOf(lease)
}

// observeEnds records what a change of a member's Lease says about the end of a term.
func (r *roster) observeEnds(before sighting, lease *coordinationv1.Lease, how arrival) {
	now := time.Now()
	if last := holder(before.lease); last != "" && last != holder(lease) {
		end := ending{at: now.Add(last.duration()), note: note(before.lease)}
		if h := before.horizon; h != nil && how == inOrder {
			end.at, end.slow, end.slowUntil = now.Add(before.duration()), h.Slow.Shares, now.Add(h.Slow.For.Duration)
		}
		r.ends[last] = end
	}
	if lease == nil {
		return
	}
	// The next holder's renewals repeat the annotation, which counts from when it is first seen.
	var e termEnding
	if text := lease.Annotations[endingAnnotation]; text != "" && (before.lease == nil || before.lease.Annotations[endingAnnotation] != text) && json.Unmarshal([]byte(text), &e) == nil {
		r.ends[e.Term] = ending{now, r.ends[e.Term].note, e.Slow.Shares, now.Add(e.Slow.For.Duration)}
	}
	if ended := TermID(lease.Annotations[endedAnnotation]); ended != "" {
		r.ends[ended] = ending{at: now, note: r.ends[ended].note}
	}
}

func sameButForHorizon(a, b map[string]string) bool {
	for key, value := range a {
		if key != horizonAnnotation && b[key] != value {
			return false
		}
	}
	return len(a) == len(b)
}

// wake has the loops over views look again.
func (r *roster) wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notify()
}

func (r *roster) notify() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// await returns when the roster has changed since v, or enough time has passed to look at the clocks again.
func (r *roster) await(ctx context.Context, v View) {
	tick := time.NewTimer(r.opts.Timings.tick())
	defer tick.Stop()
	select {
	case <-v.changed:
	case <-tick.C:
	case <-ctx.Done():
	}
}

// views yields a view now, after each change and on each tick, until ctx ends.
func (r *roster) views(ctx context.Context) func(yield func(View) bool) {
	return func(yield func(View) bool) {
		for ctx.Err() == nil {
			v, ok := r.view()
			if ok && !yield(v) {
				return
			}
			r.await(ctx, v)
		}
	}
}

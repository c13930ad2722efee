package election

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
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
	if v.taken.Sub(r.lastEcho) <= r.opts.Timings.outage() {
		v.contact = v.taken.Sub(r.contactSince)
	}
	return v, true
}

func (r *roster) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		version, err := r.list(ctx)
		for err == nil {
			version, err = r.watch(ctx, version)
		}
		if ctx.Err() == nil {
			r.opts.Logger.Warn("cannot follow the fleet's Leases", zap.Error(err))
		}
	}, r.opts.Timings.RenewPeriod/4)
}

func (r *roster) list(ctx context.Context) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.opts.Timings.LeaseDuration)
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
		r.observe(lease.Name, &lease)
	}
	for name := range missing {
		r.observe(name, nil)
	}
	r.listedAt = time.Now()
	r.notify()
	return list.ResourceVersion, nil
}

// watch follows the Leases until the stream ends, and returns the version to resume from.
func (r *roster) watch(ctx context.Context, version string) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Renewals keep a healthy stream busy, so a quiet one is cut and opened again.
	idle := time.AfterFunc(r.opts.Timings.LeaseDuration, cancel)
	defer idle.Stop()
	stream, err := r.opts.Leases.Watch(ctx, metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true})
	if err != nil {
		return "", err
	}
	defer stream.Stop()
	opened := time.Now()
	for event := range stream.ResultChan() {
		lease, ok := event.Object.(*coordinationv1.Lease)
		if !ok && ctx.Err() != nil {
			break
		} else if !ok {
			return "", apierrors.FromObject(event.Object)
		}
		idle.Reset(r.opts.Timings.LeaseDuration)
		version = lease.ResourceVersion
		r.mu.Lock()
		switch event.Type {
		case watch.Added, watch.Modified:
			r.observe(lease.Name, lease)
		case watch.Deleted:
			r.observe(lease.Name, nil)
		}
		r.mu.Unlock()
	}
	if time.Since(opened) < r.opts.Timings.tick() {
		return "", errors.New("the watch ended at once")
	}
	return version, nil
}

// observe records a Lease's new state; nil means deleted.
func (r *roster) observe(name string, lease *coordinationv1.Lease) {
	before := r.leases[name].lease
	if !strings.HasPrefix(name, r.opts.Fleet+".") || before != nil && lease != nil && before.ResourceVersion == lease.ResourceVersion {
		return
	}
	now := time.Now()
	if last := holder(before); r.names.isMember(name) && last != "" && last != holder(lease) {
		r.ends[last] = ending{now.Add(last.duration()), note(before)}
	}
	if lease == nil {
		delete(r.leases, name)
		r.notify()
		return
	}
	r.leases[name] = sighting{lease, now}
	if ended := TermID(lease.Annotations[endedAnnotation]); r.names.isMember(name) && ended != "" {
		r.ends[ended] = ending{now, r.ends[ended].note}
	}
	if name == r.names.member(r.opts.Name) {
		if now.Sub(r.lastEcho) > r.opts.Timings.outage() {
			r.contactSince = now
		}
		r.lastEcho = now
	}
	if before == nil || holder(before) != holder(lease) || !maps.Equal(before.Annotations, lease.Annotations) {
		r.notify()
	}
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

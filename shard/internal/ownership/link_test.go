package ownership

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// A weather is the state of one process's link to the store.
type weather int32

const (
	fair weather = iota
	// slow delays everything by up to two seconds.
	slow
	// lossy loses a third of requests and a third of replies, and lets watches expire.
	lossy
	// late lands requests long after their sender has given up.
	late
	// deaf delivers requests, but no replies and no events.
	deaf
	// blind delivers requests and replies, but no events.
	blind
	// mute delivers events, but no requests.
	mute
	// stalled holds everything back until it clears, as a frozen process's connections do.
	stalled
	// sluggish holds each write up, as a slow webhook does.
	sluggish
	// refused fails everything at once, as a server that is down does.
	refused
	weathers
)

var errUnreachable = errors.New("unreachable")

// A link is one process's client for the store.
type link struct {
	sim     *simulation
	current atomic.Int32
	// lease is the real time that passes while this process's clock counts one Lease duration.
	lease time.Duration
	// seen holds the terms whose Leases it has shown to the process.
	seen sync.Map
}

func (l *link) weather() weather { return weather(l.current.Load()) }

func (l *link) latency() time.Duration {
	if l.weather() == slow {
		return l.sim.between(0, 2*time.Second)
	}
	return l.sim.between(time.Millisecond, 20*time.Millisecond)
}

func (l *link) waitWhile(ctx context.Context, bad ...weather) {
	for _, w := range bad {
		for l.weather() == w {
			if !sleep(ctx, 500*time.Millisecond) {
				return
			}
		}
	}
}

// call carries one request to the store and its reply back.
func (l *link) call(ctx context.Context, do func() (*lease, error)) (*lease, error) {
	type reply struct {
		lease *lease
		err   error
	}
	replies, w := make(chan reply, 1), l.weather()
	if w == refused {
		return nil, errUnreachable
	}
	l.sim.running.Go(func() {
		// A request goes on its way whether or not its sender still waits.
		ctx := l.sim.ctx
		if w == mute || w == lossy && l.sim.chance(3) {
			return
		}
		if w == late {
			sleep(ctx, l.sim.between(0, 3*nominal))
		}
		l.waitWhile(ctx, stalled)
		sleep(ctx, l.latency())
		stored, err := do()
		if sleep(ctx, l.latency()); w != deaf && (w != lossy || !l.sim.chance(3)) {
			replies <- reply{l.sim.translated(stored, l.lease), err}
		}
	})
	select {
	case r := <-replies:
		return r.lease, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) write(ctx context.Context, kind watch.EventType, next *lease) (*lease, error) {
	next = translate(next, l.lease, nominal)
	if l.weather() == sluggish && !sleep(ctx, l.sim.writeDelay) {
		return nil, ctx.Err()
	}
	defer l.sim.checkSoon()
	return l.call(ctx, func() (*lease, error) {
		stored, err := l.sim.store.write(kind, next)
		if err == nil {
			l.sim.noteWrite(l, stored)
		}
		return stored, err
	})
}

func (l *link) Get(ctx context.Context, name string, _ metav1.GetOptions) (*lease, error) {
	return l.call(ctx, func() (*lease, error) { return l.sim.store.get(name) })
}

func (l *link) Create(ctx context.Context, next *lease, _ metav1.CreateOptions) (*lease, error) {
	return l.write(ctx, watch.Added, next)
}

func (l *link) Update(ctx context.Context, next *lease, _ metav1.UpdateOptions) (*lease, error) {
	return l.write(ctx, watch.Modified, next)
}

func (l *link) Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error {
	_, err := l.write(ctx, watch.Deleted, &lease{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: *opts.Preconditions.ResourceVersion}})
	return err
}

func (l *link) List(ctx context.Context, _ metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	list := &coordinationv1.LeaseList{}
	_, err := l.call(ctx, func() (*lease, error) {
		var leases []*lease
		leases, list.ResourceVersion = l.sim.store.list()
		for _, stored := range leases {
			list.Items = append(list.Items, *l.sim.translated(stored, l.lease))
		}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	for _, listed := range list.Items {
		l.seen.Store(termOf(&listed), true)
	}
	return list, nil
}

func (l *link) Watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	version, err := strconv.Atoi(opts.ResourceVersion)
	if err != nil || l.weather() == refused {
		return nil, errors.Join(err, errUnreachable)
	}
	events := make(chan watch.Event)
	l.sim.running.Go(func() {
		defer close(events)
		for ; ; version++ {
			event, ok := l.sim.store.after(ctx, version)
			l.waitWhile(ctx, deaf, blind, stalled)
			if l.weather() == slow && l.sim.chance(4) {
				sleep(ctx, l.latency())
			}
			if !ok || ctx.Err() != nil || l.weather() == refused {
				return
			}
			changed := l.sim.translated(event.Object.(*lease), l.lease)
			event.Object = changed
			if l.weather() == lossy && l.sim.chance(10) {
				event = watch.Event{Type: watch.Error, Object: &metav1.Status{Reason: metav1.StatusReasonExpired}}
			} else if _, known := l.seen.Load(termOf(changed)); !known {
				l.seen.Store(termOf(changed), true)
			}
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	})
	return watch.NewProxyWatcher(events), nil
}

func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

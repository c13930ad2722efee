package shard

import (
	"context"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A reader is a root, as the dependant of the shared and tracked objects that it reads.
type reader struct {
	wake func()

	mu sync.Mutex
	// reads says of each read whether the reconcile under way has made it.
	reads map[read]bool
	// pass counts beginnings and ends of reconciles, so that a context that outlives its own records nothing.
	pass int
}

type read struct {
	of  *dependants
	key client.ObjectKey
}

type passKey struct{}

type pass struct {
	reader *reader
	number int
}

func newReader(wake func()) *reader { return &reader{wake: wake, reads: map[read]bool{}} }

// begin starts a reconcile. One that is complete has read all that the root depends on, so the rest is dropped.
func (r *reader) begin(ctx context.Context) (_ context.Context, finish func(complete bool)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pass++
	for earlier := range r.reads {
		r.reads[earlier] = false
	}
	return context.WithValue(ctx, passKey{}, pass{r, r.pass}), func(complete bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.pass++
		for earlier, again := range r.reads {
			if complete && !again {
				earlier.of.remove(earlier.key, r)
				delete(r.reads, earlier)
			}
		}
	}
}

func (r *reader) close() {
	_, finish := r.begin(context.Background())
	finish(true)
}

// A concern says whether a change matters. Either object may be nil.
type concern func(before, after client.Object) bool

func anyChange(_, _ client.Object) bool { return true }

// dependants knows which roots have read which objects of one kind.
type dependants struct {
	// onUnused, if set, is told of a key that has lost its last reader.
	onUnused func(client.ObjectKey)

	mu      sync.Mutex
	readers map[client.ObjectKey]map[*reader][]concern
}

// add records a read, before it is made so that no change slips in between. It returns false outside a reconcile.
func (d *dependants) add(ctx context.Context, key client.ObjectKey, matters concern) bool {
	p, ok := ctx.Value(passKey{}).(pass)
	if !ok {
		return false
	}
	r := p.reader
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pass != p.number {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.readers == nil {
		d.readers = map[client.ObjectKey]map[*reader][]concern{}
	}
	if d.readers[key] == nil {
		d.readers[key] = map[*reader][]concern{}
	}
	if !r.reads[read{d, key}] {
		d.readers[key][r] = nil
	}
	r.reads[read{d, key}] = true
	d.readers[key][r] = append(d.readers[key][r], matters)
	return true
}

func (d *dependants) remove(key client.ObjectKey, r *reader) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if delete(d.readers[key], r); len(d.readers[key]) == 0 {
		delete(d.readers, key)
		if d.onUnused != nil {
			d.onUnused(key)
		}
	}
}

func (d *dependants) wake(key client.ObjectKey, before, after client.Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for r, concerns := range d.readers[key] {
		if slices.ContainsFunc(concerns, func(matters concern) bool { return matters(before, after) }) {
			r.wake()
		}
	}
}

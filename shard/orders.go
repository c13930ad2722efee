package shard

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
)

// Orders is what operators have asked of a fleet. It outlasts restarts.
type Orders struct {
	// Frozen names the controllers that must not work.
	Frozen []string `json:"frozen,omitempty"`
	// Excepted names roots, as "Kind namespace/name", that are served in spite of that while they are [ControllerOptions.Urgent].
	Excepted []string `json:"excepted,omitempty"`
	// Drained names the members that get no slots while another can take them.
	Drained []string `json:"drained,omitempty"`
}

// Freezes reports whether a controller must not work. Freezing "a" also freezes its part "a-b".
func (o Orders) Freezes(controller string) bool { return ownership.Orders(o).Freezes(controller) }

// AllControllers stands for every controller among the frozen.
const AllControllers = ownership.AllControllers

// AmendOrders changes a fleet's orders, whether or not it is running. amend may be called more than once.
// Orders that freeze anything cannot be deleted.
func AmendOrders(ctx context.Context, leases election.Leases, fleet string, amend func(*Orders) error) error {
	return election.AmendOrders(ctx, leases, fleet, func(stored string) (election.Orders, error) {
		orders, _ := ownership.DecodeOrders(stored) // Damaged orders are replaced by what they were taken to mean.
		err := amend((*Orders)(&orders))
		return ownership.EncodeOrders(orders), err
	})
}

// freezer is the name under which orders hold a brake.
const freezer = "freeze"

var errOrdersChanged = errors.New("the orders have changed meanwhile")

// standingOrders are the orders that this replica obeys.
type standingOrders struct {
	mu sync.Mutex
	ownership.Standing
}

func (f *Fleet) followOrders(ctx context.Context) {
	for range f.member.Views(ctx) {
		orders, view := f.obey()
		if stored, _ := ownership.DecodeOrders(view.Orders); slices.Equal(stored.Frozen, orders.Frozen) {
			continue
		}
		err := election.AmendOrders(ctx, f.leases, f.opts.Fleet, func(stored string) (election.Orders, error) {
			if stored != view.Orders {
				return election.Orders{}, errOrdersChanged
			}
			return ownership.EncodeOrders(orders), nil
		})
		if !errors.Is(err, errOrdersChanged) {
			f.log.Error(err, "storing the freeze again, which was lost without a thaw")
		}
	}
}

// obey is also called before slots are taken, so that a new replica of a frozen fleet never writes.
func (f *Fleet) obey() (ownership.Orders, election.View) {
	f.orders.mu.Lock()
	defer f.orders.mu.Unlock()
	view, before := f.member.View(), f.orders.Orders
	f.orders.Update(view)
	for _, r := range f.runners {
		reason := ""
		if f.orders.Freezes(r.name) {
			reason = "frozen"
		}
		r.hold(freezer, reason)
		for _, root := range f.orders.Excepted {
			if key, ok := strings.CutPrefix(root, r.root.gvk.Kind+" "); ok && !slices.Contains(before.Excepted, root) {
				namespace, name, _ := strings.Cut(key, "/")
				r.wake(client.ObjectKey{Namespace: namespace, Name: name})
			}
		}
	}
	return f.orders.Orders, view
}

// excepted reports a root that is to be served although its controller is frozen. No guard is overruled.
func (r *runner) excepted(key client.ObjectKey) bool {
	for by, reason := range r.brake.holds() {
		if (reason != "") != (by == freezer) {
			return false
		}
	}
	r.fleet.orders.mu.Lock()
	named := slices.Contains(r.fleet.orders.Excepted, r.root.gvk.Kind+" "+key.String())
	r.fleet.orders.mu.Unlock()
	entry := r.root.sliced.Get(key)
	return named && entry != nil && r.urgent(entry)
}

type urgentKey struct{}

func urgentOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, urgentKey{}, true)
}

// UrgentOnly reports a reconcile that runs in spite of a freeze or a quarantine. It should do only what is urgent.
func UrgentOnly(ctx context.Context) bool { return ctx.Value(urgentKey{}) != nil }

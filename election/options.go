package election

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/watch"
)

// Leases is the part of client-go's LeaseInterface that a member uses.
type Leases interface {
	Get(ctx context.Context, name string, opts metav1.GetOptions) (*coordinationv1.Lease, error)
	List(ctx context.Context, opts metav1.ListOptions) (*coordinationv1.LeaseList, error)
	Watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error)
	Create(ctx context.Context, lease *coordinationv1.Lease, opts metav1.CreateOptions) (*coordinationv1.Lease, error)
	Update(ctx context.Context, lease *coordinationv1.Lease, opts metav1.UpdateOptions) (*coordinationv1.Lease, error)
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// Options describes one member. Leases, Fleet and Name are required.
type Options struct {
	// Leases should have a client of its own, so that no backlog of work delays a renewal.
	Leases Leases
	// Fleet starts the name of every Lease. Fleets of different names can share a namespace.
	Fleet string
	// Name is stable across restarts. A second process of the same name waits for the first to end.
	Name string
	// Timings takes what it leaves zero from [DefaultTimings].
	Timings Timings
	// Pod is optional. With it, a member whose container has ended is revoked at once.
	Pod *Pod
	// Logger defaults to one that logs nothing.
	Logger *zap.Logger
}

func (o Options) validate() error {
	if problems := validation.IsDNS1123Label(o.Fleet); len(problems) > 0 {
		return fmt.Errorf("fleet name %q: %s", o.Fleet, strings.Join(problems, "; "))
	}
	if problems := validation.IsDNS1123Subdomain(names(o.Fleet).member(o.Name)); len(problems) > 0 {
		return fmt.Errorf("member name %q cannot be part of a Lease's name: %s", o.Name, strings.Join(problems, "; "))
	}
	if o.Leases == nil {
		return errors.New("a member needs a client of Leases")
	}
	if p := o.Pod; p != nil && (p.UID == "" || p.Container == "" || p.Selector == "" || p.Pods == nil) {
		return errors.New("a member's Pod needs a UID, a Container, a Selector and a client of Pods")
	}
	return o.Timings.Validate()
}

// Timings sets how fast a fleet notices a failure.
type Timings struct {
	// LeaseDuration is how long a member may be silent before it is revoked.
	LeaseDuration time.Duration
	// RenewPeriod is the time between renewals.
	RenewPeriod time.Duration
}

// DefaultTimings returns a 10 s Lease, renewed every 2 s.
func DefaultTimings() Timings {
	return Timings{LeaseDuration: 10 * time.Second, RenewPeriod: 2 * time.Second}
}

func (t Timings) withDefaults() Timings {
	defaults := DefaultTimings()
	return Timings{cmp.Or(t.LeaseDuration, defaults.LeaseDuration), cmp.Or(t.RenewPeriod, defaults.RenewPeriod)}
}

// Validate reports timings under which a healthy member could lose its Lease.
func (t Timings) Validate() error {
	switch {
	case t.LeaseDuration < time.Second || t.LeaseDuration%time.Second != 0:
		return errors.New("the lease duration must be a whole number of seconds, at least 1s")
	case t.RenewPeriod < 10*time.Millisecond || t.RenewPeriod > t.LeaseDuration/4:
		return fmt.Errorf("the renew period must be between 10ms and a quarter of the lease duration (%s)", t.LeaseDuration/4)
	}
	return nil
}

// writable is how long after a renewal was sent a write may still be running.
// The last tenth of the Lease absorbs differences in clock rate.
func (t Timings) writable() time.Duration { return t.LeaseDuration * 9 / 10 }

// shortestWrite is the least time with which a write is worth sending.
func (t Timings) shortestWrite() time.Duration { return t.LeaseDuration / 5 }

// requestTimeout leaves room for two more tries before the Lease runs out.
func (t Timings) requestTimeout() time.Duration { return t.LeaseDuration / 3 }

// outage is the gap in a member's own renewals after which it stops judging others.
func (t Timings) outage() time.Duration { return t.LeaseDuration / 2 }

// tick bounds how late a time-out is noticed. Changes are noticed at once.
func (t Timings) tick() time.Duration { return t.RenewPeriod / 8 }

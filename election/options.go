package election

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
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
	// Address is optional. It is the host and port at which other members reach this one's [ProbePath].
	// With it, a member whose process has ended is revoked after about 2 s, and not only when its Lease runs out.
	Address string
	// ProbeTransport carries probes to other members. The default connects directly.
	ProbeTransport http.RoundTripper
	// Logger defaults to one that logs nothing.
	Logger logr.Logger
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
	if _, _, err := net.SplitHostPort(o.Address); err != nil && o.Address != "" {
		return fmt.Errorf("a member's Address needs a host and a port: %w", err)
	}
	return o.Timings.Validate()
}

// Timings sets how fast a fleet notices a failure.
type Timings struct {
	// LeaseDuration is how long a member may be silent before it is revoked. It grows while renewals are slow.
	LeaseDuration time.Duration
	// RenewPeriod is the time between renewals. A member that writes renews more often.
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

// shortestHorizon outlasts the time between renewals, so that nobody probes a member that renews in time.
func (t Timings) shortestHorizon() time.Duration {
	return min(max(t.RenewPeriod, 2*time.Second)*21/20, t.LeaseDuration)
}

// longestHorizon lets a slow write follow a renewal that has itself waited for the slowest webhook.
func (t Timings) longestHorizon() time.Duration { return t.LeaseDuration + 65*time.Second }

// resendAfter leaves room for two more tries before the Lease runs out.
func (t Timings) resendAfter() time.Duration { return t.LeaseDuration / 3 }

// tick bounds how late a time-out is noticed. Changes are noticed at once.
func (t Timings) tick() time.Duration { return t.RenewPeriod / 8 }

package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const slots = 1024

// FleetOptions describe a fleet.
type FleetOptions struct {
	// Namespace holds the fleet's Leases, and is created if need be. Replicas are
	// named after it: "flotilla-0", "flotilla-1" and so on by default.
	Namespace string
	Replicas  int
	// Args are added to each replica's `flotilla run`, and Env to its environment.
	Args, Env []string
	// Binary stands in for flotilla: any program with the same `run` flags and routes.
	Binary string
	// Groups are those of each replica's user. The default is Admins.
	Groups []string
}

// A Fleet is a set of `flotilla run` processes.
type Fleet struct {
	FleetOptions
	cluster *Cluster

	mu      sync.Mutex
	next    int
	started []*Replica
}

// StartFleet starts the replicas and waits until they share the slots. In a new
// namespace that takes one lease duration. The replicas end with the cluster at the latest.
func (c *Cluster) StartFleet(ctx context.Context, opts FleetOptions) (*Fleet, error) {
	f := &Fleet{FleetOptions: opts, cluster: c}
	if f.Namespace == "" {
		f.Namespace = "flotilla"
	}
	if f.Groups == nil {
		f.Groups = []string{Admins}
	}
	var err error
	if f.Binary == "" {
		if f.Binary, err = Flotilla(ctx); err != nil {
			return nil, err
		}
	}
	err = c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Namespace}})
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	for range opts.Replicas {
		if _, err := f.Add(); err != nil {
			return nil, err
		}
	}
	if opts.Replicas == 0 {
		return f, nil
	}
	return f, f.WaitBalanced(ctx)
}

// Add starts a replica under the next name. It does not wait: see WaitBalanced.
func (f *Fleet) Add(args ...string) (*Replica, error) {
	f.mu.Lock()
	name := fmt.Sprintf("%s-%d", f.Namespace, f.next)
	f.next++
	f.mu.Unlock()
	return f.Start(name, args...)
}

// Start starts a replica under a given name, such as that of one that was killed.
func (f *Fleet) Start(name string, args ...string) (*Replica, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	kubeconfig, err := f.cluster.KubeconfigFor(name, f.Groups...)
	if err != nil {
		return nil, err
	}
	address, err := f.cluster.FreeAddress()
	if err != nil {
		return nil, err
	}
	run := []string{"run", "--kubeconfig", kubeconfig, "--namespace", f.Namespace, "--name", name, "--listen", address}
	cmd := exec.Command(f.Binary, slices.Concat(run, f.Args, args)...)
	cmd.Env = append(os.Environ(), f.Env...)
	process, err := f.cluster.Run(fmt.Sprintf("%s.%d", name, len(f.started)), cmd)
	if err != nil {
		return nil, err
	}
	r := &Replica{Process: process, Name: name, Address: address}
	f.started = append(f.started, r)
	return r, nil
}

// All returns every replica ever started, oldest first.
func (f *Fleet) All() []*Replica {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.started)
}

// Live returns the replicas that have not ended, been told to, or been frozen.
func (f *Fleet) Live() []*Replica {
	return slices.DeleteFunc(f.All(), func(r *Replica) bool { return r.dismissed.Load() || r.frozen.Load() || r.Exited() })
}

// Replica returns the newest replica of a name, or nil.
func (f *Fleet) Replica(name string) *Replica {
	for _, r := range slices.Backward(f.All()) {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// Stop kills every replica.
func (f *Fleet) Stop() {
	for _, r := range f.All() {
		r.Kill()
	}
}

// Metrics scrapes all live replicas, and adds the label "pod" with each one's name.
func (f *Fleet) Metrics(ctx context.Context) (Metrics, error) {
	var all Metrics
	for _, r := range f.Live() {
		m, err := r.Metrics(ctx)
		if err != nil {
			return nil, err
		}
		for _, sample := range m {
			sample.Metric["pod"] = model.LabelValue(r.Name)
		}
		all = append(all, m...)
	}
	return all, nil
}

// WaitBalanced waits until the live replicas are ready and hold all slots, and each holds some.
func (f *Fleet) WaitBalanced(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := Poll(ctx, func() error {
		if err := f.Crashed(); err != nil {
			cancel()
			return err
		}
		return f.Balanced(ctx)
	})
	if err != nil {
		return fmt.Errorf("waiting for the fleet to balance: %w", err)
	}
	return nil
}

// Balanced returns an error unless what WaitBalanced waits for is so.
func (f *Fleet) Balanced(ctx context.Context) error {
	var held []int
	total := 0
	for _, r := range f.Live() {
		if err := r.Ready(ctx); err != nil {
			return err
		}
		n, err := r.Slots(ctx)
		if err != nil {
			return err
		}
		held, total = append(held, n), total+n
	}
	if total != slots || slices.Contains(held, 0) {
		return fmt.Errorf("the replicas hold %v slots", held)
	}
	return nil
}

// Crashed returns an error for each replica that ended without being told to.
func (f *Fleet) Crashed() error {
	var errs []error
	for _, r := range f.All() {
		if r.Exited() && !r.dismissed.Load() {
			errs = append(errs, fmt.Errorf("%s ended by itself (%v):\n%s", r.Name, r.cmd.ProcessState, tail(r.Log(), "", 60)))
		}
	}
	return errors.Join(errs...)
}

// writeLogs writes each replica's last lines that contain word.
func (f *Fleet) writeLogs(w io.Writer, word string) {
	for _, r := range f.All() {
		if lines := tail(r.Log(), word, 25); lines != "" {
			fmt.Fprintf(w, "--- log of %s\n%s", r.Name, lines)
		}
	}
}

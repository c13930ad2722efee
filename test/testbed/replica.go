package testbed

import (
	"context"
	"sync/atomic"
	"syscall"
)

// A Replica is one `flotilla run` process. Its name is also its user's.
type Replica struct {
	*Process
	Name string
	// Address serves /metrics, /healthz and /readyz.
	Address string

	dismissed, frozen atomic.Bool
}

// Terminate sends SIGTERM. Use Wait for the exit.
func (r *Replica) Terminate() {
	r.dismissed.Store(true)
	r.terminate()
}

// Kill sends SIGKILL and waits for the end.
func (r *Replica) Kill() {
	r.dismissed.Store(true)
	r.Process.Kill()
}

// Freeze sends SIGSTOP.
func (r *Replica) Freeze() {
	r.frozen.Store(true)
	r.signal(syscall.SIGSTOP)
}

// Thaw sends SIGCONT.
func (r *Replica) Thaw() {
	r.signal(syscall.SIGCONT)
	r.frozen.Store(false)
}

// Ready returns an error unless /readyz passes.
func (r *Replica) Ready(ctx context.Context) error {
	_, err := get(ctx, "http://"+r.Address+"/readyz")
	return err
}

// Metrics scrapes the replica.
func (r *Replica) Metrics(ctx context.Context) (Metrics, error) { return Scrape(ctx, r.Address) }

// Slots returns the number of slots that the replica holds.
func (r *Replica) Slots(ctx context.Context) (int, error) {
	m, err := r.Metrics(ctx)
	return int(m.Sum("flotilla_slots_held")), err
}

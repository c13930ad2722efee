// Package election runs a fleet's membership on Kubernetes Leases.
//
// A process holds one member Lease, for one [Term] at a time. One member also
// holds the leader Lease, and keeps a record that every member reads. All of
// them arrive on one watch, so a [View] is a state that really existed.
//
// The package makes one promise: once [View.Over] reports a term over, every
// write that has passed a [Gate] under that term has been answered or has timed
// out, and none is started again. It needs clocks that run at nearly the same
// rate, not clocks that agree.
//
// Each renewal publishes a horizon, by which the member's writes will have ended.
// It is much shorter than the Lease. A member that has passed its horizon, and
// that a direct probe finds to be gone, is revoked without waiting for its Lease.
package election

// Package election runs a fleet's membership on Kubernetes Leases.
//
// A process holds one member Lease, for one [Term] at a time. One member also
// holds the leader Lease, and keeps a record that every member reads. All of
// them arrive on one watch, so a [View] is a state that really existed.
//
// The package makes one promise: once [View.Over] reports a term over, no
// request that passes a [Gate] is started under that term again. It needs
// clocks that run at nearly the same rate, not clocks that agree.
package election

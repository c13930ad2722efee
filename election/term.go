package election

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrOutdated means that the record has changed since the view was taken.
var ErrOutdated = errors.New("the record has changed")

// A Term is one unbroken tenure of a member Lease. It survives an outage, but no
// change to the Lease by anyone else.
type Term struct{ lock *lock }

// ID returns the term's identity, which no other term shares.
func (t *Term) ID() TermID { return t.lock.id }

// SetNote sets the text that other members see in [Peer.Note], from the next renewal on.
func (t *Term) SetNote(note string) { t.lock.note.Store(&note) }

// Renew renews the Lease now, to publish a note without delay.
func (t *Term) Renew(ctx context.Context) error { return t.lock.renew(ctx) }

// Age returns the time since the last successful renewal was sent.
func (t *Term) Age() time.Duration {
	age, _, _ := t.lock.writes.times()
	return age
}

// Fresh reports whether the Lease was renewed recently enough to begin work. A write may still have to wait for the next renewal.
func (t *Term) Fresh() bool { return t.lock.alive.Err() == nil && t.lock.writes.fresh() }

// WriteRecord replaces the record that the view shows. It is for the leader, but two
// members can briefly both believe that they lead; then only one of them succeeds.
func (t *Term) WriteRecord(ctx context.Context, view View, record string) error {
	name := view.names.record()
	lease := view.names.successor(name, view.leases[name].lease)
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, noteAnnotation, record)
	_, err := save(ctx, t.lock.opts, lease)
	if outdated(err) {
		return ErrOutdated
	}
	return err
}

// Horizon returns what is left of the horizon. No write begins once it has passed, until the Lease is renewed.
func (t *Term) Horizon() time.Duration {
	if t.lock.alive.Err() != nil {
		return 0
	}
	_, _, left := t.lock.writes.times()
	return max(left, 0)
}

// leased reports that the Lease has not run out.
func (t *Term) leased() bool {
	age, lease, _ := t.lock.writes.times()
	return t.lock.alive.Err() == nil && age < usable(lease)
}

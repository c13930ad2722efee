package shard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
)

// announce names a reconcile for the record of strikes. An edit changes the name, and so starts with a clean record.
// The urgent part of a quarantined root's work has a record of its own.
func (r *runner) announce(ctx context.Context, entry *informer.Entry) (_ context.Context, done func(), _ error) {
	name := func() string { return fmt.Sprintf("%s %s %s", r.root.gvk.Kind, entry.Key(), r.specOf(entry)) }
	ctx, done, err := r.fleet.holder.Announce(ctx, entry.Slot, name)
	if errors.Is(err, ownership.ErrQuarantined) && r.urgent(entry) {
		return r.fleet.holder.Announce(urgentOnly(ctx), entry.Slot, func() string { return name() + ", urgent part" })
	}
	return ctx, done, err
}

// specOf goes by a digest where the generation also counts changes of the status, such as the report of a quarantine.
func (r *runner) specOf(entry *informer.Entry) string {
	var object struct {
		Spec json.RawMessage `json:"spec"`
	}
	if r.inlineStatus.Load() {
		if data, err := json.Marshal(entry.Object); err == nil && json.Unmarshal(data, &object) == nil && object.Spec != nil {
			return fmt.Sprintf("spec %x", xxhash.Sum64(object.Spec))
		}
	}
	return fmt.Sprint("generation ", entry.Object.GetGeneration())
}

package shard

import (
	"context"
	"errors"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// Go adds work to a fleet that is not running yet. It starts with the fleet, must return when its context
// ends, and cannot write through the fleet's clients.
func (f *Fleet) Go(work func(context.Context)) { f.chores = append(f.chores, work) }

// Interrupted reports whether err says only that this replica may not serve the root just now.
// Such an error is no fault of the root, and has no place in its status.
func Interrupted(err error) bool {
	return errors.Is(err, election.ErrGateClosed) || errors.Is(err, informer.ErrNotHeld)
}

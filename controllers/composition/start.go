package composition

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

// start takes a ticket and opens the in-flight record, or else leaves the Composition waiting.
func (v *visit) start(ctx context.Context, cause decide.Cause) error {
	if v.opts.ExecutorImage == "" {
		return errors.New("no synthesis can run, as the fleet was started without --executor-image")
	}
	blocked, err := v.awaitedDependencies(ctx)
	if v.Composition.Status.DependencyStatus = blocked; err != nil || blocked != nil {
		return err
	}
	at := place{rank: uint64(cause)}
	if cause.Paced() {
		at = place{rollout: v.Synthesizer.Name, rank: v.Rank()}
	}
	if head := v.lines.join(client.ObjectKeyFromObject(v.Composition), at); !head {
		v.inLine = true
		return nil
	}

	record := v.Record(cause, string(uuid.NewUUID()))
	taken, err := v.claim(ctx, v.Ticket(record, v.opts.timeout(v.Synthesizer)))
	v.inLine = !taken && err == nil
	if taken && err == nil {
		v.Composition.Status.InFlightSynthesis = record
		v.announce = v.metrics.started.WithLabelValues(cause.String()).Inc
	}
	return err
}

// claim tries to take a ticket for the head of a line, and sees to it that it is woken when that may succeed.
func (v *visit) claim(ctx context.Context, ticket ledger.Ticket) (taken bool, err error) {
	var free bool
	ask := func(l *ledger.Ledger) {
		var until time.Time
		if free, until = l.Admits(ticket); !until.IsZero() {
			v.wakeAt(until)
		}
	}
	if err := v.book.await(ctx, ask); err != nil {
		return false, err
	}
	failedBefore := v.Composition.Status.InFlightSynthesis != nil
	if delay := v.lines.hesitate(client.ObjectKeyFromObject(v.Composition), free, failedBefore, v.Now); delay > 0 {
		v.wakeAt(v.Now.Add(delay))
		return false, nil
	}
	if !free {
		return false, nil
	}

	// A cache that is behind would have a Composition go back to an older Synthesizer, or past a halt.
	var live enov1.Synthesizer
	if err := v.client.Get(ctx, client.ObjectKeyFromObject(v.Synthesizer), &live); err != nil || eno.Revision(&live) != ticket.Revision {
		return false, client.IgnoreNotFound(err)
	}
	err = v.book.await(ctx, func(l *ledger.Ledger) {
		v.Settle(l, time.Time{}, 0) // the live ledger may hold a ticket of its own that the cached one lacked
		if ask(l); free {
			l.Take(ticket)
		}
	})
	return free, err
}

func (v *visit) wakeAt(at time.Time) {
	v.again = max(time.Until(at), time.Millisecond)
}

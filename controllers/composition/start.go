package composition

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/synthesis"
	"github.com/flotilla-dev/flotilla/internal/synthesis/ledger"
)

// start takes a ticket and opens the in-flight record, or else leaves the Composition waiting.
func (p *pass) start(ctx context.Context, cause decide.Cause) error {
	if p.opts.ExecutorImage == "" {
		return errors.New("no synthesis can run, as the fleet was started without --executor-image")
	}
	blocked, err := p.awaitedDependencies(ctx)
	if p.Composition.Status.DependencyStatus = blocked; err != nil || blocked != nil {
		return err
	}
	at := place{rank: uint64(cause)}
	if cause.Paced() {
		at = place{rollout: p.Synthesizer.Name, rank: p.Rank()}
	}
	if head := p.lines.join(client.ObjectKeyFromObject(p.Composition), at); !head {
		p.inLine = true
		return nil
	}

	record := p.Record(cause, string(uuid.NewUUID()))
	taken, err := p.claim(ctx, p.Ticket(record, p.opts.timeout(p.Synthesizer)))
	p.inLine = !taken && err == nil
	if taken && err == nil {
		p.Composition.Status.InFlightSynthesis = record
		p.announce = p.metrics.started.WithLabelValues(cause.String()).Inc
	}
	return err
}

// claim tries to take a ticket for the head of a line, and sees to it that it is woken when that may succeed.
func (p *pass) claim(ctx context.Context, ticket ledger.Ticket) (taken bool, err error) {
	var free bool
	ask := func(l *ledger.Ledger) {
		var until time.Time
		if free, until = l.Admits(ticket); !until.IsZero() {
			p.wakeAt(until)
		}
	}
	if err := p.book.await(ctx, ask); err != nil {
		return false, err
	}
	failedBefore := p.Composition.Status.InFlightSynthesis != nil
	if delay := p.lines.hesitate(client.ObjectKeyFromObject(p.Composition), free, failedBefore, p.Now); delay > 0 {
		p.wakeAt(p.Now.Add(delay))
		return false, nil
	}
	if !free {
		return false, nil
	}

	// A cache that is behind would have a Composition go back to an older Synthesizer, or past a halt.
	var live enov1.Synthesizer
	if err := p.client.Get(ctx, client.ObjectKeyFromObject(p.Synthesizer), &live); err != nil || synthesis.Revision(&live) != ticket.Revision {
		return false, client.IgnoreNotFound(err)
	}
	err = p.book.await(ctx, func(l *ledger.Ledger) {
		p.Settle(l, time.Time{}, 0) // the live ledger may hold a ticket of its own that the cached one lacked
		if ask(l); free {
			l.Take(ticket)
		}
	})
	return free, err
}

func (p *pass) wakeAt(at time.Time) {
	p.again = max(time.Until(at), time.Millisecond)
}

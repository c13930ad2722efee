package composition

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

// The runner logs a conflict as overtaken, and any other error as a failure.
func TestALostRaceForATicketIsAConflict(t *testing.T) {
	cluster := &occupied{}
	r := &reconciler{client: cluster, ledger: &ledgerClient{client: cluster}}
	const live = "/0" // the revision of a blank Synthesizer
	for _, tc := range []struct {
		revision   string
		free, lost bool
	}{{live, true, false}, {live, false, true}, {"older", true, true}} {
		err := r.perform(t.Context(), decide.TakeTicket{Ticket: ledger.Ticket{Revision: tc.revision}, Edit: func(*ledger.Ledger) bool { return tc.free }})
		if (err != nil) != tc.lost || apierrors.IsConflict(err) != tc.lost {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

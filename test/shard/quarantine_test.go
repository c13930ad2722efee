package shard_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A replica that has died sends no more requests, and never ends its reconcile.
func TestAnObjectThatKillsItsOwnersIsQuarantined(t *testing.T) {
	const deadly = 13
	var deaths tally
	f := newFleet(t, func(ctx context.Context, r *replica, w *Widget) error {
		if w.Want != deadly {
			return makeParts(ctx, r, w)
		}
		deaths.add(w.Name)
		r.setInterceptor(func(*http.Request, http.RoundTripper) (*http.Response, error) { return nil, errors.New("dead") })
		<-t.Context().Done()
		return nil
	})
	f.grow(5)
	poison := f.create("poison", deadly)
	testbed.Within(t, 3*time.Minute, "the quarantine", func() error {
		if got := f.status().Quarantined; !slices.Equal(got, []string{"Widget " + f.namespace + "/poison generation 1"}) {
			return fmt.Errorf("it holds %v, after %d deaths", got, deaths.of("poison"))
		}
		return nil
	})
	f.waitDone(f.createMany(8, 1)...)

	bed.Patch(f.t, poison, `{"want":1}`)
	f.waitDone("poison")
	testbed.Must(t, testbed.Compare("the number of deaths", deaths.of("poison"), 4))
}

package limit

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFullSemaphoreHoldsUpOnlyItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ls := NewSemaphores(2)
		enter := func(name string, want error) (leave func()) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			leave, err := ls.Acquire(ctx, name)
			if !errors.Is(err, want) {
				t.Fatalf("entering %s: got %v, want %v", name, err, want)
			}
			return leave
		}
		first, second := enter("slow", nil), enter("slow", nil)
		enter("slow", context.DeadlineExceeded)
		enter("other", nil)()
		time.AfterFunc(time.Second, first)
		enter("slow", nil)()
		second()
		if len(ls.byName) > 0 {
			t.Errorf("%d semaphores outlast their users", len(ls.byName))
		}
	})
}

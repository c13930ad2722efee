package limit

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestStopEndsAndAwaitsEveryTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tasks Tasks
		ended := false
		tasks.Go(context.Background(), func(ctx context.Context) {
			<-ctx.Done()
			time.Sleep(time.Minute)
			ended = true
		})
		if tasks.Stop(); !ended || len(tasks.cancels) > 0 {
			t.Errorf("ended %t, and %d tasks are remembered", ended, len(tasks.cancels))
		}
		if tasks.Go(t.Context(), func(context.Context) { t.Error("a task ran after Stop") }) {
			t.Error("a task was started after Stop")
		}
	})
}

package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argoproj/notifications-engine/pkg/controller"
	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/internal/notify"
)

func TestTheLibraryReadsOurRecordAsItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ours, theirs, word := notify.Notified{}, controller.NotificationsState{}, rapid.SampledFrom([]string{"", "a"})
		for range rapid.IntRange(1, 30).Draw(t, "results") {
			c := notify.Config{Own: rapid.Bool().Draw(t, "own"), Namespace: "shop"}
			n := notify.Notice{Trigger: "on-t", To: notify.Destination{Service: "chat", Recipient: word.Draw(t, "recipient")}}
			n.Key, n.OncePer, n.Triggered = "[0].x", word.Draw(t, "oncePer"), rapid.Bool().Draw(t, "holds")
			want := theirs.SetAlreadyNotified(c.Own, c.Namespace, n.Trigger, n.ConditionResult, services.Destination(n.To), n.Triggered) && n.Triggered
			if got := ours.Note(c, n, time.Now()); got != want {
				t.Fatalf("%+v is news: %t", n, got)
			}
		}
		read := controller.NewStateFromRes(&metav1.ObjectMeta{Annotations: (&notify.Status{Notified: ours}).Annotations()})
		if got, want := slices.Sorted(maps.Keys(read)), slices.Sorted(maps.Keys(theirs)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// silent is a service that answers once it is closed.
type silent chan struct{}

func (s silent) Send(services.Notification, services.Destination) error {
	<-s
	return nil
}

func TestASendThatIsGivenUpStillCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := new(Parser).Parse(&corev1.ConfigMap{Data: map[string]string{"service.webhook.chat": "{}", "trigger.on-t": "[{send: []}]"}}, &corev1.Secret{}, false)
		if err != nil {
			t.Fatal(err)
		}
		service := make(silent)
		s.(*settings).api.AddNotificationService("chat", service)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := s.Send(ctx, notify.Message{Trigger: "on-t", To: notify.Destination{Service: "chat"}}); !errors.Is(err, ctx.Err()) || s.Sending()["chat"] != 1 {
			t.Errorf("%v, with %v under way", err, s.Sending())
		}
		close(service)
		if synctest.Wait(); s.Sending()["chat"] != 0 {
			t.Error("it counts after its answer")
		}
	})
}

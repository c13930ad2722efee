package notifications

// These test decide.Notifications from here, so that the tests of package decide need not link the services.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/notify/engine"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// subscriber is a Rollout that subscribes to a trigger, and to one that does not exist.
func subscriber(t *testing.T, trigger, condition string) *decide.NotificationsObserved {
	settings, err := new(engine.Parser).Parse(&corev1.ConfigMap{Data: map[string]string{"trigger." + trigger: "[{send: [t], " + condition + "}]"}}, &corev1.Secret{}, false)
	if err != nil {
		t.Fatal(err)
	}
	const prefix = "notifications.argoproj.io/subscribe."
	return &decide.NotificationsObserved{
		Observed: notify.Observed{Configs: notify.Configs{{Settings: settings}}, Notified: notify.Notified{}},
		Rollout:  &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{prefix + trigger + ".chat": "", prefix + "on-unknown.chat": ""}}},
	}
}

// newMessages counts those of one reconcile with these Events.
func newMessages(o *decide.NotificationsObserved, now time.Time, reasons ...string) int {
	o.Told = nil
	for _, reason := range reasons {
		o.Told = append(o.Told, decide.Occasion{Event: plan.Event{Reason: reason}})
	}
	status := decide.Notifications(*o, now).Status
	o.Notified = status.Notified
	return len(status.Outbox)
}

func TestWhatIsNews(t *testing.T) {
	// Each word of a history is one reconcile: the value of N, and then its Events.
	for _, c := range []struct{ trigger, condition, history, want string }{
		{"on-rollout-paused", "", "1,RolloutPaused 1 1,RolloutResumed,RolloutPaused,RolloutPaused", "[1 0 2]"},
		{"on-switch-service", "", "1 1,SwitchService", "[0 1]"},
		{"on-rollout-paused", "when: N == '2'", "1,RolloutPaused 2 2,RolloutPaused 2,RolloutPaused", "[0 0 1 1]"},
		{"on-rollout-paused", "when: 'true', oncePer: N", "1,RolloutPaused 1,RolloutPaused 2,RolloutPaused", "[1 0 1]"},
		{"on-two", "when: N == '2'", "1 2 2 1 2", "[0 1 0 0 1]"},
		{"on-two", "when: N != '1', oncePer: N", "2 1 2 3", "[1 0 0 1]"},
		{"on-two", "when: rollout.missing.n == '2'", "2", "[0]"},
	} {
		o, counts := subscriber(t, c.trigger, strings.ReplaceAll(c.condition, "N", "rollout.status.message")), []int{}
		for word := range strings.FieldsSeq(c.history) {
			parts := strings.Split(word, ",")
			o.Rollout.Status.Message = parts[0]
			counts = append(counts, newMessages(o, time.Now(), parts[1:]...))
		}
		if got := fmt.Sprint(counts); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAnAbortIsNotifiedOnceWithOrWithoutItsEvent(t *testing.T) {
	for _, c := range []struct {
		told []string
		age  time.Duration
		want int
	}{{[]string{v1alpha1.ReasonRolloutAborted}, 0, 1}, {nil, time.Minute, 1}, {nil, time.Hour, 0}} {
		o, now := subscriber(t, "on-rollout-aborted", ""), time.Now()
		o.Rollout.Status.Abort, o.Rollout.Status.AbortedAt = true, &metav1.Time{Time: now.Add(-c.age)}
		if got := newMessages(o, now, c.told...) + newMessages(o, now); got != c.want {
			t.Errorf("%+v: %d messages", c, got)
		}
	}
}

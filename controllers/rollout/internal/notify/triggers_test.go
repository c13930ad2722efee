package notify

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/notifications-engine/pkg/controller"
	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/internal/events"
)

func TestWhatIsNews(t *testing.T) {
	// Each word of a history is one reconcile: the value of rollout.n, and then its Events.
	for _, c := range []struct{ trigger, condition, history, want string }{
		{"on-rollout-paused", "", "1,RolloutPaused 1 1,RolloutResumed,RolloutPaused,RolloutPaused", "[1 0 2]"},
		{"on-switch-service", "", "1 1,SwitchService", "[0 1]"},
		{"on-rollout-paused", "when: rollout.n == '2'", "1,RolloutPaused 2 2,RolloutPaused 2,RolloutPaused", "[0 0 1 1]"},
		{"on-rollout-paused", "when: 'true', oncePer: rollout.n", "1,RolloutPaused 1,RolloutPaused 2,RolloutPaused", "[1 0 1]"},
		{"on-two", "when: rollout.n == '2'", "1 2 2 1 2", "[0 1 0 0 1]"},
		{"on-two", "when: rollout.n != '1', oncePer: rollout.n", "2 1 2 3", "[1 0 0 1]"},
		{"on-two", "when: rollout.missing.n == '2'", "2", "[0]"},
	} {
		config := parse(&corev1.ConfigMap{Data: map[string]string{"trigger." + c.trigger: "[{send: [t], " + c.condition + "}]"}}, &corev1.Secret{})
		if config.fault != nil {
			t.Fatal(config.fault)
		}
		notified, counts := controller.NotificationsState{}, []int{}
		for word := range strings.FieldsSeq(c.history) {
			parts := strings.Split(word, ",")
			var occasions []occasion
			for _, reason := range parts[1:] {
				occasions = append(occasions, occasion{Event: events.Event{Reason: reason}})
			}
			r := round{config: config, notified: notified, subject: func() map[string]any { return map[string]any{"rollout": map[string]any{"n": parts[0]}} }}
			r.run(services.Destinations{c.trigger: {{Service: "chat"}}, "on-unknown": {{Service: "chat"}}}, occasions)
			counts = append(counts, len(r.messages))
		}
		if got := fmt.Sprint(counts); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAFullServiceHoldsUpNoOther(t *testing.T) {
	config := parse(&corev1.ConfigMap{Data: map[string]string{"service.webhook.slow": "{}", "service.webhook.quick": "{}"}}, &corev1.Secret{})
	var queue []*message
	for i := range maxSending + 1 {
		queue = append(queue, &message{Reason: "RolloutPaused", To: services.Destination{Service: "slow", Recipient: fmt.Sprint(i)}})
	}
	quick := &message{Reason: "RolloutPaused", To: services.Destination{Service: "quick"}}
	if ready, again := new(desk).next(configs{config}, append(queue, quick), time.Now()); len(ready) != maxSending+1 || again == 0 || ready[len(ready)-1] != quick {
		t.Errorf("%d are ready, and the next look is in %s", len(ready), again)
	}
}

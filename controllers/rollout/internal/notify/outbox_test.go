package notify

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argoproj/notifications-engine/pkg/controller"
	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

func chat() *config {
	return parse(&corev1.ConfigMap{Data: map[string]string{"service.webhook.chat": "{}", "trigger.on-rollout-aborted": "[{send: [t]}]"}}, &corev1.Secret{})
}

func TestAFailedMessageKeepsItsPlaceForAWhile(t *testing.T) {
	start, to := time.Unix(1e9, 0), services.Destination{Service: "chat"}
	for _, c := range []struct {
		lastTry, now time.Duration
		want         string
	}{
		{0, time.Second, "[] 2 1s"},
		{0, minRetry, "[1] 2 0s"}, // it stays while it is sent
		{8 * time.Minute, 9 * time.Minute, "[] 2 1m0s"},
		{time.Hour, time.Hour, "[2] 2 5m0s"},
		{giveUpAfter, giveUpAfter, "[2] 1 0s"},
	} {
		failed := &message{ID: 1, To: to, Reason: "RolloutAborted", Warning: true}
		failed.postpone(start)
		stored := encode([]*message{failed, {ID: 2, To: to, Reason: "RolloutUpdated"}})
		d := &desk{waiting: []*message{failed}, ended: []outcome{{message: failed, retry: failed.postpone(start.Add(c.lastTry))}}}
		queue := d.load(stored)
		ready, again := d.next(configs{chat()}, queue, start.Add(c.now))
		ids := []uint32{}
		for _, m := range ready {
			ids = append(ids, m.ID)
		}
		if got := fmt.Sprint(ids, len(queue), again); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAFullOutboxKeepsItsWarnings(t *testing.T) {
	queue := []*message{{Reason: "RolloutAborted", Warning: true}}
	for i := range maxWaiting + 1 {
		queue = append(queue, &message{ID: uint32(i), Reason: "RolloutUpdated"})
	}
	if kept, dropped := trim(queue); len(kept) != maxWaiting || !kept[0].Warning || kept[1].ID != 2 || len(dropped) != 2 {
		t.Errorf("kept %d, from %+v on, and dropped %d", len(kept), kept[0], len(dropped))
	}
}

func TestAnAbortIsNotifiedOnceWithOrWithoutItsEvent(t *testing.T) {
	now, ro := time.Now(), &v1alpha1.Rollout{}
	ro.Status.Abort, ro.Status.AbortedAt = true, &metav1.Time{Time: now}
	event := []occasion{{Event: events.Event{Reason: v1alpha1.ReasonRolloutAborted}}}
	for _, c := range []struct {
		told []occasion
		age  time.Duration
		want int
	}{{event, 0, 1}, {nil, time.Minute, 1}, {nil, time.Hour, 0}} {
		r := round{config: chat(), notified: controller.NotificationsState{}, subject: func() map[string]any { return nil }}
		for _, told := range [][]occasion{c.told, nil} {
			r.run(services.Destinations{"on-rollout-aborted": {{Service: "chat"}}}, withFailures(told, failures(ro, nil, now.Add(c.age))))
		}
		if len(r.messages) != c.want {
			t.Errorf("%+v: %d messages", c, len(r.messages))
		}
	}
}

// oneConfigMap has a ConfigMap in every namespace, and an empty Secret.
type oneConfigMap struct {
	client.Reader
	data map[string]string
}

func (r oneConfigMap) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if configMap, ok := into.(*corev1.ConfigMap); ok {
		configMap.Data = r.data
	}
	return nil
}

func TestATeamIsToldWhatIsNotServed(t *testing.T) {
	for _, c := range []struct{ allowed, service, subscription, want string }{
		{"shop", "webhook.team", "on-rollout-paused.team", "[]"},
		{"*", "webhook.team", "on-rollout-aborted.chat", "[]"},
		{"other", "webhook.team", "", "--self-service-notification-namespaces"},
		{"shop", "webhook.team", "on-rollout-paused.chat", "the trigger and the service of on-rollout-paused.chat"},
		{"shop", "awssqs", "", "only the fleet's own may have service.awssqs"},
	} {
		teams := &teams{allowed: []string{c.allowed}, read: map[string]reading{}, reader: oneConfigMap{
			data: map[string]string{"service." + c.service: "{}", "trigger.on-rollout-paused": "[{send: [t]}]"},
		}}
		own, err := teams.get(t.Context(), "shop", time.Now())
		if err != nil {
			t.Fatal(err)
		}
		ro := &v1alpha1.Rollout{}
		if c.subscription != "" {
			ro.Annotations = map[string]string{"notifications.argoproj.io/subscribe." + c.subscription: ""}
		}
		if got := fmt.Sprint(unserved(configs{chat(), own}, ro, "fleet")); !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestATeamsWebhookCannotReachTheFleetsOwnPort(t *testing.T) {
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	replica := serve(egress.Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	receiver := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Key") != "7" {
			http.NotFound(w, r)
		}
	}))
	for service, want := range map[string]string{
		"{url: " + receiver + ", headers: [{name: Key, value: 7}]}":             "<nil>",
		"{url: " + replica + ", headers: [{name: flotilla-egress, value: ''}]}": egress.ErrOwnPort.Error(),
		"url: " + serve(http.RedirectHandler(replica, http.StatusFound)):        egress.ErrOwnPort.Error(),
	} {
		teams := &teams{allowed: []string{"*"}, reader: oneConfigMap{data: map[string]string{"service.webhook.team": service, "template.t": "message: hello"}}}
		own, err := teams.load(t.Context(), "shop", nil)
		if err != nil || own.fault != nil {
			t.Fatal(own, err)
		}
		if err := own.api.Send(nil, []string{"t"}, services.Destination{Service: "team"}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", service, err)
		}
	}
}

// silent is a service that answers once it is closed.
type silent chan struct{}

func (s silent) Send(services.Notification, services.Destination) error {
	<-s
	return nil
}

func TestAMessageWithoutAnAnswerIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := parse(&corev1.ConfigMap{Data: map[string]string{"trigger.on-rollout-completed": "[{send: []}]"}}, &corev1.Secret{})
		service, done := make(silent), make(chan struct{}, 2)
		c.api.AddNotificationService("chat", service)
		d := &desk{sending: map[receiver]bool{}}
		d.send(c, &message{Trigger: "on-rollout-completed", Reason: "RolloutCompleted", To: services.Destination{Service: "chat"}}, func() { done <- struct{}{} })
		<-done
		if ended := d.collect()[0]; !ended.retry || ended.took != patience {
			t.Errorf("%+v", ended)
		}
		close(service)
		synctest.Wait()
		if late := d.collect(); len(late) != 1 || late[0].retry {
			t.Errorf("a late answer does not end the tries: %+v", late)
		}
	})
}

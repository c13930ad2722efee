package notifyclient

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/limit/egress"
	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/notify/engine"
)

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
	chat := &corev1.ConfigMap{Data: map[string]string{"service.webhook.chat": "{}", "trigger.on-rollout-aborted": "[{send: [t]}]"}}
	fleets := parse(new(engine.Parser).Parse, chat, &corev1.Secret{}, false, nil)
	for _, c := range []struct{ allowed, service, subscription, want string }{
		{"shop", "webhook.team", "on-rollout-paused.team", "[]"},
		{"*", "webhook.team", "on-rollout-aborted.chat", "[]"},
		{"other", "webhook.team", "", "--self-service-notification-namespaces"},
		{"shop", "webhook.team", "on-rollout-paused.chat", "the trigger and the service of on-rollout-paused.chat"},
		{"shop", "awssqs", "", "only the fleet's own may have service.awssqs"},
	} {
		teams := &teamConfigs{opts: Options{Engine: new(engine.Parser).Parse, SelfServiceNamespaces: []string{c.allowed}}, read: map[string]reading{}, reader: oneConfigMap{
			data: map[string]string{"service." + c.service: "{}", "trigger.on-rollout-paused": "[{send: [t]}]"},
		}}
		own, err := teams.get(t.Context(), "shop", time.Now())
		if err != nil {
			t.Fatal(err)
		}
		ro := &metav1.ObjectMeta{}
		if c.subscription != "" {
			ro.Annotations = map[string]string{"notifications.argoproj.io/subscribe." + c.subscription: ""}
		}
		if got := fmt.Sprint(notify.Observed{Configs: observeConfigs(fleets, own)}.Unserved(ro)); !strings.Contains(got, c.want) {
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
		teams := &teamConfigs{opts: Options{Engine: new(engine.Parser).Parse, SelfServiceNamespaces: []string{"*"}}, reader: oneConfigMap{
			data: map[string]string{"service.webhook.team": service, "template.t": "message: hello", "trigger.on-t": "[{send: [t]}]"},
		}}
		own, err := teams.load(t.Context(), "shop", nil)
		if err != nil || own.Fault != nil {
			t.Fatal(own, err)
		}
		if _, err := own.Send(t.Context(), notify.Message{Trigger: "on-t", To: notify.Destination{Service: "team"}}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", service, err)
		}
	}
}

func TestAProgramWithoutServicesSaysSo(t *testing.T) {
	subscriber := &metav1.ObjectMeta{Annotations: map[string]string{"notifications.argoproj.io/subscribe.chat": ""}}
	o := notify.Observed{Configs: observeConfigs(parse(nil, &corev1.ConfigMap{}, &corev1.Secret{}, false, nil))}
	if got := fmt.Sprint(o.Unserved(subscriber)); !strings.Contains(got, "has no notification services") {
		t.Error(got)
	}
}

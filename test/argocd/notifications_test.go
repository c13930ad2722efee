package argocd_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
)

const notificationSettings = `
{apiVersion: v1, kind: Secret, metadata: {name: argocd-notifications-secret}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-notifications-cm}
data:
  service.webhook.receiver: "url: %s"
  subscriptions: "[{recipients: [receiver], triggers: [deployed, failed]}]"
  template.state: |
    webhook:
      receiver:
        method: POST
        body: "{{.app.status.operationState.phase}} {{.app.status.operationState.syncResult.revision}}"
  trigger.deployed: |
    - when: >-
        app.status.operationState?.phase == 'Succeeded' and app.status.health.status == 'Healthy' and
        !time.Parse(app.status.health.lastTransitionTime).After(time.Now())
      oncePer: app.status.operationState?.syncResult?.revision
      send: [state]
  trigger.failed: |
    - when: app.status.operationState?.phase in ['Error', 'Failed']
      oncePer: app.status.operationState?.syncResult?.revision
      send: [state]
`

func TestArgoCDNotifiesOfOurSyncs(t *testing.T) {
	s, argo := newArgoSite(t)
	var mu sync.Mutex
	var received, want []string
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		received = append(received, string(body))
	}))
	t.Cleanup(receiver.Close)
	bed.Apply(t, s.control, fmt.Sprintf(notificationSettings, receiver.URL))
	s.Commit(files{"notified/web.yaml": workload("0")})
	s.create("notified", "")
	s.fleet()
	argo.Start(t, argocd.Notifications)

	for i, step := range []struct{ hook, phase string }{{"succeed", "Succeeded"}, {"fail", "Failed"}, {"succeed", "Succeeded"}} {
		commit := s.Commit(files{"notified/web.yaml": workload(fmt.Sprint(i + 1)), "notified/hook.yaml": hook("PreSync", step.hook)})
		s.app("sync", "notified")
		want = append(want, step.phase+" "+commit)
		testbed.Within(t, patience, fmt.Sprint(want), func() error {
			mu.Lock()
			defer mu.Unlock()
			if !slices.Equal(received, want) {
				return fmt.Errorf("received %q", received)
			}
			return nil
		})
	}
}

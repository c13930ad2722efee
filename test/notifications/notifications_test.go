// Package notifications tests Rollouts' notifications on a fleet, with a webhook receiver.
package notifications

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

var bed testbed.Bed

func TestMain(m *testing.M) {
	bed.Main(m, testbed.Options{Level: testbed.StandIn, Audit: true, Schemes: []func(*runtime.Scheme) error{v1alpha1.AddToScheme}})
}

const configuration = `
apiVersion: v1
kind: Secret
metadata: {name: argo-rollouts-notification-secret}
stringData: {path: s3cr3t}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argo-rollouts-notification-configmap}
data:
  service.webhook.quick: "url: URL/quick/$path"
  service.webhook.slow: "url: URL/slow/$path"
  service.webhook.pager: "url: URL/pager/$path"
  service.webhook.broken: "url: URL/broken/$path"
  subscriptions: "[{recipients: [quick], triggers: [on-rollout-completed], selector: watched}]"
  trigger.on-rollout-completed: "[{send: [completed]}]"
  trigger.on-rollout-step-completed: "[{send: [step]}]"
  trigger.on-rollout-paused: "[{send: [paused]}]"
  trigger.on-rollout-aborted: "[{send: [aborted]}]"
  trigger.on-rollout-updated: "[{when: rollout.metadata.name == 'another', send: [aborted]}]"
  trigger.on-analysis-run-failed: "[{send: [failed]}]"
  trigger.on-second-image: "[{when: \"rollout.spec.template.spec.containers[0].image == 'web:2'\", send: [second]}]"
`

// A team has a fleet of its own with its configuration, a Rollout named web, and a receiver whose path /slow hangs until it is opened.
type team struct {
	t         *testing.T
	ns, url   string
	fleet     *testbed.Fleet
	open      func()
	mu        sync.Mutex
	delivered map[string][]string
	// down makes /pager refuse, and keeps that out of delivered.
	down atomic.Bool
}

// newTeam takes more flags for the fleet, with NS for the team's namespace.
func newTeam(t *testing.T, flags ...string) *team {
	t.Parallel()
	opened := make(chan struct{})
	a := &team{t: t, ns: bed.Namespace(t), open: sync.OnceFunc(func() { close(opened) }), delivered: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		service, _ := strings.CutSuffix(r.URL.Path[1:], "/s3cr3t")
		if service == "pager" && a.down.Load() {
			http.NotFound(w, r)
			return
		}
		a.mu.Lock()
		a.delivered[service] = append(a.delivered[service], string(body))
		a.mu.Unlock()
		switch service {
		case "slow":
			<-opened
		case "metric":
			fmt.Fprint(w, "ok")
		case "broken":
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(a.open)
	a.url = server.URL
	a.fleet = bed.NewFleet(t, testbed.FleetOptions{Replicas: 2, Args: append([]string{
		"--controllers=rollout,analysis,experiment", "--watch-namespaces", a.ns, "--rollouts-namespace", a.ns, "--lease-duration=5s", "--renew-period=1s",
	}, strings.Fields(strings.ReplaceAll(strings.Join(flags, " "), "NS", a.ns))...)})
	return a
}

func (a *team) configure() {
	text := strings.ReplaceAll(configuration, "URL", a.url)
	for name, message := range map[string]string{
		"completed": `completed {{(index .rollout.spec.template.spec.containers 0).image}}`,
		"step":      `step {{add .rollout.status.currentStepIndex 1}}`,
		"failed":    `failed, with {{len (default list .analysisRuns)}} of its own`,
		"aborted":   "aborted", "second": "second",
		"paused": `paused {{(index .rollout.spec.template.spec.containers 0).image}}`,
	} {
		text += fmt.Sprintf("  template.%s: 'message: %q'\n", name, message)
	}
	bed.Apply(a.t, a.ns, text)
}

// release takes subscriptions as TRIGGER.SERVICE, and waits for a phase.
func (a *team) release(tag, steps string, phase v1alpha1.RolloutPhase, subscriptions ...string) {
	a.t.Helper()
	annotations := ""
	for _, subscription := range subscriptions {
		annotations += "notifications.argoproj.io/subscribe." + subscription + `: "", `
	}
	bed.Apply(a.t, a.ns, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web, labels: {watched: "yes"}, annotations: {%s}},
		spec: {replicas: 4, selector: {matchLabels: {app: web}}, strategy: {canary: {steps: [%s]}},
			template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:%s"}]}}}}`, annotations, steps, tag))
	testbed.Eventually(a.t, string(phase), func() error {
		if ro := a.rollout(); ro.Status.Phase != phase || ro.Status.ObservedGeneration != fmt.Sprint(ro.Generation) {
			return fmt.Errorf("it is %s: %s", ro.Status.Phase, ro.Status.Message)
		}
		return nil
	})
}

func (a *team) rollout() (ro v1alpha1.Rollout) {
	testbed.Must(a.t, bed.Client.Get(a.t.Context(), client.ObjectKey{Namespace: a.ns, Name: "web"}, &ro))
	return ro
}

func (a *team) received(service, want string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if got := strings.Join(a.delivered[service], "; "); got != want {
		return fmt.Errorf("%s got %q", service, got)
	}
	return nil
}

func (a *team) expect(service, want string) {
	a.t.Helper()
	testbed.Eventually(a.t, want, func() error { return a.received(service, want) })
}

func (a *team) noneWaitFor(service string) {
	a.t.Helper()
	testbed.Eventually(a.t, "no message waiting for "+service, func() error {
		if outbox := a.rollout().Annotations["flotilla.dev/notifications"]; strings.Contains(outbox, `"`+service+`"`) {
			return errors.New(outbox)
		}
		return nil
	})
}

// events waits until the namespace's have a text, and returns them all.
func (a *team) events(want string) (text string) {
	a.t.Helper()
	testbed.Eventually(a.t, "an Event with "+want, func() error {
		var list corev1.EventList
		err := bed.Client.List(a.t.Context(), &list, client.InNamespace(a.ns))
		if text = fmt.Sprint(list.Items); err == nil && !strings.Contains(text, want) {
			err = fmt.Errorf("none of %d", len(list.Items))
		}
		return err
	})
	return text
}

// logs waits until the fleet's match a pattern, and returns them all.
func (a *team) logs(pattern string) (text string) {
	a.t.Helper()
	testbed.Eventually(a.t, "a log line with "+pattern, func() error {
		text = ""
		for _, replica := range a.fleet.All() {
			text += replica.Log()
		}
		if !regexp.MustCompile(pattern).MatchString(text) {
			return errors.New(text)
		}
		return nil
	})
	return text
}

func TestOnlyAnUnansweredMessageIsRepeatedAfterACrash(t *testing.T) {
	a := newTeam(t)
	a.configure()
	const steps = `{setWeight: 25}, {setWeight: 50}, {setWeight: 75}`
	subscriptions := []string{"on-rollout-step-completed.slow", "on-rollout-step-completed.quick", "on-rollout-completed.slow", "on-second-image.quick"}
	a.release("1", steps, "Healthy")
	a.expect("quick", "completed web:1")
	a.release("2", steps, "Healthy", subscriptions...)
	const quick = "completed web:1; second; step 1; step 2; step 3; completed web:2"
	a.expect("quick", quick)
	a.expect("slow", "step 1")
	a.noneWaitFor("quick")

	status, err := a.fleet.Status(t.Context())
	testbed.Must(t, err)
	a.fleet.Replica(testbed.OwnerOf(status, a.ns, "web")).Kill()
	a.open()
	const slow = "step 1; step 1; step 2; step 3; completed web:2"
	a.expect("slow", slow)
	a.noneWaitFor("slow")

	since := time.Now()
	_, err = a.fleet.Add()
	testbed.Must(t, err)
	testbed.Must(t, a.fleet.WaitBalanced(t.Context()))
	a.expect("slow", slow)
	a.expect("quick", quick)
	if writes, err := a.fleet.Writes(since); err != nil || len(writes) > 0 || a.rollout().Annotations["flotilla.dev/notifications"] != "" {
		t.Errorf("it has not settled: %+v, %v, %v", writes, err, a.rollout().Annotations)
	}
}

func TestTheNextOwnerSendsWhatAStoppedReplicaHadUnderWay(t *testing.T) {
	a := newTeam(t)
	a.configure()
	a.release("1", "", "Healthy", "on-rollout-completed.slow")
	a.expect("slow", "completed web:1")

	status, err := a.fleet.Status(t.Context())
	testbed.Must(t, err)
	owner := a.fleet.Replica(testbed.OwnerOf(status, a.ns, "web"))
	owner.Terminate()
	testbed.Must(t, owner.Wait(t.Context()))
	a.open()
	a.expect("slow", "completed web:1; completed web:1")
}

func TestFailuresAreToldWithoutSecrets(t *testing.T) {
	a := newTeam(t)
	subscriptions := []string{"on-analysis-run-failed.quick", "on-rollout-aborted.quick", "on-rollout-updated.quick", "on-rollout-aborted.broken"}
	a.release("1", "", "Healthy", subscriptions...)
	a.events("there is no ConfigMap")
	bed.Apply(t, a.ns, `{apiVersion: v1, kind: ConfigMap, metadata: {name: argo-rollouts-notification-configmap}, data: {trigger.bad: "[{when: '('}]"}}`)
	a.logs("is invalid")
	a.release("2", "", "Healthy", subscriptions...)
	a.events("is invalid")

	a.configure()
	a.logs(`"services": ?4, ?"secrets": ?1`)
	bed.Apply(t, a.ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: check},
		spec: {metrics: [{name: up, successCondition: "false", provider: {web: {url: "`+a.url+`/metric"}}}]}}`)
	a.release("3", `{analysis: {templates: [{templateName: check}]}}`, "Degraded", subscriptions...)
	a.expect("quick", "failed, with 1 of its own; aborted")
	a.release("4", `{experiment: {templates: [{name: new, specRef: canary}], analyses: [{name: check, templateName: check}]}}`, "Degraded", subscriptions...)
	a.expect("quick", "failed, with 1 of its own; aborted; failed, with 0 of its own; aborted")

	testbed.Eventually(t, "the counts", func() error {
		metrics, err := a.fleet.Metrics(t.Context())
		if sent, failed := metrics.Sum("notification_send_success"), metrics.Sum("notification_send_error", "reason", "RolloutAborted"); sent != 4 || failed == 0 {
			return fmt.Errorf("%v sent and %v failed: %w", sent, failed, err)
		}
		return nil
	})
	if text := a.events("on-rollout-aborted was not sent to broken") + a.logs(`/broken/\*{5}`); strings.Contains(text, "s3cr3t") {
		t.Errorf("the Secret shows:\n%s", text)
	}
}

package chaos

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

var longestWebhook = flag.Int("webhook", 3, "the most seconds that a webhook takes, from 3 to 30")

// A webhook holds up the writes of one group of users in one namespace, and then allows them.
type webhook struct {
	namespace, group string
	delay            time.Duration
	// timeout is in seconds, and policy says what the API server does after it.
	timeout int
	policy  string
}

const webhookManifest = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: chaos}
webhooks:
- name: slow.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: %d
  failurePolicy: %s
  clientConfig: {url: %q, caBundle: %s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
  matchConditions: [{name: group, expression: "'%s' in request.userInfo.groups"}]
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"], scope: Namespaced}]
`

// install returns once the API server calls the webhook, which provoke must give it cause to.
func (w *world) install(hook webhook, provoke func() error) (remove func()) {
	var called atomic.Bool
	removed := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(request.Body).Decode(&review) != nil {
			return
		}
		called.Store(true)
		select {
		case <-time.After(hook.delay):
		case <-removed:
		case <-request.Context().Done():
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(reply).Encode(review)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	// The API server may call it for a moment after its removal.
	w.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	withdraw := w.lend(fmt.Sprintf(webhookManifest, hook.timeout, hook.policy, server.URL, base64.StdEncoding.EncodeToString(ca), hook.namespace, hook.group))
	remove = sync.OnceFunc(func() {
		close(removed)
		withdraw()
	})
	testbed.Eventually(w, "the webhook to be called", func() error {
		if called.Load() {
			return nil
		}
		return errors.Join(errors.New("it has not been"), provoke())
	})
	return remove
}

// lend creates objects until the function that it returns is called.
func (w *world) lend(manifests string) (withdraw func()) {
	objects, err := testbed.Decode(manifests)
	testbed.Must(w, err)
	for _, object := range objects {
		testbed.Must(w, w.bed.Client.Create(w.Context(), object))
	}
	return func() {
		for _, object := range slices.Backward(objects) {
			testbed.Must(w, w.bed.Client.Delete(w.Context(), object))
		}
	}
}

// webhookSeconds is always more than a quick write may take.
func (s *strike) webhookSeconds() int { return 3 + s.random.IntN(*longestWebhook-2) }

func (s *strike) installOnWorkloads(delay time.Duration, timeout int, policy string) (remove func()) {
	defer func() { s.began = time.Now() }()
	return s.install(webhook{namespace, replicaGroup, delay, timeout, policy}, func() error { return s.touch(probeIn(s.victim.Slots)) })
}

// slowWebhook and deadWebhook stay until a write has got through them.
func (s *strike) slowWebhook() {
	defer s.installOnWorkloads(time.Duration(s.webhookSeconds())*time.Second-500*time.Millisecond, 30, "Fail")()
	s.recovered(anyhow)
}

func (s *strike) deadWebhook() {
	defer s.installOnWorkloads(time.Hour, s.webhookSeconds(), "Ignore")()
	s.recovered(anyhow)
}

// closedWebhook lets nothing through, so the time counts from its removal.
func (s *strike) closedWebhook() {
	remove := s.installOnWorkloads(time.Hour, 1, "Fail")
	time.Sleep(time.Duration(s.webhookSeconds()) * time.Second / 2)
	remove()
	s.began = time.Now()
	s.recovered(anyhow)
}

// freezeBehindWebhook leaves slow writes in the API server, which land long after their sender's revocation.
func (s *strike) freezeBehindWebhook() {
	defer s.installOnWorkloads(*leaseDuration*2+5*time.Second, 30, "Fail")()
	testbed.Eventually(s, "a slow write", func() error {
		lease, err := s.leases.Get(s.Context(), fleetName+".member."+s.victim.Name, metav1.GetOptions{})
		if err == nil && !strings.Contains(lease.Annotations["flotilla.dev/horizon"], `"slow"`) {
			err = errors.Join(errors.New("the Lease names none"), s.touch(probeIn(s.victim.Slots)))
		}
		return err
	})
	time.Sleep(200 * time.Millisecond) // The write follows the renewal.
	s.began = time.Now()
	s.replica().Freeze()
	defer s.replica().Thaw()
	s.recovered(s.victimIsGone)
}

func (s *strike) slowLeases() {
	delay := time.Duration(s.webhookSeconds()) * time.Second / 3
	defer s.install(webhook{fleetName, replicaGroup, delay, 30, "Ignore"}, func() error { return nil })()
	time.Sleep(2 * delay) // The horizons from before it run out.
	s.began = time.Now()
	s.recovered(anyhow)
}

// narrowLevel has the replicas' requests share one queue, and three seats, with a flood.
// Leases stay out of it by the chart's own FlowSchema.
const narrowLevel = `
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: narrow}
spec:
  type: Limited
  limited: {nominalConcurrencyShares: 1, borrowingLimitPercent: 0, limitResponse: {type: Queue, queuing: {queues: 1, handSize: 1, queueLengthLimit: 200}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: narrow}
spec:
  matchingPrecedence: 8999
  priorityLevelConfiguration: {name: narrow}
  rules:
  - subjects: [{kind: Group, group: {name: "system:serviceaccounts"}}]
    resourceRules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}]
`

const floodRights = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: flood},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: flood}]}
`

// saturate keeps each request waiting for about a second, which is longer than the server queues a quick write.
// A webhook holds the flood's requests in their seats, so that it costs the test no CPU.
func (s *strike) saturate() {
	defer s.lend(narrowLevel + "---" + floodRights)()
	flood, err := client.New(s.bed.ConfigFor(s.T, "flood", "flood", "system:serviceaccounts"), client.Options{Mapper: s.bed.Client.RESTMapper()})
	testbed.Must(s, err)
	ctx, cancel := context.WithCancel(s.Context())
	write := func() error { return flood.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta("flood")}, client.DryRunAll) }
	remove := s.install(webhook{namespace, "flood", 250 * time.Millisecond, 30, "Ignore"}, write)
	var writers sync.WaitGroup
	defer writers.Wait()
	defer cancel()
	defer remove()
	for range 14 {
		writers.Go(func() { every(ctx, time.Millisecond, func(context.Context) { _ = write() }) })
	}
	time.Sleep(time.Second) // The queue fills.
	s.began = time.Now()
	s.recovered(anyhow)
}

package election

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// A webhookServer answers writes after a delay, or with 504 at their time-out.
type webhookServer struct {
	delay time.Duration
	code  int
	// tries holds each one's time-out, and the slow shares that the Lease named when it arrived.
	tries []string
}

func (s *webhookServer) gate(t *testing.T, store *oneLease) *rest.Config {
	gated, err := Gate(answering(func(request *http.Request) int {
		limit, _ := time.ParseDuration(request.URL.Query().Get("timeout"))
		s.tries = append(s.tries, fmt.Sprint(limit, horizonOf(store.stored.Load()).Slow.Shares))
		if time.Sleep(min(limit, s.delay)); s.delay > limit {
			return http.StatusGatewayTimeout
		}
		return s.code
	}))
	if err != nil {
		t.Fatal(err)
	}
	return gated
}

// keepRenewing stands in for the elector.
func keepRenewing(term *Term) {
	for term.Renew(term.lock.alive) == nil {
		select {
		case <-time.After(2 * time.Second):
		case <-term.lock.alive.Done():
		}
	}
}

func TestWritesThatOutlastTheHorizon(t *testing.T) {
	const quick, slow, post, patch = "1.89s []", "35s [7]", "POST /pods", "PATCH /pods/a"
	tests := map[string]struct {
		line, body string
		delay      time.Duration
		code       int
		want       []string
		unknown    bool
	}{
		"a quick write is sent once":        {line: post, body: `{"metadata":{"name":"a"}}`, code: 201, want: []string{quick}},
		"a slow one again":                  {line: post, body: `{"metadata":{"name":"a"}}`, delay: 30 * time.Second, code: 201, want: []string{quick, slow}},
		"a refusal is passed on":            {line: patch, body: `{}`, delay: 10 * time.Second, code: 403, want: []string{quick, slow}},
		"a conflict may be with the first":  {line: post, body: `{}`, delay: 10 * time.Second, code: 409, want: []string{quick, slow}, unknown: true},
		"a generated name is made once":     {line: post, body: `{"metadata":{"generateName":"a"}}`, delay: 10 * time.Second, code: 201, want: []string{slow}},
		"a JSON patch is applied once":      {line: patch, body: `[{"op":"remove","path":"/a/0"}]`, delay: 10 * time.Second, code: 200, want: []string{slow}},
		"unless it names a resourceVersion": {line: patch, body: `[{"path":"/metadata/resourceVersion"}]`, code: 200, want: []string{quick}},
		"a dry run has no effect":           {line: post + "?dryRun=All", body: `{"metadata":{"generateName":"a"}}`, code: 201, want: []string{quick}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				term, store := newTerm(t)
				go keepRenewing(term)
				server := &webhookServer{delay: test.delay, code: test.code}
				code, err := sendThrough(WithPermit(t.Context(), term.NewPermit(7)), server.gate(t, store), test.line, test.body)
				if !slices.Equal(server.tries, test.want) || errors.Is(err, ErrUnknownOutcome) != test.unknown || !test.unknown && code != test.code {
					t.Errorf("the tries were %q, and the outcome %d, %v", server.tries, code, err)
				}
				synctest.Wait()
				if h := horizonOf(store.stored.Load()); len(h.Slow.Shares) > 0 || h.Writes.Duration != 2100*time.Millisecond {
					t.Errorf("the horizon is left at %+v", h)
				}
			})
		})
	}
}

func TestTheGateRemembersWhichWritesAreSlow(t *testing.T) {
	for _, first := range []webhookServer{{delay: 10 * time.Second, code: http.StatusOK}, {code: http.StatusTooManyRequests}} {
		synctest.Test(t, func(t *testing.T) {
			term, store := newTerm(t)
			go keepRenewing(term)
			server := &first
			ctx, gated := WithPermit(t.Context(), term.NewPermit(7)), server.gate(t, store)
			_, _ = sendThrough(ctx, gated, "PUT /shop/pods/a", "{}")
			*server = webhookServer{code: http.StatusOK}
			for _, line := range []string{"PUT /blog/pods/a", "PUT /shop/pods/b", "PUT /shop/pods/c"} {
				synctest.Wait()
				_, _ = sendThrough(ctx, gated, line, "{}")
			}
			if wasSlow := func(try int) bool { return server.tries[try] == "35s [7]" }; wasSlow(0) || !wasSlow(1) || wasSlow(2) {
				t.Errorf("the tries were %q", server.tries)
			}
		})
	}
}

func TestAGeneratedNameIsFoundInProtobuf(t *testing.T) {
	for name, want := range map[string]bool{"": false, "a": true} {
		var body bytes.Buffer
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, GenerateName: "a"}, Spec: corev1.PodSpec{NodeName: "n"}}
		err := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(pod, &body)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "/", &body)
		if err != nil || repeatable(request) != want {
			t.Errorf("with the name %q: repeatable is not %v, or %v", name, want, err)
		}
	}
}

func TestTheHorizonGrowsWithLatency(t *testing.T) {
	const ms = time.Millisecond
	for _, test := range []struct {
		renewals              []time.Duration
		write, horizon, lease time.Duration
	}{
		{[]time.Duration{20 * ms, 20 * ms}, 100 * ms, 2100 * ms, 10 * time.Second},
		{[]time.Duration{20 * ms, 30 * time.Second}, 0, 2100 * ms, 10 * time.Second},
		{[]time.Duration{20 * ms, 20 * ms}, 900 * ms, 3050 * ms, 10 * time.Second},
		{[]time.Duration{4 * time.Second, 4 * time.Second}, 0, 10650 * ms, 16 * time.Second},
		{[]time.Duration{34 * time.Second, 34 * time.Second}, 0, 75 * time.Second, 75 * time.Second},
	} {
		l := &latency{timings: DefaultTimings()}
		for _, took := range test.renewals {
			l.renewalTook(took)
		}
		if l.writeTook(test.write); l.horizon() != test.horizon || l.lease() != test.lease {
			t.Errorf("%+v: the horizon is %s, and the Lease %s", test, l.horizon(), l.lease())
		}
	}
}

func TestAHorizonThatShrinksStillCoversEveryWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		term, _ := newTerm(t)
		w := term.lock.writes
		grow := func(took time.Duration) {
			w.latency.renewalTook(took)
			w.latency.renewalTook(took)
			w.latency.writeTook(took)
		}
		grow(5 * time.Second)
		_, confirm := w.propose()
		confirm(time.Now())
		begun, err := term.NewPermit(0).begin(t.Context(), false)
		if err != nil {
			t.Fatal(err)
		}
		w.latency.renewals, w.latency.slowest = [3]time.Duration{}, [2]time.Duration{}
		// This renewal lands, and is never answered.
		h, _ := w.propose()
		if covered := usable(h.Writes.Duration); time.Until(begun.deadline) > covered || term.Horizon() > covered {
			t.Errorf("%s are covered, a write has %s to go, and others may run for %s", covered, time.Until(begun.deadline), term.Horizon())
		}
	})
}

func TestEveryRenewalCoversASlowWriteUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		term, store := newTerm(t)
		go keepRenewing(term)
		begun, err := term.NewPermit(7).begin(t.Context(), true)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			time.Sleep(3 * time.Second)
			if slow := horizonOf(store.stored.Load()).Slow; !slices.Equal(slow.Shares, []int{7}) || usable(slow.For.Duration) < time.Until(begun.deadline) {
				t.Fatalf("with %s to go, the Lease has %+v", time.Until(begun.deadline), slow)
			}
		}
	})
}

// These are stored formats. Every later release must read them.
const (
	storedHorizon = `{"term":"a_1m15s_1","lease":"10s","writes":"2.1s","slow":{"shares":[3,7],"for":"40s"},"address":"10.0.0.1:8080"}`
	storedEnding  = `{"term":"a_1m15s_1","slow":{"shares":[3,7],"for":"40s"}}`
)

func TestStoredHorizon(t *testing.T) {
	lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: new("a_1m15s_1")}}
	lease.Annotations = map[string]string{horizonAnnotation: storedHorizon}
	h := horizonOf(lease)
	annotate(lease, horizonAnnotation, *h)
	left := vacated(lease, h.Slow)
	if lease.Annotations[horizonAnnotation] != storedHorizon || left.Annotations[endingAnnotation] != storedEnding || len(left.Annotations) != 1 {
		t.Errorf("got %v, and then %v", lease.Annotations, left.Annotations)
	}
	// Format 1 takes a Lease over, and leaves the annotation in it.
	if lease.Spec.HolderIdentity = new("a_10s_2"); horizonOf(lease) != nil {
		t.Error("the horizon of an earlier term is believed")
	}
}

func TestAHorizonFromBeforeAGapInTheWatchIsNotBelieved(t *testing.T) {
	for how, want := range map[arrival]bool{inOrder: true, afterGap: false} {
		synctest.Test(t, func(t *testing.T) {
			r := memberOf(t, &oneLease{}).roster
			r.listedAt = time.Now()
			r.observe("fleet.member.a", &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{horizonAnnotation: storedHorizon}},
				Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("a_1m15s_1")},
			}, inOrder)
			r.observe("fleet.member.a", nil, how)
			time.Sleep(41 * time.Second)
			if view, _ := r.view(); view.Over("a_1m15s_1") != want {
				t.Errorf("in order %v: over is not %v", how, want)
			}
		})
	}
}

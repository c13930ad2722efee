package synthesizer

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

func TestStatus(t *testing.T) {
	now := time.Now()
	synth := &enov1.Synthesizer{ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 2}}
	at := func(generation int64) enov1.Composition {
		return enov1.Composition{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "app"},
			Status:     enov1.CompositionStatus{CurrentSynthesis: &enov1.Synthesis{ObservedSynthesizerGeneration: generation}},
		}
	}
	updated, stale, failed, muted, blocked := at(2), at(1), at(1), at(1), at(1)
	failed.Status.InFlightSynthesis = &enov1.Synthesis{ObservedSynthesizerGeneration: 2, Results: []enov1.Result{{Severity: "error", Message: "no\n\x1bgood"}}}
	muted.Annotations = map[string]string{eno.IgnoreSideEffects: "true"}
	blocked.Status.Simplified = &enov1.SimplifiedStatus{Status: enov1.StatusMissingInputs}

	policy := ledger.Policy{Cooldown: time.Minute, FailureLimit: 1}
	cooling := &ledger.Ledger{Policy: policy, Started: map[string]time.Time{"web": now.Add(-20 * time.Second)}}
	halted := &ledger.Ledger{Policy: policy, Failures: []ledger.Failure{{Revision: eno.Revision(synth)}}}
	for _, tc := range []struct {
		comps  []enov1.Composition
		pacing *ledger.Ledger
		want   string
	}{
		{[]enov1.Composition{updated, muted}, cooling, "web 2 Complete 1 0 0 1 -"},
		{[]enov1.Composition{updated, stale, stale, stale, blocked, {}}, cooling, "web 2 Progressing 1 5 0 0 2m40s"},
		{[]enov1.Composition{stale}, nil, "web 2 Progressing 0 1 0 0 -"},
		{[]enov1.Composition{updated, blocked}, cooling, "web 2 Waiting 1 1 0 0 -"},
		{[]enov1.Composition{failed}, cooling, "web 2 Degraded 0 0 1 0 - Failed with web: ns/app no good"},
		{[]enov1.Composition{failed, stale}, halted, "web 2 Halted 0 1 1 0 - Failed with web: ns/app no good"},
	} {
		r := newRollout(synth)
		for _, comp := range tc.comps {
			r.count(&comp)
		}
		r.conclude(tc.pacing, now)
		var out strings.Builder
		if err := printRollouts(&out, []*rollout{r}); err != nil {
			t.Fatal(err)
		}
		if _, rows, _ := strings.Cut(out.String(), "\n"); strings.Join(strings.Fields(rows), " ") != tc.want {
			t.Errorf("got\n%swant %s", &out, tc.want)
		}
	}
}

package synthesizer

import (
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

const shownFailures = 10

// rollout is how far one Synthesizer's present generation has got. Its JSON form is the command's output.
type rollout struct {
	Name       string `json:"name"`
	Generation int64  `json:"generation"`
	State      string `json:"state"`
	Updated    int    `json:"updated"`
	Pending    int    `json:"pending"`
	Failed     int    `json:"failed"`
	// Skipped are being deleted, or have opted out.
	Skipped int `json:"skipped"`
	// SecondsLeft is the time until the last pending one starts. It is absent if that cannot be told.
	SecondsLeft *int64    `json:"secondsLeft,omitempty"`
	Failures    []failure `json:"failures,omitempty"`

	synth *enov1.Synthesizer
	// queued counts the pending ones that wait for the cooldown, and blocked those that wait for an input or a dependency.
	queued, blocked int
}

type failure struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Error     string `json:"error"`
}

func newRollout(synth *enov1.Synthesizer) *rollout {
	return &rollout{Name: synth.Name, Generation: synth.Generation, synth: synth}
}

func (r *rollout) count(comp *enov1.Composition) {
	inFlight, current := comp.Status.InFlightSynthesis, comp.Status.CurrentSynthesis
	begun := inFlight != nil && !eno.Behind(inFlight, r.synth)
	message, failed := eno.Failure(inFlight)
	if begun && !failed && inFlight.Deferred && inFlight.Attempts > 1 {
		// It still counts towards a halt, so the numbers should not flicker with every retry.
		message, failed = fmt.Sprintf("attempt %d is running", inFlight.Attempts), true
	}
	switch {
	case comp.DeletionTimestamp != nil:
		r.Skipped++
	case begun && failed:
		r.Failed++
		r.Failures = append(r.Failures, failure{Namespace: comp.Namespace, Name: comp.Name, Error: message})
	case current != nil && !eno.Behind(current, r.synth):
		r.Updated++
	case begun:
		r.Pending++
	case current != nil && eno.IgnoresSideEffects(comp):
		r.Skipped++
	default:
		r.Pending++
		if isBlocked(comp) {
			r.blocked++
		} else if current != nil {
			r.queued++
		}
	}
}

func isBlocked(comp *enov1.Composition) bool {
	summary, dependencies := comp.Status.Simplified, comp.Status.DependencyStatus
	return dependencies != nil && dependencies.Blocked ||
		summary != nil && (summary.Status == enov1.StatusMissingInputs || summary.Status == enov1.StatusMismatchedInputs)
}

// conclude sets the state and the time left. pacing may be nil.
func (r *rollout) conclude(pacing *ledger.Ledger, now time.Time) {
	switch {
	case pacing != nil && pacing.Halted(eno.Revision(r.synth)):
		r.State = "Halted"
	case r.Pending > r.blocked:
		r.State = "Progressing"
		if pacing != nil {
			r.SecondsLeft = new(int64(r.timeLeft(pacing, now).Round(time.Second).Seconds()))
		}
	case r.Failed > 0:
		r.State = "Degraded"
	case r.blocked > 0:
		r.State = "Waiting"
	default:
		r.State, r.SecondsLeft = "Complete", new(int64(0))
	}
}

func (r *rollout) timeLeft(pacing *ledger.Ledger, now time.Time) time.Duration {
	if r.queued == 0 {
		return 0
	}
	pacing.Expire(now)
	var untilNext time.Duration
	if _, running := pacing.Rolling(r.Name); running {
		untilNext = pacing.Policy.Cooldown
	} else if started, cooling := pacing.Started[r.Name]; cooling {
		untilNext = started.Add(pacing.Policy.Cooldown).Sub(now)
	}
	return untilNext + time.Duration(r.queued-1)*pacing.Policy.Cooldown
}

func printRollouts(out io.Writer, rollouts []*rollout) error {
	table := kube.Table{{"NAME", "GENERATION", "STATE", "UPDATED", "PENDING", "FAILED", "SKIPPED", "TIME LEFT"}}
	for _, r := range rollouts {
		left := "-"
		if r.SecondsLeft != nil && r.Pending > 0 {
			left = duration.HumanDuration(time.Duration(*r.SecondsLeft) * time.Second)
		}
		table.Add(r.Name, fmt.Sprint(r.Generation), r.State, fmt.Sprint(r.Updated), fmt.Sprint(r.Pending), fmt.Sprint(r.Failed), fmt.Sprint(r.Skipped), left)
	}
	for _, r := range rollouts {
		if r.Failed > 0 {
			table = append(table, nil, []string{"Failed with " + r.Name + ":"})
		}
		for _, f := range r.Failures[:min(r.Failed, shownFailures)] {
			table.Add("  "+f.Namespace+"/"+f.Name, f.Error)
		}
		if r.Failed > shownFailures {
			table.Add(fmt.Sprintf("  and %d more; -o yaml lists them all", r.Failed-shownFailures))
		}
	}
	return table.Print(out)
}

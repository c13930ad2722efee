package synthesizer

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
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
	// turns counts the pending ones that still need a paced turn, and held those that cannot take theirs.
	turns, held int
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
	case current != nil && eno.Muted(comp):
		r.Skipped++
	default:
		r.Pending++
		if heldBack(comp) {
			r.held++
		} else if current != nil {
			r.turns++
		}
	}
}

func heldBack(comp *enov1.Composition) bool {
	summary, dependencies := comp.Status.Simplified, comp.Status.DependencyStatus
	return dependencies != nil && dependencies.Blocked ||
		summary != nil && (summary.Status == enov1.StatusMissingInputs || summary.Status == enov1.StatusMismatchedInputs)
}

// conclude sets the state and the time left. book may be nil.
func (r *rollout) conclude(book *ledger.Ledger, now time.Time) {
	switch {
	case book != nil && book.Halted(eno.Revision(r.synth)):
		r.State = "Halted"
	case r.Pending > r.held:
		r.State = "Progressing"
		if book != nil {
			r.SecondsLeft = new(int64(r.timeLeft(book, now).Round(time.Second).Seconds()))
		}
	case r.Failed > 0:
		r.State = "Degraded"
	case r.held > 0:
		r.State = "Waiting"
	default:
		r.State, r.SecondsLeft = "Complete", new(int64(0))
	}
}

func (r *rollout) timeLeft(book *ledger.Ledger, now time.Time) time.Duration {
	if r.turns == 0 {
		return 0
	}
	book.Expire(now)
	var untilNext time.Duration
	if _, running := book.Rolling(r.Name); running {
		untilNext = book.Policy.Cooldown
	} else if started, cooling := book.Started[r.Name]; cooling {
		untilNext = started.Add(book.Policy.Cooldown).Sub(now)
	}
	return untilNext + time.Duration(r.turns-1)*book.Policy.Cooldown
}

func printRollouts(out io.Writer, rollouts []*rollout) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "NAME\tGENERATION\tSTATE\tUPDATED\tPENDING\tFAILED\tSKIPPED\tTIME LEFT")
	for _, r := range rollouts {
		left := "-"
		if r.SecondsLeft != nil && r.Pending > 0 {
			left = duration.HumanDuration(time.Duration(*r.SecondsLeft) * time.Second)
		}
		fmt.Fprintf(w, "%s\t%d\t%s\t%d\t%d\t%d\t%d\t%s\n", r.Name, r.Generation, r.State, r.Updated, r.Pending, r.Failed, r.Skipped, left)
	}
	for _, r := range rollouts {
		if r.Failed > 0 {
			fmt.Fprintf(w, "\nFailed with %s:\n", r.Name)
		}
		for _, f := range r.Failures[:min(r.Failed, shownFailures)] {
			fmt.Fprintf(w, "  %s/%s\t%s\n", f.Namespace, f.Name, oneLine(f.Error))
		}
		if r.Failed > shownFailures {
			fmt.Fprintf(w, "  and %d more; -o yaml lists them all\n", r.Failed-shownFailures)
		}
	}
	return w.Flush()
}

// oneLine keeps a synthesizer's message from breaking the table or steering the terminal.
func oneLine(message string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, message)
}

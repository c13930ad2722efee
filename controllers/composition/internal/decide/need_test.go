package decide

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// settled is a ready Composition with one input, to which a test applies edits.
func settled(edits ...edit) Observed {
	o := Observed{
		Composition: &enov1.Composition{ObjectMeta: metav1.ObjectMeta{
			Namespace: "ns", Name: "app", UID: "app", Generation: 1, Finalizers: []string{enov1.FinalizerCleanup},
			Labels: map[string]string{DependentLabel: "false"}, Annotations: map[string]string{},
		}},
		Synthesizer: &enov1.Synthesizer{ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 1}},
		Inputs:      []enov1.InputRevision{{Key: "in", ResourceVersion: "10"}},
		Config:      Config{Namespace: "synthesis", ExecutorImage: "flotilla:1", PodTimeout: timeout},
		Ledger:      &ledger.Ledger{Policy: ledger.Policy{Concurrency: 1, Cooldown: cooldown, FailureLimit: 1}},
		Head:        true, UUID: "current",
	}
	o.Synthesizer.Spec.Refs = []enov1.Ref{{Key: "in", Resource: enov1.ResourceRef{Kind: "ConfigMap"}}}
	o.Composition.Spec.Bindings = []enov1.Binding{{Key: "in", Resource: enov1.ResourceBinding{Namespace: "ns", Name: "cm"}}}
	current := o.record(First, noon)
	o.UUID = "in-flight"
	current.Reconciled, current.Ready = current.Initialized, current.Initialized
	o.Composition.Status = enov1.CompositionStatus{CurrentSynthesis: current, InputRevisions: o.Inputs, Simplified: &enov1.SimplifiedStatus{Status: enov1.StatusReady}}
	for _, edit := range edits {
		edit(&o)
	}
	return o
}

type edit func(*Observed)

func fresh(o *Observed)     { o.Composition.Status.CurrentSynthesis = nil }
func editSpec(o *Observed)  { o.Composition.Generation++ }
func editSynth(o *Observed) { o.Synthesizer.Generation++ }
func mute(o *Observed)      { o.Composition.Annotations[eno.IgnoreSideEffects] = "true" }
func deferRef(o *Observed)  { o.Synthesizer.Spec.Refs[0].Defer = true }
func optional(o *Observed)  { o.Synthesizer.Spec.Refs[0].Optional = true }
func implied(o *Observed)   { o.Composition.Spec.Bindings = nil }
func dropInput(o *Observed) { o.Inputs = nil }
func loseSlice(o *Observed) { o.SliceMissing = true }
func remove(o *Observed)    { o.Composition.DeletionTimestamp = &metav1.Time{Time: noon} }

func fail(o *Observed) {
	record := o.Composition.Status.InFlightSynthesis
	record.Canceled, record.Results = &metav1.Time{Time: noon}, []enov1.Result{{Severity: enov1.SeverityError, Message: "broken"}}
}

func input(revision enov1.InputRevision) edit {
	revision.Key = "in"
	return func(o *Observed) { o.Inputs = []enov1.InputRevision{revision} }
}

func start(cause Cause) edit {
	return func(o *Observed) { o.Composition.Status.InFlightSynthesis = o.record(cause, noon) }
}

func force(uuid string) edit {
	return func(o *Observed) { o.Composition.Annotations[forceResynthesis] = uuid }
}

func TestNeed(t *testing.T) {
	editInput := input(enov1.InputRevision{ResourceVersion: "11"})
	revised := func(rv string, n int64) edit { return input(enov1.InputRevision{ResourceVersion: rv, Revision: &n}) }
	ignoring := func(ignore bool) edit {
		return input(enov1.InputRevision{ResourceVersion: "11", IgnoreSideEffects: &ignore})
	}
	record := func(o *Observed) { o.Composition.Status.CurrentSynthesis.InputRevisions = o.Inputs }
	recreate := func(o *Observed) { o.Synthesizer.CreationTimestamp.Time = noon.Add(time.Hour) }
	attempts := func(n int) edit { return func(o *Observed) { o.Composition.Status.InFlightSynthesis.Attempts = n } }
	rolling := start(SynthesizerChanged)

	for name, tc := range map[string]struct {
		edits []edit
		cause Cause
		wait  time.Duration
	}{
		"already current":                          {nil, None, 0},
		"never synthesized is not paced":           {[]edit{fresh, editSynth}, First, 0},
		"being deleted is passed over":             {[]edit{editSynth, remove}, None, 0},
		"being synthesized is passed over":         {[]edit{editSpec, start(SpecChanged), editSynth}, None, 0},
		"the Synthesizer changed":                  {[]edit{editSynth}, SynthesizerChanged, 0},
		"the Synthesizer was created again":        {[]edit{recreate}, SynthesizerChanged, 0},
		"a slow clock does not look like that":     {[]edit{recreate, rolling, fail}, Retry, firstBackoff},
		"a spec edit skips the rollout":            {[]edit{editSynth, editSpec}, SpecChanged, 0},
		"a spec edit displaces a run":              {[]edit{editSynth, rolling, editSpec}, SpecChanged, 0},
		"forced":                                   {[]edit{force("current")}, Forced, 0},
		"forced, and already obeyed":               {[]edit{force("current"), start(Forced)}, None, 0},
		"a lost slice":                             {[]edit{loseSlice, editSynth}, Forced, 0},
		"an input changed":                         {[]edit{editInput}, InputChanged, 0},
		"an input's cache is behind":               {[]edit{input(enov1.InputRevision{ResourceVersion: "9"})}, None, 0},
		"an input kept its revision":               {[]edit{revised("10", 4), record, revised("11", 4)}, None, 0},
		"an input's revision rose":                 {[]edit{revised("10", 4), record, revised("11", 5)}, InputChanged, 0},
		"a deferred input changed":                 {[]edit{deferRef, editInput}, DeferredInputChanged, 0},
		"an optional input went":                   {[]edit{optional, dropInput}, InputChanged, 0},
		"a required input went":                    {[]edit{dropInput}, None, 0},
		"a new ref does not skip the rollout":      {[]edit{dropInput, record, editSynth, editInput}, DeferredInputChanged, 0},
		"nor does one that now points elsewhere":   {[]edit{implied, editSynth, editInput}, DeferredInputChanged, 0},
		"muted":                                    {[]edit{mute, editSynth, editInput}, None, 0},
		"the input is muted":                       {[]edit{ignoring(true)}, None, 0},
		"the input overrides muting":               {[]edit{mute, ignoring(false)}, InputChanged, 0},
		"failure backs off":                        {[]edit{fresh, start(First), attempts(3), fail}, Retry, 4 * firstBackoff},
		"the back-off has a cap":                   {[]edit{fresh, start(First), attempts(1000), fail}, Retry, maxBackoff},
		"a fix reaches a failed first run at once": {[]edit{fresh, start(First), fail, editSynth}, Retry, 0},
		"a fix reaches a failed rollout in turn":   {[]edit{editSynth, rolling, fail, editSynth}, SynthesizerChanged, 0},
	} {
		t.Run(name, func(t *testing.T) {
			if cause, wait := settled(tc.edits...).need(noon); cause != tc.cause || wait != tc.wait {
				t.Errorf("got %s in %s, want %s in %s", cause, wait, tc.cause, tc.wait)
			}
		})
	}
}

func TestOptingOutDropsAFailedTurn(t *testing.T) {
	failed := []edit{editSynth, start(SynthesizerChanged), fail}
	if settled(failed...).obsolete() || !settled(append(failed, mute)...).obsolete() {
		t.Error("a failed paced synthesis must be dropped if, and only if, nothing calls for it any more")
	}
}

func TestSummary(t *testing.T) {
	blocked := func(o *Observed) {
		o.Composition.Status.DependencyStatus = &enov1.DependencyStatus{Blocked: true, BlockedBy: []enov1.Blocker{{Namespace: "ns", Name: "db", Reason: "Why"}}}
	}
	unready := func(o *Observed) { o.Composition.Status.CurrentSynthesis.Ready = nil }
	unapplied := func(o *Observed) { o.Composition.Status.CurrentSynthesis.Reconciled = nil }
	selector := func(o *Observed) { o.Composition.Spec.Synthesizer.LabelSelector = &metav1.LabelSelector{} }
	disagree := func(o *Observed) {
		o.Inputs = []enov1.InputRevision{{Key: "in", Revision: new(int64(1))}, {Key: "other", Revision: new(int64(2))}}
	}
	for want, edits := range map[string][]edit{
		"Ready: ":                         nil,
		"NotReady: ":                      {unready},
		"Reconciling: ":                   {unready, unapplied},
		"PendingSynthesis: ":              {fresh},
		"Synthesizing: ":                  {start(Forced), dropInput},
		"SynthesisBackoff: broken":        {start(Forced), fail},
		"Deleting: ":                      {start(Forced), fail, remove},
		"WaitingOnDependents: Why: ns/db": {remove, blocked},
		"WaitingOnDependencies: Why":      {fresh, blocked},
		`MissingSynthesizer: Synthesizer "" was not found`:                    {func(o *Observed) { o.Synthesizer = nil }},
		"MissingSynthesizer: spec.synthesizer.labelSelector is not supported": {selector},
		`MissingInputs: input "in": ConfigMap ns/cm was not found`:            {dropInput},
		`MissingInputs: input "in" has no binding`:                            {dropInput, implied},
		`MismatchedInputs: input "in" is at revision 1, and "other" at 2`:     {disagree},
		`MismatchedInputs: input "in" is for generation 1 of the Synthesizer`: {editSynth, input(enov1.InputRevision{SynthesizerGeneration: new(int64(1))})},
		`MismatchedInputs: input "in" is for generation 1 of the Composition`: {editSpec, input(enov1.InputRevision{CompositionGeneration: new(int64(1))})},
	} {
		o := settled(edits...)
		if got := o.summary(&o.Composition.Status); !strings.HasPrefix(got.Status+": "+got.Error, want) {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

package decide

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// order is a string that stands for a change.
type order string

func (o order) String() string { return string(o) }

// changes lists a plan's actions. Each must have a reason, and nothing that is logged may hold the word hunter2.
func changes[S any](t *testing.T, p plan.Plan[S]) string {
	t.Helper()
	var all []string
	logged := p.Waiting.Message
	for _, action := range p.Actions {
		if action.Reason == "" {
			t.Errorf("%s has no reason", action.Change)
		}
		all, logged = append(all, action.Change.String()), logged+action.Change.String()+action.Reason
	}
	if strings.Contains(logged, "hunter2") || (p.Waiting.Reason == "") != (p.Waiting.Message == "") {
		t.Errorf("the log would have %q, and wait for %+v", logged, p.Waiting)
	}
	return strings.Join(all, "; ")
}

func refused(change string, err error) edit {
	return func(o *Observed) { o.Tried = append(o.Tried, plan.Outcome{Change: order(change), Err: err}) }
}

func running(cause Cause) edit {
	return func(o *Observed) {
		start(cause)(o)
		o.Ledger.Take(o.ticket(o.Composition.Status.InFlightSynthesis))
		o.StdinRevisions, o.Stdin = o.Inputs, map[string][]byte{"input": []byte("hunter2")}
	}
}

func launched(o *Observed) {
	o.Pods, o.Secrets = []*corev1.Pod{o.newPod()}, []*corev1.Secret{{ObjectMeta: o.attemptMeta()}}
}

func withSlice(state enov1.ResourceState) edit {
	return func(o *Observed) {
		slice := &enov1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: "s", Finalizers: []string{enov1.FinalizerCleanup}}}
		slice.Spec.Resources, slice.Status.Resources = make([]enov1.Manifest, 1), []enov1.ResourceState{state}
		o.Slices, o.InForce = []*enov1.ResourceSlice{slice}, []*enov1.ResourceSlice{slice}
	}
}

func TestDecide(t *testing.T) {
	const (
		ticket    = "take a ticket from the ledger"
		starts    = ticket + "; start synthesis in-flight"
		secret    = "create Secret synthesis-in-flight"
		pod       = "create Pod synthesis-in-flight"
		fails     = "end synthesis in-flight as failed"
		displaced = "end synthesis in-flight as superseded"
		dropSlice = "remove the finalizer of ResourceSlice s; delete ResourceSlice s"
		release   = "remove the finalizer of Composition app"
	)
	delivered := func(stdout string) edit {
		output, err := resource.ReadOutput([]byte(stdout), nil)
		if err != nil {
			t.Fatal(err)
		}
		return func(o *Observed) { o.Output = output }
	}
	empty, denied, forced := delivered(`{"items":[]}`), errors.New("denied"), running(Forced)
	late := func(o *Observed) { o.Composition.Status.InFlightSynthesis.Initialized.Time = noon.Add(-time.Hour) }
	unused := func(o *Observed) { withSlice(enov1.ResourceState{})(o); o.InForce = nil }
	dependsOn := func(o *Observed) {
		o.Composition.Labels[DependentLabel], o.Composition.Spec.DependsOn = "true", []enov1.Dependency{{Namespace: "ns", Name: "db"}}
	}
	cycle := func(o *Observed) {
		db := &enov1.Composition{Spec: enov1.CompositionSpec{DependsOn: []enov1.Dependency{o.asDependency()}}}
		o.Dependencies = map[enov1.Dependency]*enov1.Composition{o.Composition.Spec.DependsOn[0]: db}
	}
	full := func(o *Observed) { o.Ledger.Take(ledger.Ticket{Holder: "other", Deadline: noon.Add(time.Minute)}) }
	cooling := func(o *Observed) { o.Ledger.Started = map[string]time.Time{"web": noon.Add(-time.Second)} }
	halted := func(o *Observed) { o.Ledger.Fail(ledger.Failure{Holder: "other", Revision: "/2"}) }
	dependent := func(o *Observed) {
		o.Dependents = []enov1.Blocker{{Namespace: "ns", Name: "web", Reason: "Why"}}
	}
	live, deadline := withSlice(enov1.ResourceState{Reconciled: true}), timeout+time.Second

	for name, tc := range map[string]struct {
		edits []edit
		// status is a prefix of the new "status: error", or empty if none is stored.
		actions, status, waits string
		again                  time.Duration
	}{
		"settled":                     {},
		"no finalizer":                {[]edit{func(o *Observed) { o.Composition.Finalizers = nil }}, "patch Composition app", "", "", 0},
		"a failed read changes least": {[]edit{editSpec, unused, func(o *Observed) { o.ReadErr = denied }}, "", "Ready: denied", "Error", 0},
		"the ledger cannot be read":   {[]edit{forced, launched, fail, func(o *Observed) { o.Ledger, o.ReadErr = nil, denied }}, "delete Secret synthesis-in-flight", "Ready: denied", "Error", 0},
		"a slice cannot be read":      {[]edit{forced, launched, fail, func(o *Observed) { o.ReadErr = denied }}, "delete Secret synthesis-in-flight; update the ledger", "Ready: denied", "Error", 0},
		"an input cannot be read":     {[]edit{editSpec, func(o *Observed) { o.InputsErr = denied }}, "", "Ready: denied", "Error", 0},
		"an unused slice":             {[]edit{unused}, dropSlice, "", "", 0},
		"whose finalizer stays":       {[]edit{editSpec, unused, refused("remove the finalizer of ResourceSlice s", denied)}, "", "Ready: denied", "Error", 0},

		"a first synthesis":      {[]edit{fresh}, starts, "Synthesizing", "Synthesizing", 0},
		"no executor":            {[]edit{fresh, func(o *Observed) { o.ExecutorImage = "" }}, "", "PendingSynthesis: no synthesis can run", "Error", 0},
		"a missing input":        {[]edit{fresh, dropInput}, "", "MissingInputs", "MissingInputs", 0},
		"a missing dependency":   {[]edit{fresh, dependsOn}, "", "WaitingOnDependencies: DependencyNotFound", "WaitingOnDependencies", 0},
		"a circular dependency":  {[]edit{fresh, dependsOn, cycle}, "", "WaitingOnDependencies: Circular", "WaitingOnDependencies", 0},
		"others are ahead":       {[]edit{editSpec, func(o *Observed) { o.Head = false }}, "", "", "Queued", 0},
		"no ticket is free":      {[]edit{editSpec, full}, "", "", "ConcurrencyLimit", 90 * time.Second},
		"the ledger is refused":  {[]edit{editSpec, refused(ticket, denied)}, "", "Ready: denied", "Error", 0},
		"a rollout cools down":   {[]edit{editSynth, cooling}, "", "", "RolloutPaced", cooldown - time.Second},
		"a rollout has jitter":   {[]edit{editSynth, func(o *Observed) { o.Jitter = time.Second }}, "", "", "RolloutPaced", time.Second},
		"a rollout is halted":    {[]edit{editSynth, halted}, "", "", "RolloutHalted", 0},
		"a spec edit goes past":  {[]edit{editSynth, halted, cooling, editSpec}, starts, "Synthesizing", "Synthesizing", 0},
		"a lost ticket is taken": {[]edit{start(Forced), launched}, "update the ledger", "Synthesizing", "Synthesizing", deadline},

		"the pod is created":       {[]edit{forced}, secret + "; " + pod, "Synthesizing", "Synthesizing", deadline},
		"the pod is refused":       {[]edit{forced, refused(secret, nil), refused(pod, denied)}, "", "Synthesizing: denied", "Error", deadline},
		"the pod is invalid":       {[]edit{forced, refused(secret, nil), refused(pod, apierrors.NewInvalid(schema.GroupKind{}, "", nil))}, fails, "SynthesisBackoff", "SynthesisBackoff", deadline},
		"an input has just gone":   {[]edit{forced, func(o *Observed) { o.StdinRevisions = nil }}, displaced, "MissingInputs", "MissingInputs", deadline},
		"the spec is edited":       {[]edit{forced, launched, editSpec}, displaced, "Ready", "", 0},
		"the image is edited":      {[]edit{forced, launched, func(o *Observed) { o.Synthesizer.Spec.Image = "new" }}, displaced, "Ready", "", deadline},
		"a timeout":                {[]edit{forced, launched, late}, fails, "SynthesisBackoff: Timeout", "SynthesisBackoff", 0},
		"a late output counts":     {[]edit{forced, launched, late, empty}, "end synthesis in-flight as succeeded", "Reconciling", "Reconciling", 0},
		"the synthesizer objects":  {[]edit{forced, launched, delivered(`{"results":[{"severity":"error","message":"hunter2"}]}`)}, fails, "SynthesisBackoff: hunter2", "SynthesisBackoff", deadline},
		"a failed pod is retained": {[]edit{forced, launched, fail}, "delete Secret synthesis-in-flight; update the ledger", "SynthesisBackoff", "SynthesisBackoff", firstBackoff},

		"deleted, with a dependent":  {[]edit{live, remove, dependent}, "", "WaitingOnDependents: Why", "WaitingOnDependents", time.Second},
		"deleted, dependents unread": {[]edit{remove, func(o *Observed) { o.StepErr = denied }}, "", "WaitingOnDependents: denied", "Error", 0},
		"deleted, with resources":    {[]edit{live, remove}, "", "Deleting", "Deleting", 0},
		"deleted, while it runs":     {[]edit{forced, launched, remove}, displaced, "Deleting", "Deleting", 0},
		"deleted, and torn down":     {[]edit{withSlice(enov1.ResourceState{Deleted: true}), remove}, dropSlice + "; " + release, "", "", 0},
		"deleted with its Symphony":  {[]edit{live, remove, func(o *Observed) { o.SymphonyDeleted = true }}, "patch Composition app; " + dropSlice + "; " + release, "", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			o := settled(tc.edits...)
			before := settled(tc.edits...)
			p := Decide(o, noon)
			var status string
			if p.Status != nil {
				status = p.Status.Simplified.Status + ": " + p.Status.Simplified.Error
			}
			if got := changes(t, p); got != tc.actions || !strings.HasPrefix(status, tc.status) || (status == "") != (tc.status == "") ||
				p.Waiting.Reason != tc.waits || p.Again != tc.again || (p.Err != nil) != (tc.waits == "Error") {
				t.Errorf("got %q, the status %q, %+v, again in %s, and the error %v", got, status, p.Waiting, p.Again, p.Err)
			}
			if !equality.Semantic.DeepEqual(before.Composition, o.Composition) || !reflect.DeepEqual(before.Ledger, o.Ledger) {
				t.Error("what was observed has been changed")
			}
		})
	}
}

func TestTheLiveLedgerHasTheLastWord(t *testing.T) {
	o := settled(editSpec)
	take, _ := Decide(o, noon).Actions[0].Change.(TakeTicket)
	full := o.Ledger.Clone()
	full.Take(ledger.Ticket{Holder: "other"})
	if take.Edit(full) || !take.Edit(o.Ledger) || !take.Edit(o.Ledger) || len(o.Ledger.Tickets) != 1 {
		t.Errorf("the ledgers are %+v and %+v", full, o.Ledger)
	}

	o = settled(editSynth, running(SynthesizerChanged), fail)
	update, _ := Decide(o, noon).Actions[0].Change.(UpdateLedger)
	if update.Edit(o.Ledger).Reason != "RolloutHalted" || update.Edit(o.Ledger) != (plan.Event{}) {
		t.Error("a halt must be reported by the one edit that causes it")
	}
}

func TestDecideSymphony(t *testing.T) {
	symphony := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{Kind: "Symphony"}, ObjectMeta: metav1.ObjectMeta{Name: "s"}}
	labelled := metav1.ObjectMeta{Name: "b", Labels: map[string]string{resource.SymphonyDeleting: "true"}}
	for want, compositions := range map[string][]metav1.ObjectMeta{
		"remove the finalizer of Symphony s": nil,
		"label Composition a with eno.azure.io/symphony-deleting; remove the finalizer of Symphony s": {{Name: "a"}, labelled},
	} {
		if got := changes(t, ForSymphony(DeletedSymphony{symphony, compositions}, noon)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// To recreate a namespace is to delete all that is left in it.
func TestOnlyItsOwnNamespaceIsMissedByADeletion(t *testing.T) {
	comp := settled(remove).Composition
	for name, want := range map[string]bool{"ns": true, "synthesis": false} {
		if NamespaceMissing(comp, apierrors.NewNotFound(corev1.Resource("namespaces"), name)) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestDecideSlice(t *testing.T) {
	for name, tc := range map[string]struct {
		o       DeletedSlice
		actions string
		fails   bool
	}{
		"its owner has gone":       {actions: "remove the finalizer of ResourceSlice s"},
		"its owner exists":         {o: DeletedSlice{OwnerExists: true}},
		"its owner cannot be read": {o: DeletedSlice{Err: errors.New("denied")}, fails: true},
		"a write would be refused": {o: DeletedSlice{OwnerExists: true, Err: errors.New("denied")}, fails: true},
	} {
		tc.o.Slice = &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{Kind: "ResourceSlice"}, ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "s"}}
		if p := ForSlice(tc.o, noon); changes(t, p) != tc.actions || (p.Err != nil) != tc.fails {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}

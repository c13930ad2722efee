package decide

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// settled is an automated Application that has synced revision one, and whose status says so.
func settled(t *testing.T) *Observed {
	t.Helper()
	app := application(t, `metadata: {name: shop}, spec: {syncPolicy: {automated: {}}},
  status: {operationState: {phase: Succeeded, operation: {sync: {}}, syncResult: {revision: one, source: {repoURL: r}}}}`)
	s := subjectOf(t, app)
	pod := deployedItem(t, s, "Pod a")
	pod.Desired = pod.Live
	o := &Observed{App: app, Subject: s, Began: noon, Comparison: &Comparison{
		Comparison: &compare.Comparison{Items: []compare.Item{pod}, Guards: pod.Guards},
		Subject:    s, Target: newTarget(app.Spec.Source, nil, "one", nil), Types: []string{"Directory"}, Assess: assess,
	}}
	*app = *Decide(o, noon).Status.App
	return o
}

func TestDecide(t *testing.T) {
	drift := func(o *Observed) { o.Comparison.Items[0].Diff.Modified = true }
	commit := func(o *Observed) { o.Comparison.Target.Revisions = []string{"two"}; drift(o) }
	failing := func(cause Cause, since time.Duration) func(*Observed) {
		return func(o *Observed) {
			o.Comparison, o.Fault, o.FailingSince = nil, &Fault{Err: errors.New("no"), Cause: cause}, noon.Add(-since)
		}
	}
	unlabelled := func(o *Observed) { o.Metadata.Unlabelled = o.Comparison.Items }
	add := func(text string, finalizers ...string) func(*Observed) {
		return func(o *Observed) {
			item := deployedItem(t, o.Subject, text, finalizers...)
			item.Desired = item.Live
			o.Comparison.Items = append(o.Comparison.Items, item)
		}
	}
	type steps = []func(*Observed)
	const leftHook = "Job h hook=PreSync"
	for name, c := range map[string]struct {
		arrange steps
		// stored is the sync status and the types of the conditions, if the plan stores anything.
		want, stored string
	}{
		"settled":       {stored: "Synced"},
		"the next poll": {arrange: steps{func(o *Observed) { o.Demand.NextPoll = noon.Add(time.Minute) }}, want: "1m0s", stored: "Synced"},
		"paused":        {arrange: steps{func(o *Observed) { o.PausedBy = "east" }}, want: "wait Paused", stored: "Synced PausedWarning"},
		"moved":         {arrange: steps{func(o *Observed) { o.Moved = true }}, want: "wait DestinationChanged; 5s"},
		"drift":         {arrange: steps{drift}, want: "[ResourceUpdated]; wait OutOfSync", stored: "OutOfSync"},
		"a commit":      {arrange: steps{commit}, want: "start an automated sync; [OperationStarted]; wait Syncing", stored: "OutOfSync"},
		"a shut window": {
			arrange: steps{commit, func(o *Observed) { o.Windows = shutWindows(t) }}, want: "[ResourceUpdated]; wait SyncWindow; 1h0m0s", stored: "OutOfSync",
		},
		"perhaps not the newest commit": {
			arrange: steps{commit, func(o *Observed) { o.Behind = true }}, want: "[ResourceUpdated]; wait RevisionUnknown; 10s", stored: "OutOfSync",
		},
		"a commit outside its paths": {
			arrange: steps{commit, func(o *Observed) { o.Revisions.Alike = true }}, want: "[ResourceUpdated]; wait OutOfSync", stored: "OutOfSync",
		},
		"that is not known yet": {
			arrange: steps{commit, func(o *Observed) { o.Revisions.Pending = true }}, want: "[ResourceUpdated]; wait Rendering; 10s", stored: "OutOfSync",
		},
		"that cannot be told": {
			arrange: steps{commit, func(o *Observed) { o.Revisions.Err = errors.New("no") }}, want: "[ResourceUpdated]; wait SyncError; 10s", stored: "OutOfSync SyncError",
		},
		"an invalid spec":      {arrange: steps{failing(InvalidSpec, 0)}, want: "[ResourceUpdated]; wait InvalidSpecError", stored: "Unknown InvalidSpecError"},
		"a short outage":       {arrange: steps{failing(RepositoryDown, time.Minute)}, want: "wait ReadFailing; 10s"},
		"a long outage":        {arrange: steps{failing(RepositoryDown, sourceTolerance)}, want: "[ResourceUpdated]; wait ComparisonError; 10s", stored: "Unknown ComparisonError"},
		"a read that may pass": {arrange: steps{failing(0, time.Second)}, want: "wait ReadFailing; 1s"},
		"and a client who waits": {
			arrange: steps{failing(0, time.Second), func(o *Observed) { o.Demand.Requested = true }}, want: "[ResourceUpdated]; wait ComparisonError; 10s", stored: "Unknown ComparisonError",
		},
		"an object without the label": {arrange: steps{unlabelled}, want: "label Pod ns/a; repeat"},
		"that cannot be labelled": {
			arrange: steps{unlabelled, func(o *Observed) { o.Metadata.Tried = plan.Outcomes{{Change: Label{}, Err: &Fault{}}} }}, want: "1s", stored: "Synced",
		},
		"a shared object": {
			arrange: steps{func(o *Observed) { o.Comparison.Items[0].SharedWith = "other" }}, want: "annotate Pod ns/a with flotilla.dev/wanted-by; repeat",
		},
		"a hook that is left": {arrange: steps{add(leftHook, v1alpha1.FinalizerHook)}, want: "release hook Job.batch ns/h; repeat"},
		"an operation's hook": {
			arrange: steps{add(leftHook, v1alpha1.FinalizerHook), func(o *Observed) { o.App.Operation = &v1alpha1.Operation{} }}, want: "wait Syncing", stored: "Synced",
		},
		"a delete hook": {
			arrange: steps{add("Job h hook=PreDelete")},
			want:    "add finalizer " + v1alpha1.FinalizerPreDelete + "; add finalizer " + v1alpha1.FinalizerPreDeleteCleanup, stored: "Synced",
		},
		"no delete hook any more": {
			arrange: steps{func(o *Observed) {
				o.App.Finalizers = []string{v1alpha1.FinalizerResources, v1alpha1.FinalizerPostDelete}
			}},
			want: "remove finalizer " + v1alpha1.FinalizerPostDelete, stored: "Synced",
		},
		"another cluster before": {
			arrange: steps{func(o *Observed) { o.App.Status.Sync.ComparedTo.Destination.Server = "https://old.example" }}, want: "[ResourcesLeftBehind]", stored: "Synced LeftBehindWarning",
		},
	} {
		o := settled(t)
		for _, arrange := range c.arrange {
			arrange(o)
		}
		before := o.App.DeepCopy()
		p, stored := Decide(o, noon), ""
		if p.Status != nil {
			stored = string(p.Status.App.Status.Sync.Status)
			for _, condition := range p.Status.App.Status.Conditions {
				stored += fmt.Sprint(" ", condition.Type)
			}
		}
		if got := outline(t, p); got != c.want || strings.TrimSpace(stored) != c.stored {
			t.Errorf("%s: got %q, %q; want %q, %q", name, got, stored, c.want, c.stored)
		}
		if !reflect.DeepEqual(before, o.App) {
			t.Errorf("%s: it has changed the Application that was observed", name)
		}
	}
}

func TestASettledApplicationIsNotWritten(t *testing.T) {
	o := settled(t)
	if p := Decide(o, noon.Add(time.Hour)); !reflect.DeepEqual(p.Status.App, o.App) {
		t.Errorf("%+v becomes %+v", o.App, p.Status.App)
	}
}

package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// outline words a plan: its changes, its Events in brackets, what it waits for, and when it looks again.
func outline[S any](t *testing.T, p plan.Plan[S]) string {
	t.Helper()
	var parts []string
	for _, action := range p.Actions {
		if action.Change != nil {
			if parts = append(parts, action.Change.String()); action.Reason == "" {
				t.Errorf("no reason to %s", action.Change)
			}
		}
		if action.Event.Reason != "" {
			parts = append(parts, "["+action.Event.Reason+"]")
		}
	}
	if p.Waiting.Reason != "" {
		if parts = append(parts, "wait "+p.Waiting.Reason); p.Waiting.Message == "" {
			t.Errorf("%s does not say what it waits for", p.Waiting.Reason)
		}
	}
	if p.Repeat {
		parts = append(parts, "repeat")
	} else if p.Again > 0 {
		parts = append(parts, p.Again.String())
	}
	return strings.Join(parts, "; ")
}

func subjectOf(t *testing.T, app *v1alpha1.Application, windows ...v1alpha1.SyncWindow) *compare.Subject {
	t.Helper()
	rules, err := settings.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	app.Spec.Destination = v1alpha1.ApplicationDestination{Server: v1alpha1.InClusterServer, Namespace: "ns"}
	spec := v1alpha1.AppProjectSpec{Destinations: []v1alpha1.ApplicationDestination{{Server: "*", Namespace: "ns"}}, SyncWindows: windows}
	subject, err := compare.Control{Settings: rules, Project: func(string) (*v1alpha1.AppProject, error) { return &v1alpha1.AppProject{Spec: spec}, nil }}.Locate(app)
	if err != nil {
		t.Fatal(err)
	}
	return subject
}

func shutWindows(t *testing.T) settings.Windows {
	t.Helper()
	s := subjectOf(t, application(t, ""), v1alpha1.SyncWindow{Kind: "deny", Schedule: "0 11 * * *", Duration: "2h", Namespaces: []string{"*"}})
	windows, err := s.Project.Windows(s.App, s.Cluster)
	if err != nil {
		t.Fatal(err)
	}
	return windows
}

// deployedItem is a live object of the subject's Application, written as for [object].
func deployedItem(t *testing.T, s *compare.Subject, text string, finalizers ...string) compare.Item {
	t.Helper()
	live := object(text)
	if err := s.Stamp(live); err != nil {
		t.Fatal(err)
	}
	live.SetFinalizers(finalizers)
	guards := &deletion.Guards{App: s.App, Instance: s.Instance, Tracking: s.Settings.Tracking}
	return compare.Item{Ref: compare.RefOf(live), Live: live, Hook: strings.Contains(text, "hook="), Guards: guards}
}

func TestOperation(t *testing.T) {
	const (
		pinned  = "phase: Running, syncResult: {revision: one}"
		backoff = pinned + `, retryCount: 1, finishedAt: "2026-01-05T11:59:58Z"`
	)
	type observed = *ObservedOperation
	failing := func(f Fault) func(observed) { f.Err = errors.New("no"); return func(o observed) { o.Fault = &f } }
	laidOut := func(o observed, unreadable map[schema.GroupKind]*Fault) {
		pod := object("Pod a")
		o.Sync, _ = NewSync(o.App, []compare.Item{{Ref: compare.RefOf(pod), Desired: pod}}, unreadable)
	}
	wrote := func(fault *Fault) func(observed) {
		return func(o observed) {
			laidOut(o, nil)
			write := Operation(o, noon).Actions[0].Change.(Write)
			if fault == nil {
				write.Task.Record(v1alpha1.ResultSynced, v1alpha1.OperationRunning, "")
			}
			o.Wrote(write, fault)
		}
	}
	then := func(first, second func(observed)) func(observed) { return func(o observed) { first(o); second(o) } }
	withHook := func(o observed) {
		hook := deployedItem(t, subjectOf(t, application(t, "")), "Job h hook=PreSync", v1alpha1.FinalizerHook)
		hook.Live.Object["health"] = "Progressing"
		o.Hooks = &Hooks{Items: []compare.Item{hook}}
	}
	forbidden := &Fault{Err: errors.New("no"), Final: true}
	for name, c := range map[string]struct {
		// state is that of the operation, and stored its phase, message and number of results after the plan.
		state        string
		arrange      func(observed)
		want, stored string
	}{
		"nothing is asked": {arrange: func(o observed) { o.App.Operation = nil }},
		"a request":        {want: "start the operation; [OperationStarted]; wait InProgress; 1ms", stored: "Running  0"},
		"paused":           {state: pinned, arrange: func(o observed) { o.PausedBy = "east" }, want: "wait Paused"},
		"an ApplicationSet's request": {
			arrange: func(o observed) {
				o.App.Operation.InitiatedBy.Username = "applicationset-controller"
				o.Timers.Asked(o.App.Operation, noon)
			},
			want: "wait ApplicationSet; 1s",
		},
		"ended by someone else": {
			state: "phase: Failed", arrange: func(o observed) { o.App.Operation, o.App.Finalizers = nil, []string{finalizerHooks} },
			want: "remove finalizer flotilla.dev/hooks", stored: "Failed  0",
		},
		"revisions are pinned first": {state: "phase: Running", arrange: func(o observed) { o.Target = new(Latest(o.App)) }, want: "repeat", stored: "Running  0"},
		"a shut window": {
			state: pinned, arrange: func(o observed) { o.Windows = shutWindows(t) }, want: "wait SyncWindow; 1h0m0s", stored: "Running Sync operation blocked by sync window 0",
		},
		"a write": {state: pinned, arrange: func(o observed) { laidOut(o, nil) }, want: "apply Pod ns/a; repeat"},
		"a blind write": {
			state: pinned, arrange: func(o observed) { laidOut(o, map[schema.GroupKind]*Fault{{Kind: "Pod"}: {Err: errors.New("down")}}) },
			want: "wait Stalled; 5s", stored: "Running waiting: down 0",
		},
		"the end is compared first": {
			state: pinned, arrange: then(wrote(nil), func(o observed) { o.App.Status.Sync.ComparedTo = comparedTo(o.App) }), want: "compare with the sources; repeat",
		},
		"the end": {
			state: pinned, arrange: wrote(nil), want: "end the operation as Succeeded; [OperationCompleted]", stored: "Succeeded successfully synced (all tasks run) 1",
		},
		"out of time": {
			state: pinned, arrange: then(wrote(nil), func(o observed) { o.Deadline = noon }), want: "wait InProgress; 1ms", stored: "Running " + tasksRunning + " 1",
		},
		"a termination loses no result": {
			state: pinned, arrange: then(wrote(nil), func(o observed) { o.App.Status.OperationState.Phase = v1alpha1.OperationTerminating }),
			want: "wait InProgress; 1ms", stored: "Terminating  1",
		},
		"a write that must wait": {
			state: pinned, arrange: wrote(&Fault{Err: errors.New("later"), Cause: Later}), want: "wait Stalled; 250ms", stored: "Running Pod ns/a: later 0",
		},
		"a final fault stores the results first": {state: pinned, arrange: wrote(forbidden), want: "wait Stalled; repeat", stored: "Running waiting: Pod ns/a: no 0"},
		"and then ends the attempt": {
			state: pinned, arrange: then(wrote(forbidden), func(o observed) { o.Sync.Saved() }), want: "end the operation as Error; [OperationCompleted]", stored: "Error Pod ns/a: no 0",
		},
		"a fault before any hook can have run": {
			state: "phase: Running", arrange: failing(Fault{Cause: RepositoryDown}), want: "end the operation as Error; [OperationCompleted]", stored: "Error ComparisonError: no 0",
		},
		"the same fault later":   {state: pinned, arrange: failing(Fault{Cause: RepositoryDown}), want: "wait Stalled; 5s", stored: "Running waiting: no 0"},
		"a fault that will pass": {state: "phase: Running", arrange: failing(Fault{Passing: true}), want: "wait Stalled; 5s", stored: "Running waiting: no 0"},
		"the backoff":            {state: backoff, want: "wait RetryBackoff; 8s"},
		"the retry":              {state: strings.Replace(backoff, "11:59:58", "11:59:00", 1), want: "start retry 1 of the operation; wait InProgress; 1ms", stored: "Running  0"},
		"a newer commit": {
			state: backoff, arrange: func(o observed) { o.Superseded = true },
			want: "terminate the operation; wait InProgress; 1ms", stored: "Terminating terminating: a newer revision is waiting, and this sync was stuck:  0",
		},
		"the request is removed": {
			state: pinned, arrange: func(o observed) { o.App.Operation = nil },
			want: "terminate the operation; wait InProgress; 1ms", stored: "Terminating terminating: the request was removed 0",
		},
		"the timeout is near": {state: backoff, arrange: func(o observed) { o.Timeout = 33 * time.Second }, want: "wait RetryBackoff; 3s"},
		"the timeout": {
			state: pinned, arrange: func(o observed) { o.Timeout = 30 * time.Second },
			want: "terminate the operation; wait InProgress; 1ms", stored: "Terminating terminating: it has reached the sync timeout of 30s 0",
		},
		"terminated": {
			state: `phase: Terminating, message: "terminating: why"`, want: "end the operation as Failed; [OperationCompleted]", stored: "Failed Operation terminated: why 0",
		},
		"its hooks are stopped first": {state: "phase: Terminating, syncResult: {revision: one}", arrange: withHook, want: "delete Job.batch ns/h; release hook Job.batch ns/h; repeat"},
		"they cannot be": {
			state: "phase: Terminating, syncResult: {revision: one}", arrange: then(withHook, func(o observed) { o.Wrote(Write{Task: leftHook(o.Hooks.Items[0])}, forbidden) }),
			want: "end the operation as Error; [OperationCompleted]", stored: "Error Operation terminated; its hooks could not be stopped: Job.batch ns/h: no 0",
		},
	} {
		fields := "operation: {sync: {}}"
		if c.state != "" {
			fields += `, status: {operationState: {operation: {sync: {}}, startedAt: "2026-01-05T11:59:30Z", ` + c.state + "}}"
		}
		o := &ObservedOperation{App: application(t, fields), Assess: assess, Deadline: noon.Add(time.Second)}
		if c.arrange != nil {
			c.arrange(o)
		}
		p, stored := Operation(o, noon), ""
		if p.Status != nil {
			state := p.Status.App.Status.OperationState
			stored = fmt.Sprint(state.Phase, " ", state.Message, " ", len(results(p.Status.App)))
		}
		if got := outline(t, p); got != c.want || stored != c.stored {
			t.Errorf("%s: got %q, %q; want %q, %q", name, got, stored, c.want, c.stored)
		}
	}
}

func TestAHookIsNotReleasedUntilItsOutcomeIsStored(t *testing.T) {
	w := newWorld(v1alpha1.SyncOperation{}, []string{"Job h hook=PreSync"}, nil)
	w.reconcile()
	w.passTime()
	o := &ObservedOperation{App: w.app, Assess: assess, Sync: w.observe(), Deadline: noon.Add(time.Second)}
	for conflicts := range 3 {
		if p := Operation(o, noon); p.Status == nil || len(p.Actions) > 0 {
			t.Fatalf("after %d conflicts: %s", conflicts, outline(t, p))
		}
	}
	if o.Sync.Saved(); outline(t, Operation(o, noon)) != "release hook Job.batch ns/h; repeat" {
		t.Error("it is not released")
	}
	if results(w.app)[0].HookPhase != v1alpha1.OperationRunning {
		t.Error("a plan has changed the Application that was observed")
	}
}

func TestDeletion(t *testing.T) {
	const (
		confirm = "confirm that the Application is unchanged; "
		dropped = "remove finalizer " + v1alpha1.FinalizerResources + "; 10s"
		blocked = "wait DeletionError; 10s"
	)
	type observed = *ObservedOperation
	wrote := func(fault *Fault) func(observed) {
		return func(o observed) { o.Wrote(Write{Task: o.Removal.objects[0]}, fault) }
	}
	for name, c := range map[string]struct {
		finalizer string
		live      []string
		arrange   func(observed)
		want      string
	}{
		"no finalizer of ours":   {finalizer: "example.com/other", live: []string{"Pod a"}},
		"the highest wave first": {live: []string{"Pod a", "Pod b sync-wave=1"}, want: confirm + "delete Pod ns/b; repeat"},
		"it has been deleted":    {live: []string{"Pod a"}, arrange: wrote(nil), want: "wait InProgress; 1ms"},
		"it has changed":         {live: []string{"Pod a"}, arrange: wrote(&Fault{Err: errors.New("no"), Cause: Stale}), want: "wait Stalled; 250ms"},
		"it may not be deleted":  {live: []string{"Pod a"}, arrange: wrote(&Fault{Err: errors.New("no"), Cause: Refused}), want: blocked},
		"it is going": {
			live: []string{"Pod a"}, arrange: func(o observed) { o.Removal.objects[0].Live.SetDeletionTimestamp(stamp(noon)) }, want: "wait Deleting; 10s",
		},
		"it needs confirmation": {live: []string{"Pod a sync-options=Delete=confirm", "Pod b"}, want: blocked},
		"another may want it":   {live: []string{"Namespace other"}, want: "look for what needs Namespace ns/other; repeat"},
		"all have gone":         {want: dropped},
		"one is kept":           {live: []string{"Pod a sync-options=Delete=false"}, want: "record the Event ResourcesKept; " + dropped},
		"one is forbidden": {
			arrange: func(o observed) {
				o.App.Status.Resources = []v1alpha1.ResourceStatus{{Kind: "Pod", Namespace: "bank", Name: "a"}}
			},
			want: "record the Event ResourcesLeftBehind; " + dropped,
		},
		"some may have been missed":   {arrange: func(o observed) { o.Removal.Unsearched = errors.New("no") }, want: blocked},
		"a precaution has failed":     {arrange: func(o observed) { o.Removal.SearchErr = errors.New("no") }, want: "record the Event ResourceDeleted; " + dropped},
		"the objects cannot be read":  {arrange: func(o observed) { o.Removal, o.Fault = nil, &Fault{Err: errors.New("no")} }, want: blocked},
		"the cluster is unregistered": {arrange: func(o observed) { o.Removal, o.NoDestination = nil, errors.New("no") }, want: "record the Event ResourceDeleted; " + dropped},
	} {
		app := application(t, "metadata: {name: shop}")
		app.DeletionTimestamp, app.Finalizers = stamp(noon), []string{cmp.Or(c.finalizer, v1alpha1.FinalizerResources)}
		subject := subjectOf(t, app)
		var items []compare.Item
		for _, text := range c.live {
			items = append(items, deployedItem(t, subject, text))
		}
		o := &ObservedOperation{App: app, Assess: assess, Removal: NewRemoval(subject, items)}
		if c.arrange != nil {
			c.arrange(o)
		}
		p := Operation(o, noon)
		if got := outline(t, p); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if p.Status != nil && (hasCondition(p.Status.App, v1alpha1.ConditionDeletionError) != (c.want == blocked) || (len(p.Status.App.Finalizers) == 0) != strings.HasSuffix(c.want, dropped)) {
			t.Errorf("%s: it stores %v and %v", name, p.Status.App.Finalizers, p.Status.App.Status.Conditions)
		}
	}
}

func TestProject(t *testing.T) {
	for _, c := range []struct {
		deleted, used bool
		want          string
	}{{false, false, ""}, {true, true, "wait ProjectInUse; 10s"}, {true, false, "patch AppProject shop"}} {
		project := &v1alpha1.AppProject{ObjectMeta: metav1.ObjectMeta{Name: "shop", Finalizers: []string{"other", v1alpha1.FinalizerResources}}}
		if c.deleted {
			project.DeletionTimestamp = stamp(noon)
		}
		p := Project(ObservedProject{project, c.used}, noon)
		if got := outline(t, p); got != c.want || len(p.Actions) > 0 && !slices.Equal(p.Actions[0].Change.(plan.Patch).To.GetFinalizers(), []string{"other"}) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestANewOwnerGivesControllersTheirTimeAgain(t *testing.T) {
	app := application(t, "status: {operationState: {syncResult: {revision: one}}}")
	var first, second Timers
	if first.See(app, noon); !first.appliedAt.IsZero() || !first.redefinedAt.IsZero() {
		t.Error("an attempt that has written nothing waits")
	}
	app.Status.OperationState.SyncResult.Resources = []v1alpha1.ResourceResult{{Kind: "Thing"}}
	if second.See(app, noon); !second.appliedAt.Equal(noon) || !second.redefinedAt.Equal(noon) {
		t.Error("what the last owner wrote counts as settled")
	}
}

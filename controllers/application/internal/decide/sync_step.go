package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// batchSize bounds a step, so that progress can be stored and a termination noticed between steps.
const batchSize = 128

const reasonDeletePolicy = "the hook's delete policy asks for that"

// Sync is one attempt of an operation, as far as it has come. It lasts for one reconcile, whose plans record their
// verdicts in its tasks.
type Sync struct {
	Tasks []*Task

	request *v1alpha1.SyncOperation
	// unreadable says for each kind that could not be read why not.
	unreadable map[schema.GroupKind]*Fault
	// settling says that objects were written a moment ago, and their controllers may not have noticed.
	settling bool
	// redefining says that a CRD was changed a moment ago, and the server may still check objects against the old one.
	redefining bool

	// finished holds the results that have no task any more, as after a prune.
	finished     []v1alpha1.ResourceResult
	failureSaved bool
	// unsaved says that the results must be stored before anything else is done.
	unsaved bool
	// fault is why a write could not be made.
	fault *Fault
	// last is the step that has ended the attempt.
	last *syncStep
}

// A syncStep is what to do next. With no Save, Writes or Inspect, the sync waits or is over, as Phase says.
type syncStep struct {
	// Save asks for the results to be stored before the next step.
	Save   bool
	Writes []Write
	// Inspect asks for the evidence on these tasks' objects to be given to their guards.
	Inspect []*Task
	// Unhealthy says that the wait is for the health of objects. No hook is running then.
	Unhealthy bool
	// Awaited is the first thing that the sync waits for.
	Awaited string
	Phase   v1alpha1.OperationPhase
	Message string
}

// wait words a wait as Argo CD does, since people and scripts know those messages.
func wait(what string, tasks []*Task) syncStep {
	awaited := what + " " + tasks[0].Group + "/" + tasks[0].Kind + "/" + tasks[0].Name
	step := syncStep{Awaited: awaited, Phase: v1alpha1.OperationRunning, Message: "waiting for " + awaited}
	if len(tasks) > 1 {
		step.Message += fmt.Sprintf(" and %d more", len(tasks)-1)
	}
	return step
}

func approved(app *v1alpha1.Application, since time.Time) bool {
	at, err := time.Parse(time.RFC3339, app.Annotations[v1alpha1.AnnotationDeletionApproved])
	return err == nil && !at.Before(since.Truncate(time.Second))
}

// results returns what to store in the operation's state.
func (s *Sync) results() []v1alpha1.ResourceResult {
	results := slices.Clone(s.finished)
	for _, task := range s.Tasks {
		if task.Result != nil {
			results = append(results, *task.Result)
		}
	}
	return results
}

// Saved notes that the results have been stored.
func (s *Sync) Saved() { s.unsaved = false }

// wrote takes in how a write has gone. A refused Apply or Prune is that task's result, and does not hold up the others.
func (s *Sync) wrote(w Write, fault *Fault) {
	if w.Task.isHook() {
		// The same hook may come in other phases too.
		for _, same := range filter(s.Tasks, func(t *Task) bool { return t.Key == w.Task.Key }) {
			same.Live = w.Task.Live
		}
	}
	switch {
	case fault == nil:
	case fault.Cause == Refused && (w.Verb == Apply || w.Verb == Prune):
		w.Task.Record(v1alpha1.ResultSyncFailed, v1alpha1.OperationFailed, fault.Error())
	case s.fault == nil:
		s.fault, s.unsaved = fault.of(w), true
	}
}

// outdated reports whether resources, which are from a comparison with a newer revision, show a change to anything
// but what the sync has yet to apply.
func (s *Sync) outdated(resources []v1alpha1.ResourceStatus) bool {
	pending := map[apply.Key]bool{}
	for _, task := range filter(s.Tasks, (*Task).pending) {
		pending[task.Key] = true
	}
	return slices.ContainsFunc(resources, func(r v1alpha1.ResourceStatus) bool {
		return r.Status == v1alpha1.OutOfSync && !r.RequiresPruning && !pending[compare.KeyOf(r)]
	})
}

// hasHooks reports whether the sync will hold objects with the hook finalizer.
func (s *Sync) hasHooks() bool {
	return !s.request.DryRun && slices.ContainsFunc(s.Tasks, (*Task).isHook)
}

// next records in the tasks what the live objects show, and returns the next step.
//
// A hook runs once because of this order: it is created under a name and an attempt id that any replica can
// work out, a finalizer keeps it until its outcome has been saved, and only then is it released.
func (s *Sync) next(assess Assess) syncStep {
	main := filter(s.Tasks, func(t *Task) bool { return t.Phase != v1alpha1.SyncPhaseSyncFail })
	if s.unsaved = s.unsaved || s.screen(main) || s.judgeHooks(assess); s.unsaved {
		return syncStep{Save: true}
	}
	if done := filter(s.Tasks, func(t *Task) bool { return t.isHook() && t.state().Completed() && t.ours() && Held(t.Live) }); len(done) > 0 {
		return syncStep{Writes: writes(Release, done, "its outcome has been stored")}
	}
	gating := s.gating(main)
	s.judgeObjects(gating, assess)
	if slices.ContainsFunc(s.Tasks, (*Task).failed) {
		if !s.failureSaved && s.hasHooks() {
			// A new owner might fare better, and must not go on with an attempt whose SyncFail hooks have run.
			s.failureSaved, s.unsaved = true, true
			return syncStep{Save: true}
		}
		return s.fail(main)
	}
	if step, busy := s.advance(main, gating); busy {
		return step
	}
	for _, task := range filter(main, (*Task).running) {
		task.Result.HookPhase = v1alpha1.OperationSucceeded
	}
	return s.finish(v1alpha1.OperationSucceeded, "successfully synced (all tasks run)")
}

// screen settles the tasks that need no write, and reports whether that must be saved.
func (s *Sync) screen(main []*Task) (save bool) {
	for _, task := range filter(s.Tasks, (*Task).pending) {
		switch {
		case task.Refusal != nil:
			task.Record(v1alpha1.ResultSyncFailed, v1alpha1.OperationFailed, task.Refusal.Error())
		case task.settle():
		case task.isHook() && task.Made() && Held(task.Live):
			task.Record(v1alpha1.ResultSynced, v1alpha1.OperationRunning, "created")
		case task.Result == nil && !task.isHook() && !task.isPrune() && task.Options.On("ApplyOutOfSyncOnly") &&
			len(main) > 0 && task.Stage != main[len(main)-1].Stage:
			// Once applied it is no longer out of sync, and a new owner would not wait for its health.
			task.Record("", "", "")
			save = true
		}
	}
	return save
}

// judgeHooks records the outcomes of running hooks, and reports whether there were any.
func (s *Sync) judgeHooks(assess Assess) (ended bool) {
	for _, task := range filter(s.Tasks, func(t *Task) bool { return t.isHook() && t.running() }) {
		if task.Missing() {
			task.Record(v1alpha1.ResultSyncFailed, v1alpha1.OperationError, "the hook is missing: it was deleted before its outcome was seen")
		} else if phase, message := outcome(task.Live, assess); phase.Completed() {
			task.Record(v1alpha1.ResultSynced, phase, message)
		} else if task.going() {
			task.Record(v1alpha1.ResultSyncFailed, v1alpha1.OperationFailed, "the hook was deleted before it finished")
		}
		ended = ended || !task.running()
	}
	return ended
}

// gating returns the running objects whose health matters. In a last wave without hooks, none does.
func (s *Sync) gating(main []*Task) []*Task {
	main = filter(main, func(t *Task) bool { return t.Result == nil || t.Result.Status != v1alpha1.ResultPruneSkipped })
	if len(main) == 0 {
		return nil
	}
	last := main[len(main)-1].Stage
	whole := main[0].Stage != last && slices.ContainsFunc(main, func(t *Task) bool { return t.Stage == last && t.isHook() })
	return filter(main, func(t *Task) bool { return !t.isHook() && t.running() && (whole || t.Stage != last) })
}

// judgeObjects records which objects have become healthy or have failed.
func (s *Sync) judgeObjects(gating []*Task, assess Assess) {
	for _, task := range gating {
		if task.Live == nil {
			task.Record(v1alpha1.ResultSyncFailed, v1alpha1.OperationError, "the object is missing: it was deleted after it was applied")
			continue
		}
		switch result, ok := assess(task.Live); {
		case s.settling && opaque(task.Live), ok && unobserved(task.Live):
		case !ok || result.Status == v1alpha1.HealthHealthy, result.Status == v1alpha1.HealthDegraded && tellsOfPastRun(task):
			task.Result.HookPhase = v1alpha1.OperationSucceeded
		case result.Status == v1alpha1.HealthDegraded:
			task.Record(v1alpha1.ResultSynced, v1alpha1.OperationFailed, cmp.Or(result.Message, "it is Degraded"))
		}
	}
}

// tellsOfPastRun reports whether an object's health is that of a run which no sync can change or repeat.
func tellsOfPastRun(task *Task) bool { return task.Group == "batch" && task.Kind == "CronJob" }

// advance runs tasks stage by stage. It reports false when all are done.
func (s *Sync) advance(tasks, gating []*Task) (syncStep, bool) {
	pending := filter(tasks, (*Task).pending)
	earlier := func(t *Task) bool { return len(pending) == 0 || t.compare(pending[0].Stage) < 0 }
	if hooks := filter(tasks, func(t *Task) bool { return t.isHook() && t.running() && earlier(t) }); len(hooks) > 0 {
		return wait("completion of hook", hooks), true
	}
	if objects := filter(gating, func(t *Task) bool { return t.running() && earlier(t) }); len(objects) > 0 {
		step := wait("healthy state of", objects)
		step.Unhealthy = true
		return step, true
	}
	if len(pending) == 0 {
		return syncStep{}, false
	}
	// A pruned object's wave shifts as others go, so one that is going holds up every later apply.
	stage := pending[0].Stage
	going := filter(tasks, func(t *Task) bool {
		return t.isPrune() && !t.pending() && t.Result.Status == v1alpha1.ResultPruned && t.going() && t.Stage != stage
	})
	if len(going) > 0 && !s.request.DryRun {
		return wait("deletion of", going), true
	}
	return s.start(filter(pending, func(t *Task) bool { return t.Stage == stage })), true
}

// start begins the pending tasks of one stage: prunes, then room for hooks, then kind by kind.
func (s *Sync) start(stage []*Task) syncStep {
	if prunes := filter(stage, (*Task).isPrune); len(prunes) > 0 {
		return s.prune(prunes)
	}
	if !s.request.DryRun {
		if step, busy := makeRoom(stage); busy {
			return step
		}
	}
	sameKind := filter(stage, func(t *Task) bool { return t.Kind == stage[0].Kind })
	if s.redefining && slices.ContainsFunc(s.Tasks, sameKind[0].definedBy) {
		return wait("the new schema of", sameKind)
	}
	return syncStep{Writes: applies(sameKind[:min(len(sameKind), batchSize)])}
}

// makeRoom removes what earlier runs of the hooks among tasks have left. An object that runs once is replaced
// whatever its policy says, or an old result would be taken for this one's.
func makeRoom(tasks []*Task) (syncStep, bool) {
	left := filter(tasks, func(t *Task) bool {
		return t.isHook() && t.Live != nil &&
			(t.going() || ((argocd.DeletePolicyOf(t.Desired).BeforeCreation || argocd.RunsOnce(t.Kind)) && t.Deletion().Allowed()))
	})
	if len(left) == 0 {
		return syncStep{}, false
	}
	if todo := discard(left, "an earlier run has left it, and the hook is to run again"); len(todo) > 0 {
		return syncStep{Writes: todo}, true
	}
	return wait("deletion of hook", left), true
}

// discard returns the next write towards each task's live object being gone.
func discard(tasks []*Task, reason string) (todo []Write) {
	for _, task := range tasks {
		switch {
		case task.Live != nil && !task.going():
			todo = append(todo, Write{Delete, task, reason})
		case Held(task.Live):
			todo = append(todo, Write{Release, task, reason})
		}
	}
	return todo
}

// fail winds up an attempt in which a task has failed.
func (s *Sync) fail(main []*Task) syncStep {
	failed := filter(s.Tasks, (*Task).failed)
	if failed[0].Refusal == nil && failed[0].Result.Status == v1alpha1.ResultSyncFailed {
		// One bad manifest does not keep the rest of its wave from being applied.
		if rest := filter(main, func(t *Task) bool { return t.pending() && t.Stage == failed[0].Stage && !t.isHook() && !t.isPrune() }); len(rest) > 0 {
			return s.start(rest)
		}
	}
	if hooks := filter(main, func(t *Task) bool { return t.isHook() && t.running() }); len(hooks) > 0 {
		return wait("completion of hook", hooks)
	}
	begun := slices.ContainsFunc(main, func(t *Task) bool {
		return t.Refusal == nil && !t.pending() && t.Result.Status != v1alpha1.ResultPruneSkipped
	})
	if !begun {
		return s.finish(v1alpha1.OperationFailed, failure("one or more synchronization tasks are not valid", failed))
	}
	if !s.request.DryRun {
		if step, busy := s.advance(filter(s.Tasks, func(t *Task) bool { return t.Phase == v1alpha1.SyncPhaseSyncFail }), nil); busy {
			return step
		}
	}
	if failed[0].Result.Status == v1alpha1.ResultSyncFailed && !failed[0].isHook() {
		return s.finish(v1alpha1.OperationFailed, failure("one or more objects failed to apply", failed))
	}
	return s.finish(v1alpha1.OperationFailed, failure("one or more synchronization tasks completed unsuccessfully", failed))
}

func failure(summary string, failed []*Task) string {
	var reasons []string
	for _, task := range failed {
		reasons = append(reasons, fmt.Sprintf("%s: %s", task.Key, task.Result.Message))
	}
	return summary + ", reason: " + joinFirst(5, reasons, "; ")
}

// finish deletes the hooks whose policy asks for that at this end.
func (s *Sync) finish(phase v1alpha1.OperationPhase, message string) syncStep {
	noteKept(s.Tasks)
	spent := filter(s.Tasks, func(t *Task) bool {
		if !t.isHook() || !t.state().Completed() || !t.ours() || t.going() || s.request.DryRun || !t.Deletion().Allowed() {
			return false
		}
		policy := argocd.DeletePolicyOf(t.Desired)
		return (policy.OnSuccess && phase == v1alpha1.OperationSucceeded) || (policy.OnFailure && phase != v1alpha1.OperationSucceeded)
	})
	if len(spent) > 0 {
		return syncStep{Writes: writes(Delete, spent, reasonDeletePolicy)}
	}
	return syncStep{Phase: phase, Message: message}
}

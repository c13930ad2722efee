package decide

import (
	"fmt"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
)

// Removal is the deletion of an Application. Its finalizers record how far it has come.
type Removal struct {
	// Hooks are the PreDelete and PostDelete hooks. The caller must read their live objects.
	Hooks []*Task

	// SearchErr says why a search for unlisted objects could not read some kind. Unsearched is set too if the status is in
	// doubt, so that some objects may really have been missed.
	SearchErr, Unsearched error

	subject *compare.Subject
	objects []*Task
	// tried says that a step's writes have been tried.
	tried bool
}

// A removalStep is what to do next: writes, or finalizers to drop, or else nothing until something changes.
type removalStep struct {
	Writes []Write
	// Inspect asks for the evidence on these tasks' objects to be given to their guards.
	Inspect []*Task
	Drop    []string
	// Spared names, with the reasons, the objects that a cascade leaves as it ends.
	Spared []string
	// Awaited says what a step that does nothing waits for, and Blocked what a person must see to.
	Awaited string
	Blocked string
}

// NewRemoval lays out the deletion of the subject's Application.
func NewRemoval(s *compare.Subject, items []compare.Item) *Removal {
	app := s.App
	r := &Removal{subject: s}
	order := deletion.Order{Cause: deletion.Cascade, Approved: approved(app, app.DeletionTimestamp.Time)}
	names := hookNames{}
	for _, item := range items {
		task := Task{
			Ref: item.Ref, Stage: Stage{Wave: argocd.Wave(item.Object())}, Options: s.SyncOptions().For(item.Object()),
			Desired: item.Desired, Guards: item.Guards, Order: order,
		}
		if item.Live != nil && s.Owns(item.Live) {
			object := task
			object.Live = item.Live
			if item.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
				// Last of all, it holds only what others want.
				object.Wave = math.MinInt
			}
			r.objects = append(r.objects, &object)
		}
		if !item.Hook || item.Desired == nil {
			continue
		}
		for _, hook := range argocd.Hooks(item.Desired) {
			if hook == v1alpha1.HookPreDelete || hook == v1alpha1.HookPostDelete {
				task := task
				task.Order.Cause, task.Refusal, task.Attempt = deletion.Hook, item.Refusal, fmt.Sprintf("%s/%s", app.UID, hook)
				task.asHook(hook, names, fmt.Sprintf("%s-%d", hook, app.DeletionTimestamp.Unix()))
				r.Hooks = append(r.Hooks, &task)
			}
		}
	}
	sortTasks(r.Hooks)
	keepNames(r.Hooks, nil, items)
	sortTasks(r.objects)
	return r
}

// WriteOptions returns those of the deletion.
func (r *Removal) WriteOptions() (opts WriteOptions) {
	if slices.Contains(r.subject.App.Finalizers, v1alpha1.FinalizerResourcesBackground) {
		opts.Propagation = metav1.DeletePropagationBackground
	}
	return opts
}

// next returns the next step: PreDelete hooks, the cascade, PostDelete hooks, and then clearing up.
func (r *Removal) next(assess Assess) removalStep {
	has := func(name string) bool { return slices.Contains(r.subject.App.Finalizers, name) }
	cascade := slices.DeleteFunc(slices.Clone(r.subject.App.Finalizers), func(name string) bool { return !isCascadeFinalizer(name) })
	switch {
	case has(v1alpha1.FinalizerPreDelete):
		return r.run(v1alpha1.HookPreDelete, v1alpha1.FinalizerPreDelete, assess)
	case len(cascade) > 0:
		return r.cascade(cascade)
	case has(v1alpha1.FinalizerPostDelete):
		return r.run(v1alpha1.HookPostDelete, v1alpha1.FinalizerPostDelete, assess)
	}
	var todo []Write
	for _, task := range filter(r.Hooks, (*Task).Made) {
		if argocd.DeletePolicyOf(task.Desired).OnSuccess && task.Deletion().Allowed() {
			todo = append(todo, discard([]*Task{task}, reasonDeletePolicy)...)
		} else if Held(task.Live) {
			todo = append(todo, Write{Release, task, "its success has been recorded"})
		}
	}
	if len(todo) > 0 {
		return removalStep{Writes: todo}
	}
	return removalStep{Drop: []string{v1alpha1.FinalizerPreDeleteCleanup, v1alpha1.FinalizerPostDeleteCleanup}}
}

// run sees the hooks of one type through, wave by wave. They stay held until the finalizer's removal records
// their success. One that has failed is released, so that deleting it runs it again.
func (r *Removal) run(hook v1alpha1.HookType, finalizer string, assess Assess) removalStep {
	rest := filter(r.Hooks, func(t *Task) bool { return t.Hook == hook })
	for len(rest) > 0 {
		wave := filter(rest, func(t *Task) bool { return t.Wave == rest[0].Wave })
		rest = rest[len(wave):]
		if step, busy := runWave(wave, assess); busy {
			return step
		}
	}
	return removalStep{Drop: []string{finalizer}}
}

func runWave(wave []*Task, assess Assess) (waiting removalStep, busy bool) {
	if missing := filter(wave, func(t *Task) bool { return !t.Made() }); len(missing) > 0 {
		if i := slices.IndexFunc(missing, func(t *Task) bool { return t.Refusal != nil }); i >= 0 {
			return removalStep{Blocked: fmt.Sprintf("%s hook %s: %v", missing[i].Hook, missing[i].Key, missing[i].Refusal)}, true
		}
		if taken := withOutcome(missing, deletion.Refuse); len(taken) > 0 {
			return blockedBy(taken[0]), true
		}
		if step, busy := makeRoom(missing); busy {
			return removalStep{Writes: step.Writes, Awaited: step.Awaited}, true
		}
		return removalStep{Writes: applies(filter(missing, func(t *Task) bool { return t.Kind == missing[0].Kind }))}, true
	}
	for _, task := range wave {
		phase, message := outcome(task.Live, assess)
		switch {
		case phase == v1alpha1.OperationSucceeded:
			continue
		case Held(task.Live) && (phase.Completed() || task.going()):
			return removalStep{Writes: []Write{{Release, task, "it has failed or is being deleted, and runs again once it has gone"}}}, true
		case phase.Completed():
			return removalStep{Blocked: fmt.Sprintf("%s hook %s failed; delete it to run it again: %s", task.Hook, task.Key, message)}, true
		}
		waiting.Awaited, busy = "completion of hook "+task.String(), true
	}
	return waiting, busy
}

// cascade deletes the highest wave that is left, and waits for it to go.
func (r *Removal) cascade(finalizers []string) removalStep {
	if held := filter(r.objects, func(t *Task) bool { return Held(t.Live) }); len(held) > 0 {
		return removalStep{Writes: writes(Release, held, "its finalizer would hold up the cascade")}
	}
	var due []*Task
	var spared []string
	for _, task := range r.objects {
		switch verdict := task.Deletion(); {
		case verdict.Outcome == deletion.Wait || verdict.Outcome == deletion.Refuse:
			return blockedBy(task)
		case !verdict.Spared():
			due = append(due, task)
		case task.Live != nil && !task.going():
			spared = append(spared, fmt.Sprintf("%s: %s", task.Key, verdict.Reason))
		}
	}
	if len(due) == 0 {
		return removalStep{Drop: finalizers, Spared: spared}
	}
	wave := filter(due, func(t *Task) bool { return t.Wave == due[len(due)-1].Wave && !t.going() })
	if doubtful := withOutcome(wave, deletion.Inspect); len(doubtful) > 0 {
		return removalStep{Inspect: doubtful}
	}
	return removalStep{
		Writes:  writes(Delete, wave[:min(len(wave), batchSize)], "its Application is being deleted, and it shows no sign of being wanted"),
		Awaited: "deletion of " + due[len(due)-1].String(),
	}
}

func blockedBy(task *Task) removalStep {
	return removalStep{Blocked: fmt.Sprintf("%s: %s", task.Key, task.Deletion().Reason)}
}

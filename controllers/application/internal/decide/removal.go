package decide

import (
	"fmt"
	"math"
	"slices"
	"strings"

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

	finalizers []string
	objects    []*Task
}

// A RemovalStep is what to do next: writes, or finalizers to drop, or else nothing until something changes.
type RemovalStep struct {
	Actions []Action
	// Inspect asks for the evidence on these tasks' objects to be given to their guards.
	Inspect []*Task
	Drop    []string
	// Spared names, with the reasons, the objects that a cascade leaves as it ends.
	Spared []string
	// Blocked says what a person must see to.
	Blocked string
}

// Finalizers returns, in order, the finalizers that the delete hooks among items call for.
func Finalizers(items []compare.Item) (wanted []string) {
	has := func(hook v1alpha1.HookType) bool {
		return slices.ContainsFunc(items, func(item compare.Item) bool {
			return item.Hook && item.Desired != nil && slices.Contains(argocd.Hooks(item.Desired), hook)
		})
	}
	if has(v1alpha1.HookPreDelete) {
		wanted = append(wanted, v1alpha1.FinalizerPreDelete, v1alpha1.FinalizerPreDeleteCleanup)
	}
	if has(v1alpha1.HookPostDelete) {
		wanted = append(wanted, v1alpha1.FinalizerPostDelete, v1alpha1.FinalizerPostDeleteCleanup)
	}
	return wanted
}

// IsHookFinalizer reports whether a finalizer is one that Finalizers may return.
func IsHookFinalizer(name string) bool {
	name = strings.TrimSuffix(name, "/cleanup")
	return name == v1alpha1.FinalizerPreDelete || name == v1alpha1.FinalizerPostDelete
}

// IsCascadeFinalizer reports whether a finalizer asks for the Application's objects to be deleted.
func IsCascadeFinalizer(name string) bool {
	return name == v1alpha1.FinalizerResources || name == v1alpha1.FinalizerResourcesForeground || name == v1alpha1.FinalizerResourcesBackground
}

// NewRemoval lays out the deletion of the subject's Application.
func NewRemoval(s *compare.Subject, items []compare.Item) *Removal {
	app := s.App
	r := &Removal{finalizers: app.Finalizers}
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

// Next returns the next step: PreDelete hooks, the cascade, PostDelete hooks, and then clearing up.
func (r *Removal) Next(assess Assess) RemovalStep {
	has := func(name string) bool { return slices.Contains(r.finalizers, name) }
	cascade := slices.DeleteFunc(slices.Clone(r.finalizers), func(name string) bool { return !IsCascadeFinalizer(name) })
	switch {
	case has(v1alpha1.FinalizerPreDelete):
		return r.run(v1alpha1.HookPreDelete, v1alpha1.FinalizerPreDelete, assess)
	case len(cascade) > 0:
		return r.cascade(cascade)
	case has(v1alpha1.FinalizerPostDelete):
		return r.run(v1alpha1.HookPostDelete, v1alpha1.FinalizerPostDelete, assess)
	}
	var todo []Action
	for _, task := range filter(r.Hooks, (*Task).Made) {
		if argocd.DeletePolicyOf(task.Desired).OnSuccess && task.Deletion().Allowed() {
			todo = append(todo, discard([]*Task{task})...)
		} else if Held(task.Live) {
			todo = append(todo, Action{Release, task})
		}
	}
	if len(todo) > 0 {
		return RemovalStep{Actions: todo}
	}
	return RemovalStep{Drop: []string{v1alpha1.FinalizerPreDeleteCleanup, v1alpha1.FinalizerPostDeleteCleanup}}
}

// run sees the hooks of one type through, wave by wave. They stay held until the finalizer's removal records
// their success. One that has failed is released, so that deleting it runs it again.
func (r *Removal) run(hook v1alpha1.HookType, finalizer string, assess Assess) RemovalStep {
	rest := filter(r.Hooks, func(t *Task) bool { return t.Hook == hook })
	for len(rest) > 0 {
		wave := filter(rest, func(t *Task) bool { return t.Wave == rest[0].Wave })
		rest = rest[len(wave):]
		if step, busy := runWave(wave, assess); busy {
			return step
		}
	}
	return RemovalStep{Drop: []string{finalizer}}
}

func runWave(wave []*Task, assess Assess) (_ RemovalStep, busy bool) {
	if missing := filter(wave, func(t *Task) bool { return !t.Made() }); len(missing) > 0 {
		if i := slices.IndexFunc(missing, func(t *Task) bool { return t.Refusal != nil }); i >= 0 {
			return RemovalStep{Blocked: fmt.Sprintf("%s hook %s: %v", missing[i].Hook, missing[i].Key, missing[i].Refusal)}, true
		}
		if taken := withOutcome(missing, deletion.Refuse); len(taken) > 0 {
			return blockedBy(taken[0]), true
		}
		if step, busy := makeRoom(missing); busy {
			return RemovalStep{Actions: step.Actions}, true
		}
		return RemovalStep{Actions: actions(Apply, filter(missing, func(t *Task) bool { return t.Kind == missing[0].Kind }))}, true
	}
	for _, task := range wave {
		phase, message := outcome(task.Live, assess)
		switch {
		case phase == v1alpha1.OperationSucceeded:
			continue
		case Held(task.Live) && (phase.Completed() || task.going()):
			return RemovalStep{Actions: []Action{{Release, task}}}, true
		case phase.Completed():
			return RemovalStep{Blocked: fmt.Sprintf("%s hook %s failed; delete it to run it again: %s", task.Hook, task.Key, message)}, true
		}
		busy = true
	}
	return RemovalStep{}, busy
}

// cascade deletes the highest wave that is left, and waits for it to go.
func (r *Removal) cascade(finalizers []string) RemovalStep {
	if held := filter(r.objects, func(t *Task) bool { return Held(t.Live) }); len(held) > 0 {
		return RemovalStep{Actions: actions(Release, held)}
	}
	var doomed []*Task
	var spared []string
	for _, task := range r.objects {
		switch verdict := task.Deletion(); {
		case verdict.Outcome == deletion.Wait || verdict.Outcome == deletion.Refuse:
			return blockedBy(task)
		case !verdict.Spared():
			doomed = append(doomed, task)
		case task.Live != nil && !task.going():
			spared = append(spared, fmt.Sprintf("%s: %s", task.Key, verdict.Reason))
		}
	}
	if len(doomed) == 0 {
		return RemovalStep{Drop: finalizers, Spared: spared}
	}
	wave := filter(doomed, func(t *Task) bool { return t.Wave == doomed[len(doomed)-1].Wave && !t.going() })
	if doubtful := withOutcome(wave, deletion.Inspect); len(doubtful) > 0 {
		return RemovalStep{Inspect: doubtful}
	}
	return RemovalStep{Actions: actions(Delete, wave[:min(len(wave), batchSize)])}
}

func blockedBy(task *Task) RemovalStep {
	return RemovalStep{Blocked: fmt.Sprintf("%s: %s", task.Key, task.Deletion().Reason)}
}

package decide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Attempt identifies the current attempt of an Application's operation.
func Attempt(app *v1alpha1.Application) string {
	state := app.Status.OperationState
	return fmt.Sprintf("%s/%d/%d", app.UID, state.StartedAt.Unix(), state.RetryCount)
}

// NewSync lays out the running operation of app, whose revisions are pinned. extra are its [NamespaceTasks].
// Unless it fails, the caller must then read the live object of every hook.
func NewSync(app *v1alpha1.Application, items []compare.Item, unreadable map[schema.GroupKind]*Fault, extra ...*Task) (*Sync, *Fault) {
	state := app.Status.OperationState
	// A retry may have rendered something other than what the policy judged.
	if err := checkEmpty(app, &state.Operation, items); err != nil {
		return nil, &Fault{Err: err, Cause: BadSources, Final: true}
	}
	s := &Sync{Tasks: extra, request: state.Operation.Sync, unreadable: unreadable}
	recorded := make(map[resultKey]*v1alpha1.ResourceResult, len(state.SyncResult.Resources))
	for _, result := range state.SyncResult.Resources {
		recorded[keyOfResult(result)] = &result
	}
	b := builder{app: app, request: s.request, attempt: Attempt(app), defined: sets.Set[schema.GroupKind]{}, selected: sets.Set[apply.Key]{}, names: hookNames{}}
	for _, r := range s.request.Resources {
		b.selected.Insert(apply.Key{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
	}
	for _, item := range items {
		if kind, ok := apply.Defines(item.Object()); ok {
			b.defined.Insert(kind)
		}
	}
	for _, item := range items {
		s.Tasks = append(s.Tasks, b.tasks(item)...)
	}
	keepNames(s.Tasks, state.SyncResult.Resources, items)
	s.Tasks = filter(s.Tasks, func(task *Task) bool {
		key := task.resultKey()
		task.Result = recorded[key]
		delete(recorded, key)
		return task.Result != nil || task.isHook() || task.isPrune() || task.Modified || task.Refusal != nil || !task.Options.On("ApplyOutOfSyncOnly")
	})
	for _, result := range state.SyncResult.Resources {
		if recorded[keyOfResult(result)] != nil {
			s.finished = append(s.finished, result)
		}
	}
	s.failureSaved = slices.ContainsFunc(s.Tasks, (*Task).failed)
	order(s.Tasks)
	for _, task := range s.Tasks {
		// The sync has begun on this object, and would take it for deleted.
		if fault := unreadable[task.GroupKind()]; fault != nil && task.Result != nil {
			return nil, fault
		}
	}
	return s, nil
}

// WriteOptions say how the writes of one reconcile are made.
type WriteOptions struct {
	// DryRun has the server check each write without storing it. Coming lists the namespaces that it would create.
	DryRun bool
	Coming []string
	// AwaitKinds takes a missing kind for one that is about to be served.
	AwaitKinds bool
	// Propagation is Foreground if it is empty.
	Propagation metav1.DeletionPropagation
}

// WriteOptions returns those of the sync, before its first write.
func (s *Sync) WriteOptions(timers Timers, now time.Time) WriteOptions {
	opts := WriteOptions{DryRun: s.request.DryRun, AwaitKinds: timers.unservedSince.IsZero() || now.Sub(timers.unservedSince) < kindTimeout}
	if policy := argocd.Options(s.request.SyncOptions).Value("PrunePropagationPolicy"); policy != "" {
		opts.Propagation = metav1.DeletionPropagation(strings.ToUpper(policy[:1]) + policy[1:])
	}
	for _, task := range s.Tasks {
		if task.Kind == "Namespace" && task.Live == nil {
			opts.Coming = append(opts.Coming, task.Name)
		}
	}
	return opts
}

// resultKey tells steps apart. Only a hook can come in several phases.
type resultKey struct {
	apply.Key
	hook v1alpha1.HookType
}

func keyOfResult(r v1alpha1.ResourceResult) resultKey {
	return resultKey{compare.ResultRef(r).Key, r.HookType}
}
func (t *Task) resultKey() resultKey { return resultKey{t.Key, t.Hook} }

type builder struct {
	app     *v1alpha1.Application
	request *v1alpha1.SyncOperation
	attempt string
	// defined holds the kinds whose CRDs are among the items.
	defined sets.Set[schema.GroupKind]
	// selected is empty for a full sync.
	selected sets.Set[apply.Key]
	names    hookNames
}

func (b builder) tasks(item compare.Item) []*Task {
	if item.Hook {
		return b.hooks(item)
	}
	anywhere := item.Key
	anywhere.Namespace = ""
	if (len(b.selected) > 0 && !b.selected.HasAny(item.Key, anywhere)) || b.managesNamespace(item) {
		return nil
	}
	task := b.task(item, v1alpha1.SyncPhaseSync)
	task.Live, task.Modified = item.Live, item.Diff.Modified
	if item.SharedWith != "" && task.Options.On("FailOnSharedResource") {
		task.Refusal = fmt.Errorf("shared resource found: it is also part of application %s", item.SharedWith)
	}
	return []*Task{task}
}

func (b builder) task(item compare.Item, phase v1alpha1.SyncPhase) *Task {
	task := &Task{
		Ref: item.Ref, Stage: Stage{phase, argocd.Wave(item.Object())}, Desired: item.Desired, Refusal: cmp.Or(item.Refusal, item.Overwrite),
		Options: argocd.Options(b.request.SyncOptions).For(item.Object()), Attempt: b.attempt + "/" + string(phase),
		Guards: item.Guards, Order: b.order(item),
	}
	switch {
	case task.Refusal != nil:
	case item.Unserved && !b.defined.Has(item.GroupKind()) && !task.Options.On("SkipDryRunOnMissingResource"):
		task.Refusal = fmt.Errorf("the destination cluster does not serve %s: install its CRD, or set SkipDryRunOnMissingResource=true", item.GVK())
	case item.Hook:
		task.Refusal = diff.Check(item.Desired)
	case item.Surplus() && b.request.Prune:
		task.Refusal = refusalIn(item.Prune(b.request.SyncOptions))
	}
	return task
}

func (b builder) hooks(item compare.Item) (tasks []*Task) {
	if strategy := b.request.SyncStrategy; item.Desired == nil || len(b.selected) > 0 || (strategy != nil && strategy.Apply != nil) {
		return nil
	}
	state := b.app.Status.OperationState
	revision := state.SyncResult.Revision
	if len(state.SyncResult.Revisions) > 0 {
		revision = cmp.Or(revision, state.SyncResult.Revisions[0])
	}
	for _, hook := range argocd.Hooks(item.Desired) {
		if hook == v1alpha1.HookPreDelete || hook == v1alpha1.HookPostDelete {
			continue
		}
		// An unknown type has been refused, and only needs some phase in which to fail.
		task := b.task(item, v1alpha1.SyncPhase(hook))
		task.asHook(hook, b.names, fmt.Sprintf("%.7s-%s-%d", revision, hook, state.StartedAt.Unix()))
		tasks = append(tasks, task)
	}
	return tasks
}

// asHook gives the task a manifest of its own, with a name that every replica works out alike.
func (t *Task) asHook(hook v1alpha1.HookType, names hookNames, suffix string) {
	t.Hook, t.Desired = hook, t.Desired.DeepCopy()
	if t.Name == "" {
		t.Name = names.next(t, suffix)
		t.Desired.SetName(t.Name)
	}
	apply.Annotate(t.Desired, plan.AttemptAnnotation, t.Attempt)
	if !Held(t.Desired) {
		t.Desired.SetFinalizers(append(t.Desired.GetFinalizers(), v1alpha1.FinalizerHook))
	}
}

// NamespaceRef returns the namespace that the running operation must see to, if any.
func NamespaceRef(app *v1alpha1.Application, items []compare.Item) (compare.Ref, bool) {
	ref := compare.Ref{Key: apply.Key{Kind: "Namespace", Name: app.Spec.Destination.Namespace}, Version: "v1"}
	wanted := argocd.Options(app.Status.OperationState.Operation.Sync.SyncOptions).On("CreateNamespace") && ref.Name != ""
	return ref, wanted && !slices.ContainsFunc(items, func(item compare.Item) bool { return item.Key == ref.Key && item.Desired != nil })
}

// NamespaceTasks returns the task that creates the destination namespace or keeps its managed metadata, if one is needed.
func NamespaceTasks(s *compare.Subject, ref compare.Ref, live *unstructured.Unstructured) []*Task {
	metadata := s.App.Status.OperationState.SyncResult.ManagedNamespaceMetadata
	if live != nil && metadata == nil {
		return nil
	}
	task := &Task{Ref: ref, Stage: Stage{v1alpha1.SyncPhasePreSync, math.MinInt}, Desired: ref.Stub(), Live: live, Modified: true, Untracked: true}
	task.Refusal = s.Project.Permit(ref.Key, s.Cluster)
	if metadata != nil {
		task.Options = argocd.Options{"ServerSideApply=true", "ClientSideApplyMigration=false"}
		task.Desired.SetLabels(maps.Clone(metadata.Labels))
		task.Desired.SetAnnotations(maps.Clone(metadata.Annotations))
	}
	return []*Task{task}
}

// CheckRequest says why an operation cannot be carried out at all.
func CheckRequest(request *v1alpha1.SyncOperation) error {
	if request == nil {
		return errors.New("the operation has no sync")
	}
	return argocd.Options(request.SyncOptions).Check()
}

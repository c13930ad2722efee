package decide

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Assess judges an object's health, and reports false if no rule applies.
type Assess func(*unstructured.Unstructured) (v1alpha1.HealthStatus, bool)

// A Task is one object at one stage of a sync.
type Task struct {
	compare.Ref
	Stage
	// Hook is empty for an ordinary object.
	Hook v1alpha1.HookType
	// Desired is nil for a prune. Live is nil for an object that does not exist.
	Desired, Live *unstructured.Unstructured
	Options       argocd.Options
	// Attempt names the operation and its try. It goes into the plan.AttemptAnnotation of a hook or a replaced object.
	Attempt string
	// Modified says that Live differed from Desired when the step began.
	Modified bool
	// Untracked marks the destination namespace, which is created but not managed.
	Untracked bool
	Refusal   error
	// Guards decide whether Live may be deleted on Order.
	Guards *deletion.Guards
	Order  deletion.Order
	// Result is what has been recorded of the task, if anything.
	Result *v1alpha1.ResourceResult
}

// A Stage is a wave within a phase.
type Stage struct {
	Phase v1alpha1.SyncPhase
	Wave  int
}

func (s Stage) compare(other Stage) int {
	phases := []v1alpha1.SyncPhase{v1alpha1.SyncPhasePreSync, v1alpha1.SyncPhaseSync, v1alpha1.SyncPhasePostSync, v1alpha1.SyncPhaseSyncFail}
	return cmp.Or(cmp.Compare(slices.Index(phases, s.Phase), slices.Index(phases, other.Phase)), cmp.Compare(s.Wave, other.Wave))
}

// applyReason says why a task's manifest is written.
func (t *Task) applyReason() string {
	switch {
	case t.isHook():
		return "it is a " + string(t.Hook) + " hook"
	case t.Untracked:
		return "CreateNamespace is on"
	case t.Live == nil:
		return "it is missing"
	case t.Recreation().Allowed():
		return "the sync includes it, and may delete it to create it anew"
	case t.Modified:
		return "it differs from its manifest"
	}
	return "the sync includes it, although it does not differ"
}

func applies(tasks []*Task) (all []Write) {
	for _, task := range tasks {
		all = append(all, Write{Apply, task, task.applyReason()})
	}
	return all
}

func writes(verb Verb, tasks []*Task, reason string) (all []Write) {
	for _, task := range tasks {
		all = append(all, Write{verb, task, reason})
	}
	return all
}

// Record sets the task's result.
func (t *Task) Record(status v1alpha1.ResultCode, phase v1alpha1.OperationPhase, message string) {
	t.Result = &v1alpha1.ResourceResult{
		Group: t.Group, Version: t.Version, Kind: t.Kind, Namespace: t.Namespace, Name: t.Name,
		Status: status, Message: message, HookType: t.Hook, HookPhase: phase, SyncPhase: t.Phase,
	}
	if t.Desired != nil {
		t.Result.Images = compare.Images(t.Desired)
	}
}

func (t *Task) state() v1alpha1.OperationPhase {
	if t.Result == nil {
		return ""
	}
	return t.Result.HookPhase
}

func (t *Task) isHook() bool  { return t.Hook != "" }
func (t *Task) isPrune() bool { return t.Desired == nil }
func (t *Task) pending() bool { return t.state() == "" }
func (t *Task) running() bool { return t.state() == v1alpha1.OperationRunning }
func (t *Task) failed() bool {
	return t.state().Completed() && t.state() != v1alpha1.OperationSucceeded
}
func (t *Task) going() bool { return t.Live != nil && t.Live.GetDeletionTimestamp() != nil }

func (t *Task) definedBy(other *Task) bool {
	if other.Desired == nil {
		return false
	}
	kind, crd := apply.Defines(other.Desired)
	return crd && kind == t.GroupKind()
}

// redefines reports whether a task that has been applied has changed a CRD that existed.
func (t *Task) redefines() bool {
	if !t.Modified || t.Live == nil {
		return false
	}
	_, crd := apply.Defines(t.Live)
	return crd && t.Live.GetGeneration() > 1
}

// Made reports whether the live object is the one that this attempt of the task wrote.
func (t *Task) Made() bool {
	return t.Live != nil && apply.Annotation(t.Live, plan.AttemptAnnotation) == t.Attempt
}

// ours also accepts a hook that Argo CD started before the operation was handed to us.
func (t *Task) ours() bool {
	return t.Made() || (t.Live != nil && !t.pending() && apply.Annotation(t.Live, plan.AttemptAnnotation) == "")
}

// Missing reports a running hook whose live object has gone, or is another.
func (t *Task) Missing() bool { return t.isHook() && t.running() && !t.ours() }

// Held reports whether the hook finalizer is on obj, which may be nil.
func Held(obj *unstructured.Unstructured) bool {
	return obj != nil && slices.Contains(obj.GetFinalizers(), v1alpha1.FinalizerHook)
}

// outcome is the state of a hook, going by its live object.
func outcome(live *unstructured.Unstructured, assess Assess) (v1alpha1.OperationPhase, string) {
	result, ok := assess(live)
	switch {
	case !ok:
		return v1alpha1.OperationSucceeded, live.GetName() + " created"
	case unobserved(live):
		return v1alpha1.OperationRunning, ""
	case result.Status == v1alpha1.HealthHealthy:
		return v1alpha1.OperationSucceeded, result.Message
	case result.Status == v1alpha1.HealthDegraded || result.Status == v1alpha1.HealthUnknown:
		return v1alpha1.OperationFailed, result.Message
	}
	return v1alpha1.OperationRunning, result.Message
}

// observedGeneration is a number in most kinds, and a string in Rollouts.
func observedGeneration(live *unstructured.Unstructured) (int64, bool) {
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, "status", "observedGeneration")
	if text, ok := value.(string); ok {
		generation, err := strconv.ParseInt(text, 10, 64)
		return generation, err == nil
	}
	generation, ok := value.(int64)
	return generation, ok
}

// unobserved reports whether an object's status is about an older spec. Deletion raises the generation too.
func unobserved(live *unstructured.Unstructured) bool {
	generation, ok := observedGeneration(live)
	return ok && generation < live.GetGeneration() && live.GetDeletionTimestamp() == nil
}

// opaque reports whether nothing tells if a custom resource's status is about its newest spec.
func opaque(live *unstructured.Unstructured) bool {
	_, tells := observedGeneration(live)
	group := live.GroupVersionKind().Group
	return !tells && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

func filter(tasks []*Task, keep func(*Task) bool) (kept []*Task) {
	for _, task := range tasks {
		if keep(task) {
			kept = append(kept, task)
		}
	}
	return kept
}

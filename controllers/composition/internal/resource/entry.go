package resource

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Entry is a resource in its place in a slice.
type Entry struct {
	Resource
	Tombstone bool
	// State points into the slice's status.
	State *enov1.ResourceState
	// Fault is why the manifest cannot be served. Only a slice that another controller wrote has such entries.
	Fault error

	manifest string
}

// Entries returns the contents of the slices, giving each slice a state for every manifest.
func Entries(from []*enov1.ResourceSlice) []*Entry {
	var entries []*Entry
	for _, slice := range from {
		states := make([]enov1.ResourceState, len(slice.Spec.Resources))
		copy(states, slice.Status.Resources)
		slice.Status.Resources = states
		for i, m := range slice.Spec.Resources {
			r, err := parse(m.Manifest)
			if own, ok := r.Object.GetAnnotations()[ownSwitchAnnotation]; ok && m.Deleted && err == nil {
				r.annotations["disable-reconciliation"] = own
			}
			entries = append(entries, &Entry{Resource: r, Tombstone: m.Deleted, State: &states[i], Fault: err, manifest: m.Manifest})
		}
	}
	faultDuplicates(entries)
	return entries
}

// faultDuplicates keeps wanted entries of one identity from overwriting each other. Eno stores them all.
func faultDuplicates(entries []*Entry) {
	manifests, differing := map[apply.Key]string{}, map[apply.Key]bool{}
	for _, e := range entries {
		if !e.Tombstone {
			earlier, seen := manifests[e.Key]
			manifests[e.Key], differing[e.Key] = e.manifest, differing[e.Key] || seen && !alike(earlier, e.manifest)
		}
	}
	for _, e := range entries {
		if differing[e.Key] {
			e.Fault = cmp.Or(e.Fault, errDuplicate)
		}
	}
}

// ApplyOrder yields entries by ascending readiness group, and stops at a group that follows one that is not
// ready. A custom resource also waits for a definition among the entries. It sees what the caller does to a state.
// The tombstones of the groups that it reached come last and hold up nothing, since a later group may still use
// what they delete.
func ApplyOrder(entries []*Entry) iter.Seq[*Entry] {
	definitions := map[schema.GroupKind]*Entry{}
	var first, rest []*Entry
	for _, e := range entries {
		if kind, ok := apply.Defines(e.Object); ok && !e.Tombstone {
			definitions[kind] = e
			first = append(first, e)
		} else {
			rest = append(rest, e)
		}
	}
	return func(yield func(*Entry) bool) {
		var tombstones []*Entry
		for e := range byGroup(slices.Concat(first, rest), func(e *Entry) int { return e.readinessGroup }, func(e *Entry) bool { return e.Tombstone || e.done() }) {
			if crd := definitions[e.Key.GroupKind()]; e.Tombstone {
				tombstones = append(tombstones, e)
			} else if (crd == nil || crd.done()) && !yield(e) {
				return
			}
		}
		slices.Values(tombstones)(yield)
	}
}

// DeletionOrder yields entries by ascending deletion group, and stops at a group that follows one that is not
// deleted. Entries without a group come first, and nothing waits for them.
func DeletionOrder(entries []*Entry) iter.Seq[*Entry] {
	group := func(e *Entry) int { return ptr.Deref(e.deletionGroup, math.MinInt) }
	return byGroup(slices.Clone(entries), group, func(e *Entry) bool { return e.deletionGroup == nil || e.State.Deleted })
}

func byGroup(entries []*Entry, group func(*Entry) int, done func(*Entry) bool) iter.Seq[*Entry] {
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Compare(group(a), group(b)) })
	return func(yield func(*Entry) bool) {
		allDone := true
		for i, e := range entries {
			if !allDone && group(e) != group(entries[i-1]) || !yield(e) {
				return
			}
			allDone = allDone && done(e)
		}
	}
}

// Awaits says, as a word and as a phrase, what an entry has yet to reach. Both are empty if it is settled.
func (e *Entry) Awaits(teardown bool) (reason, phrase string) {
	switch leaving := e.Tombstone || teardown; {
	case leaving && !e.State.Deleted:
		return "ResourceNotDeleted", "to be deleted"
	case !leaving && (!e.State.Reconciled || e.State.ReconciliationError != ""):
		return "ResourceNotApplied", "to be applied"
	case !leaving && e.State.Ready == nil:
		return "ResourceNotReady", "to pass its readiness checks"
	}
	return "", ""
}

func (e *Entry) done() bool {
	return e.State.Reconciled && e.State.Ready != nil
}

// Applied reports whether the entry is on record as applied. If it is not, the object of its name may be another's.
func (e *Entry) Applied() bool {
	if e.Tombstone {
		return apply.Annotation(e.Object, unappliedAnnotation) == ""
	}
	return e.State.Reconciled && !e.FailOpen
}

// Step is what is done to an entry.
type Step int

// The steps.
const (
	// Settled needs nothing, ever again in this synthesis.
	Settled Step = iota
	// Recheck corrects drift, once the resource's interval is up.
	Recheck
	// Converge writes the resource as far as its settings allow, and checks its readiness.
	Converge
	// Remove deletes the resource.
	Remove
	// Leave counts the resource as deleted, and leaves it alone.
	Leave
)

// Next returns the step that an entry needs. teardown says that its Composition is being deleted.
func (e *Entry) Next(s Settings, teardown bool) Step {
	switch leaving := e.Tombstone || teardown; {
	case leaving && e.State.Deleted:
		return Settled
	// Orphaning protects a resource from its Composition's deletion, not from being dropped from the output.
	// What cannot be understood is not deleted either: a Patch's target, for one, was never ours.
	case leaving && (s.Disabled || s.Keep || s.Orphan && teardown || e.Fault != nil):
		return Leave
	case leaving:
		return Remove
	case !e.done() || e.State.ReconciliationError != "" || e.Fault != nil:
		return Converge
	case s.Interval > 0 && !s.Disabled:
		return Recheck
	}
	return Settled
}

// Package compare sets an Application's manifests against its live objects. It makes no request itself: the caller
// gives it a [Live].
package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// maxWarnings bounds the conditions of one type.
const maxWarnings = 10

// A Fault is a failure to compare that lies in the manifests or the rules, and not in reading the cluster.
type Fault struct{ error }

// Input is what a comparison works from.
type Input struct {
	// Manifests are the rendered objects. Compare takes them over.
	Manifests []*unstructured.Unstructured
	Live      Live
	// ServerSide is the default for Applications whose compare-options do not say.
	ServerSide bool
	// NoDryRuns diffs everything here, for a user who may only read. It takes a surplus field of a list's item for a default.
	NoDryRuns bool
	// Memo, if set, saves repeating merges and dry runs.
	Memo *Memo
}

// Item is one object that the Application wants, or has, or both.
type Item struct {
	Ref
	// Desired is nil for a surplus object, and Live for a missing one.
	Desired, Live *unstructured.Unstructured
	// Diff is empty for hooks and for surplus, forbidden and malformed objects.
	Diff diff.Result
	Hook bool
	// Unserved says that the cluster lacks the kind.
	Unserved bool
	// Refusal says why the object cannot be synced: the project or the cluster's Secret forbids it, or it is malformed.
	Refusal error
	// Doubt says why it is not known whether a sync would change the object.
	Doubt error
	// Rejection is the server's refusal of a dry run of the object.
	Rejection error
	// SharedWith is the other Application that tracks the live object.
	SharedWith string
	// Overwrite says why a sync must not take the live object over.
	Overwrite error
	Guards    *deletion.Guards
}

// Surplus reports whether the object has left the sources. Hooks are never pruned.
func (i Item) Surplus() bool { return i.Desired == nil && !i.Hook }

// Object returns the manifest, or else the live object.
func (i Item) Object() *unstructured.Unstructured { return cmp.Or(i.Desired, i.Live) }

// Status is the object's own sync status. A hook has none.
func (i Item) Status() v1alpha1.SyncStatusCode {
	switch {
	case i.Hook || i.Disowned():
		return ""
	case i.Refusal != nil || i.Doubt != nil:
		return v1alpha1.SyncUnknown
	case i.Surplus() || i.Diff.Modified:
		return v1alpha1.OutOfSync
	}
	return v1alpha1.Synced
}

// Drifted reports whether the object makes its Application OutOfSync.
func (i Item) Drifted() bool {
	if i.Surplus() {
		return !i.Disowned() && !slices.Contains(argocd.Split(apply.Annotation(i.Live, v1alpha1.AnnotationCompareOptions)), "IgnoreExtraneous")
	}
	return !i.Hook && i.Doubt == nil && i.Status() != v1alpha1.Synced
}

// Comparison is the outcome for one Application.
type Comparison struct {
	// Items are ordered by identity.
	Items    []Item
	Warnings []v1alpha1.ApplicationCondition
	// Unreadable names the kinds of which nothing is known, and Unread are their objects that only status lists.
	Unreadable Unreadable
	Unread     []v1alpha1.ResourceStatus
	Guards     *deletion.Guards
}

// Status is the Application's sync status.
func (c *Comparison) Status() v1alpha1.SyncStatusCode {
	if slices.ContainsFunc(c.Items, Item.Drifted) {
		return v1alpha1.OutOfSync
	}
	if len(c.Unread) > 0 || slices.ContainsFunc(c.Items, func(item Item) bool { return item.Doubt != nil }) {
		return v1alpha1.SyncUnknown
	}
	return v1alpha1.Synced
}

func (c *Comparison) warn(kind v1alpha1.ConditionType, format string, args ...any) {
	count := 0
	for _, w := range c.Warnings {
		if w.Type == kind {
			count++
		}
	}
	if count < maxWarnings {
		c.Warnings = append(c.Warnings, v1alpha1.ApplicationCondition{Type: kind, Message: fmt.Sprintf(format, args...)})
	}
}

// Compare pairs manifests with live objects, and diffs each pair.
func (s *Subject) Compare(ctx context.Context, in Input) (*Comparison, error) {
	c, err := s.pairReadable(ctx, in)
	if err != nil {
		return nil, err
	}
	s.doubtUnreadable(c)
	c.warnOfUnknown(s.SyncOptions(), "spec.syncPolicy")
	if err := s.diffAll(ctx, in, c); err != nil {
		return nil, err
	}
	return c, nil
}

// Pair is Compare without the diffs. With no manifests it lists what the Application has. It fails unless it has read everything.
func (s *Subject) Pair(ctx context.Context, in Input) (*Comparison, error) {
	c, err := s.pairReadable(ctx, in)
	if err == nil && len(c.Unreadable.Kinds) > 0 {
		return nil, &c.Unreadable
	}
	return c, err
}

func (s *Subject) pairReadable(ctx context.Context, in Input) (*Comparison, error) {
	c := &Comparison{}
	if err := s.prepare(c, in); err != nil {
		return nil, err
	}
	found, err := c.Unreadable.absorb(in.Live.Observe(ctx, s.refs(c.Items)))
	if err != nil {
		return nil, err
	}
	wanted := make(map[apply.Key]bool, len(c.Items))
	for i := range c.Items {
		item := &c.Items[i]
		wanted[item.Key] = true
		if item.Live = found[item.Key]; item.Live == nil || item.Hook {
			continue
		}
		item.Overwrite = s.checkTakeover(item.Desired, item.Live)
		if owner := s.Settings.Tracking.Owner(item.Live); owner != "" && owner != s.Instance {
			item.SharedWith = owner
			c.warn(v1alpha1.ConditionSharedResourceWarning, "%s/%s is part of applications %s and %s", item.Kind, item.Name, s.Instance, owner)
		}
	}
	for key, obj := range found {
		if !wanted[key] && s.Owns(obj) && s.Reaches(key) {
			c.Items = append(c.Items, Item{Ref: RefOf(obj), Live: obj, Hook: argocd.IsHook(obj)})
		}
	}
	slices.SortStableFunc(c.Items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	s.guard(c)
	return c, nil
}

// Owns reports whether a live object carries the Application's tracking mark.
func (s *Subject) Owns(obj *unstructured.Unstructured) bool {
	return s.Settings.Tracking.Owner(obj) == s.Instance
}

// Reaches reports whether the Application may see an object at all.
func (s *Subject) Reaches(key apply.Key) bool {
	return !s.Settings.Excluded(key.GroupKind(), s.Cluster.Server) && s.Cluster.Manages(key.Namespace) && s.Project.Permit(key, s.Cluster) == nil
}

// refs lists what to read: the wanted objects first, then those that status remembers. Hooks come and go, so
// outside an operation only their kinds are watched.
func (s *Subject) refs(items []Item) []Ref {
	var refs []Ref
	add := func(ref Ref, byName bool) {
		if !s.Reaches(ref.Key) {
			return
		}
		if !byName {
			ref.Name = ""
		}
		refs = append(refs, ref)
	}
	for _, item := range items {
		add(item.Ref, !item.Hook)
	}
	for _, r := range s.App.Status.Resources {
		add(Ref{KeyOf(r), r.Version}, true)
	}
	if state := s.App.Status.OperationState; state != nil && state.SyncResult != nil {
		for _, r := range state.SyncResult.Resources {
			add(ResultRef(r), false)
		}
	}
	return refs
}

// ResultRef returns the object that a step of a sync is about.
func ResultRef(r v1alpha1.ResourceResult) Ref {
	return Ref{apply.Key{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}, r.Version}
}

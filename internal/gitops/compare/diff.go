package compare

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/gitops/diff"
	"github.com/flotilla-dev/flotilla/internal/gitops/directive"
)

// diff fills in item.Diff.
//
// Objects under ServerSideApply=true are always diffed by the server: they carry no record of the last apply,
// so nothing else can tell that a field has left the manifest.
func (s *Subject) diff(ctx context.Context, in Input, item *Item) (err error) {
	live := s.remarked(item)
	item.Diff, err = s.Rules.ThreeWay(item.Desired, live)
	if errors.As(err, &diff.MalformedError{}) {
		item.Refusal = err
		return nil
	}
	if err != nil {
		return Fault{err}
	}
	options := directive.Split(s.App.Annotations[v1alpha1.AnnotationCompareOptions])
	asked := options.On("ServerSideDiff") || (in.ServerSide && !options.Off("ServerSideDiff"))
	if in.NoDryRuns || live == nil || live != item.Live || (!asked && !s.SyncOptions().For(item.Desired).On("ServerSideApply")) {
		return nil
	}
	fingerprint, err := s.Rules.Fingerprint(item.Desired, live)
	if err != nil {
		return err
	}
	answer, known := in.Memo.recall(item.Key, fingerprint, live)
	if !known {
		if answer, err = s.dryRun(ctx, in.Live.Applier().DryRun(), item); err != nil {
			return err
		}
		in.Memo.keep(item.Key, fingerprint, live, answer)
	}
	if answer == nil {
		// The server refuses the manifest. A sync will say why, or replace the object if it may.
		item.Diff.Modified = true
		return nil
	}
	item.Diff, err = s.Rules.ServerSide(item.Desired, live, answer, options.On("IncludeMutationWebhook"))
	return err
}

// remarked returns the live object as if an outdated tracking mark had been replaced.
func (s *Subject) remarked(item *Item) *unstructured.Unstructured {
	if item.Live == nil || !s.Settings.Tracking.Outdated(item.Live, s.Instance) {
		return item.Live
	}
	live := item.Live.DeepCopy()
	if label := s.Settings.Tracking.Label; apply.Label(item.Desired, label) == "" {
		unstructured.RemoveNestedField(live.Object, "metadata", "labels", label)
	}
	if s.Stamp(live) != nil {
		return item.Live
	}
	return live
}

// dryRun asks the server for the result of the apply that a sync would make. It returns nil for a refusal.
func (s *Subject) dryRun(ctx context.Context, applier apply.Applier, item *Item) (*unstructured.Unstructured, error) {
	// Ignored fields keep their live values, in case they cannot be changed.
	desired, err := s.Rules.Respect(item.Desired, item.Live, true)
	if err != nil {
		return nil, err
	}
	last := apply.LastApplied(item.Live)
	applied := slices.ContainsFunc(item.Live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == Manager && e.Operation == metav1.ManagedFieldsOperationApply
	})
	var answer *unstructured.Unstructured
	if s.SyncOptions().For(desired).On("ServerSideApply") && (last == nil || applied) {
		answer, err = applier.Apply(ctx, desired)
	} else {
		if last != nil {
			last = diff.FoldSecret(last)
		}
		answer, err = applier.Merge(ctx, last, desired, item.Live)
	}
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return nil, nil
	}
	return answer, err
}

// Memo remembers the server's answers to the dry runs of one Application. The zero value is ready to use.
type Memo struct {
	mu      sync.Mutex
	answers map[apply.Key]memory
}

type memory struct {
	fingerprint [sha256.Size]byte
	// answer is kept only if it differs from the live object, which is rare and brief.
	answer  *unstructured.Unstructured
	differs bool
}

// Clear forgets all answers.
func (m *Memo) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers = nil
}

func (m *Memo) recall(key apply.Key, fingerprint [sha256.Size]byte, live *unstructured.Unstructured) (*unstructured.Unstructured, bool) {
	if m == nil {
		return nil, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.answers[key]
	if known.differs {
		live = known.answer
	}
	return live, known.fingerprint == fingerprint
}

func (m *Memo) keep(key apply.Key, fingerprint [sha256.Size]byte, live, answer *unstructured.Unstructured) {
	if m == nil {
		return
	}
	known := memory{fingerprint: fingerprint}
	if apply.Differ(live, answer) {
		known.answer, known.differs = answer, true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil {
		m.answers = map[apply.Key]memory{}
	}
	m.answers[key] = known
}

package live

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

// Slot returns the value that the app-slot label should have on an object of the Application, given its live
// state, which may be nil. A CRD is never tracked, and stays with the Application that labelled it first.
func (s *Session) Slot(live *unstructured.Unstructured) string {
	if live != nil && slotOf(live) != "" {
		if _, crd := apply.Defines(live); crd {
			return slotOf(live)
		}
	}
	return s.view.slot
}

// Label puts the app-slot label on an object of the Application, if it lacks it. It is written by a manager of
// its own, so that it is no part of what a server-side apply owns.
func (s *Session) Label(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	slot := s.Slot(live)
	if slotOf(live) == slot {
		return live, nil
	}
	return s.patchMetadata(ctx, live, map[string]any{"labels": map[string]string{v1alpha1.LabelAppSlot: slot}})
}

// Unlabelled returns the Application's objects that no watch covers, as after a takeover from Argo CD. If there are
// some, it asks allowed whether they may be labelled now, and otherwise reports that they are put off.
func (s *Session) Unlabelled(items []compare.Item, allowed func() bool) (due []compare.Item, putOff bool) {
	for _, item := range items {
		if item.Live == nil || slotOf(item.Live) == s.Slot(item.Live) {
			continue
		}
		if _, crd := apply.Defines(item.Live); (!crd && !s.subject.Owns(item.Live)) || !s.view.mayRelabel(item.Key) {
			continue
		}
		if len(due) == 0 && !allowed() {
			return nil, true
		}
		due = append(due, item)
	}
	return due, false
}

// SetFinalizers replaces the finalizers of live, unless it has changed since it was read.
func (s *Session) SetFinalizers(ctx context.Context, live *unstructured.Unstructured, finalizers []string) (*unstructured.Unstructured, error) {
	return s.patchMetadata(ctx, live, map[string]any{"finalizers": finalizers})
}

func (s *Session) patchMetadata(ctx context.Context, live *unstructured.Unstructured, fields map[string]any) (*unstructured.Unstructured, error) {
	obj, err := applier.New(s.cluster.client(), "flotilla").PatchMetadata(ctx, live, fields)
	if err == nil {
		s.Wrote(obj)
	}
	return obj, err
}

package decide

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
)

// withSecret is the resources of a Composition whose output is one Secret.
func withSecret(state enov1.ResourceState, edits ...edit) Resources {
	o := settled(withSlice(state))
	o.Slices[0].Spec.Resources[0].Manifest = `{"apiVersion":"v1","kind":"Secret","metadata":{"namespace":"ns","name":"a"},"stringData":{"pin":"hunter2"}}`
	o.Composition.Status.CurrentSynthesis.ResourceSlices = []enov1.ResourceSliceRef{{Name: "s"}}
	for _, edit := range edits {
		edit(&o)
	}
	return ResourcesOf(o.Composition, o.Slices)
}

func TestDecideOneResource(t *testing.T) {
	type edits []func(*Resource)
	exists := func(r *Resource) { r.Live, r.DryRun = r.Object.DeepCopy(), r.Object }
	drifted := func(r *Resource) { r.Live.Object["stringData"] = nil }
	foreign := func(r *Resource) { r.Live.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "helm"}}) }
	deleted := func(r *Resource) { r.Live.SetDeletionTimestamp(&metav1.Time{Time: noon}) }
	passes := func(r *Resource) { r.ReadySince = &metav1.Time{Time: noon} }
	written := func(r *Resource) { r.Written = true }
	denied := func(r *Resource) { r.Err = errors.New("denied") }
	failOpen := func(r *Resource) { r.FailOpen = true }
	unwanted := func(r *Resource) { r.Step = resource.Remove }
	with := func(s resource.Settings) func(*Resource) { return func(r *Resource) { r.Settings = s } }

	for name, tc := range map[string]struct {
		edits edits
		want  string // the action, or else the state
	}{
		"missing":                 {nil, "apply Secret ns/a"},
		"as it should be":         {edits{exists, passes}, "reconciled ready"},
		"not ready":               {edits{exists}, "reconciled"},
		"drifted":                 {edits{exists, drifted, passes}, "apply Secret ns/a"},
		"drifted, to be replaced": {edits{exists, drifted, with(resource.Settings{Replace: true})}, "replace Secret ns/a"},
		"drifted, create-only":    {edits{exists, drifted, with(resource.Settings{CreateOnly: true})}, "reconciled"},
		"missing, disabled":       {edits{with(resource.Settings{Disabled: true})}, "reconciled"},
		"right, but not ours":     {edits{exists, foreign}, "apply Secret ns/a"},
		"just written":            {edits{exists, drifted, written, passes}, "reconciled ready"},
		"unread":                  {edits{denied, passes}, "failed"},
		"refused, fail-open":      {edits{written, denied, failOpen, passes}, "reconciled ready failed"},
		"being deleted":           {edits{exists, drifted, deleted, passes}, "failed"},
		"faulty":                  {edits{func(r *Resource) { r.Fault = errors.New("bad") }}, "failed"},

		"unwanted":                {edits{unwanted, exists}, "delete Secret ns/a"},
		"unwanted, another's":     {edits{unwanted, exists, foreign}, "reconciled ready deleted"},
		"unwanted, gone":          {edits{unwanted}, "reconciled ready deleted"},
		"unwanted, unread":        {edits{unwanted, denied}, "failed"},
		"unwanted, just deleted":  {edits{unwanted, exists, written}, "reconciled ready deleted"},
		"unwanted, in foreground": {edits{unwanted, exists, deleted, with(resource.Settings{Foreground: true})}, ""},
		"left in place":           {edits{exists, func(r *Resource) { r.Step = resource.Leave }}, "reconciled ready deleted"},
	} {
		o := withSecret(enov1.ResourceState{})
		o.Current = &Resource{Entry: o.Entries[0], Step: resource.Converge}
		for _, edit := range tc.edits {
			edit(o.Current)
		}
		p := ForResources(o, noon)
		got := changes(t, p)
		if s := p.Status; s != nil {
			for i, holds := range []bool{s.Reconciled, s.Ready != nil, s.Deleted, s.ReconciliationError != ""} {
				if holds {
					got = strings.TrimSpace(got + " " + []string{"reconciled", "ready", "deleted", "failed"}[i])
				}
			}
		}
		if got != tc.want || !p.Repeat || *o.Current.State != (enov1.ResourceState{}) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestDecideWhenNoResourceIsLeft(t *testing.T) {
	ready := enov1.ResourceState{Reconciled: true, Ready: &metav1.Time{Time: noon}}
	annotate := func(value string) edit {
		return func(o *Observed) { o.Composition.Annotations[enov1.Prefix+"replace"] = value }
	}
	tearDown := func(o *Observed) { remove(o); o.Composition.Status.Simplified.Status = enov1.StatusDeleting }
	lose := func(o *Observed) { o.Slices = nil }
	applied := withSecret(enov1.ResourceState{})
	applied.Entries[0].State.Reconciled, applied.NextDue = true, noon.Add(time.Second)

	for name, tc := range map[string]struct {
		o              Resources
		actions, waits string
		again          time.Duration
		workable       int
	}{
		"settled":                {o: withSecret(ready), workable: 1},
		"a state has changed":    {applied, "patch the status of ResourceSlice s", "ResourceNotReady", time.Second, 1},
		"an error stays":         {withSecret(enov1.ResourceState{ReconciliationError: "hunter2"}), "", "ResourceNotApplied", 0, 1},
		"a new write mode":       {withSecret(ready, annotate("true")), "patch the status of ResourceSlice s; set the write mode of ResourceSlice s", "WriteModeChanged", 0, 0},
		"a malformed annotation": {withSecret(ready, annotate("True")), "", "InvalidAnnotation", 0, 0},
		"a missing slice":        {withSecret(ready, lose), "", "SliceMissing", 0, 0},
		"a teardown goes on":     {withSecret(ready, annotate("True"), tearDown), "", "ResourceNotDeleted", 0, 1},
	} {
		p := ForResources(tc.o, noon)
		if got := changes(t, p); got != tc.actions || p.Waiting.Reason != tc.waits || p.Again != tc.again || p.Repeat ||
			len(slices.Collect(tc.o.InOrder())) != tc.workable {
			t.Errorf("%s: got %q, %+v and again in %s", name, got, p.Waiting, p.Again)
		}
	}
}

package composition

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// The objects are stored as Eno leaves them, under another instance's label until they are complete.
func TestTakeoverSynthesizesNothingAndPrunesLater(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.setInput("old", "1", "")
	s.setInput("patched", "theirs", "")
	comp := s.composition("app")
	comp.Labels, comp.Finalizers = map[string]string{"flotilla.dev/instance-id": "eno"}, []string{enov1.FinalizerCleanup}
	s.create(comp)

	patch := fmt.Sprintf(`{"apiVersion":"eno.azure.io/v1","kind":"Patch","metadata":{"name":"patched","namespace":%q},
		"patch":{"apiVersion":"v1","kind":"ConfigMap","ops":[]}}`, s.ns)
	slice := &enov1.ResourceSlice{ObjectMeta: s.meta("app-x7k2p")}
	slice.Finalizers = comp.Finalizers
	slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(comp, enov1.GroupVersion.WithKind("Composition"))}
	slice.Spec.Resources = []enov1.Manifest{{Manifest: s.item("old", "1")}, {Manifest: patch}}
	s.create(slice)
	now := new(metav1.Now())
	slice.Status.Resources = []enov1.ResourceState{{Reconciled: true, Ready: now}, {Reconciled: true, Ready: now}}
	testbed.Must(t, bed.Client.Status().Update(t.Context(), slice))
	comp.Status.CurrentSynthesis = &enov1.Synthesis{
		UUID: "by-eno", ObservedCompositionGeneration: 1, ObservedSynthesizerGeneration: 1,
		Initialized: now, Synthesized: now, Reconciled: now, Ready: now, ResourceSlices: []enov1.ResourceSliceRef{{Name: slice.Name}},
	}
	testbed.Must(t, bed.Client.Status().Update(t.Context(), comp))

	s.patch(comp, `{"metadata":{"labels":null}}`)
	if got := s.await("app", enov1.StatusReady, "Patch is not supported").Status; got.CurrentSynthesis.UUID != "by-eno" || got.InFlightSynthesis != nil {
		t.Errorf("the takeover led to %s", s.json(got))
	}
	s.setItems("app", s.item("new", "1"))
	s.await("app", enov1.StatusReady)
	s.now(bed.Absent(s, s.configMap("old")), s.holds("new", "1"), s.holds("patched", "theirs"))
}

package composition

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const symphonyCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: symphonies.eno.azure.io},
	spec: {group: eno.azure.io, scope: Namespaced, names: {kind: Symphony, plural: symphonies},
	versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

func TestASymphonyLeavesItsResources(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	for name, finalizers := range map[string][]string{"finalized": {enov1.FinalizerCleanup}, "removed-by-hand": nil} {
		symphony := &unstructured.Unstructured{}
		symphony.SetGroupVersionKind(enov1.GroupVersion.WithKind("Symphony"))
		symphony.SetNamespace(s.ns)
		symphony.SetName(name)
		symphony.SetFinalizers(finalizers)
		s.create(symphony)
		dropped, last := s.composition(name+"-dropped", s.item(name+"-dropped", "1")), s.composition(name, s.item(name, "1", "deletion-strategy=foreground"))
		for _, comp := range []*enov1.Composition{dropped, last} {
			comp.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(symphony, symphony.GroupVersionKind())}
			s.create(comp)
			s.await(comp.Name, enov1.StatusReady)
		}
		s.delete(dropped)
		s.soon(bed.Absent(s, dropped), bed.Absent(s, s.configMap(dropped.Name)))

		s.delete(symphony)
		s.soon(bed.Absent(s, symphony))
		// The garbage collector does this too, once it has heard of the kind.
		testbed.Must(t, client.IgnoreNotFound(bed.Client.Delete(t.Context(), last)))
		s.soon(bed.Absent(s, last))
		s.now(s.holds(name, "1"))
	}
}

func TestADeletionWaitsForJustTheDependentsThatEnoWaitsFor(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	base, dependent := s.composition("base", s.item("base", "1")), s.composition("dependent")
	// No fleet has served this one yet, so it has none of our labels.
	dependent.Labels, dependent.Finalizers = map[string]string{"flotilla.dev/instance-id": "eno"}, []string{"test.flotilla.dev/backup"}
	dependent.Spec.DependsOn = []enov1.Dependency{{Namespace: s.ns, Name: "base"}}
	s.create(base, dependent)
	s.await("base", enov1.StatusReady)
	s.delete(base)
	s.await("base", enov1.StatusWaitingOnDependents)
	s.now(s.holds("base", "1"))
	s.delete(dependent)
	s.soon(bed.Absent(s, base))
	s.patch(dependent, `{"metadata":{"finalizers":null}}`)
}

func TestWhatADeletionLeavesBehindIsNamedInAnEvent(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	// The API server lets nobody delete this namespace.
	comp := s.composition("app", `{"apiVersion":"v1","kind":"Namespace",
		"metadata":{"name":"kube-public","labels":{"app":"test"},"annotations":{"eno.azure.io/fail-open":"true"}}}`)
	s.create(comp)
	s.await("app", enov1.StatusReady)
	s.delete(comp)
	s.soon(bed.Absent(s, comp))
	testbed.EventuallyEqual(t, "the number of Events", 1, func() int {
		return len(bed.Events(t, s.ns, client.MatchingFields{"reason": "ResourceNotDeleted"}))
	})
}

func TestASliceDoesNotOutliveItsComposition(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	slice := &enov1.ResourceSlice{ObjectMeta: s.meta("left")}
	slice.Finalizers = []string{enov1.FinalizerCleanup}
	slice.OwnerReferences = []metav1.OwnerReference{{APIVersion: enov1.GroupVersion.String(), Kind: "Composition", Name: "gone", UID: "1", Controller: new(true)}}
	s.create(slice)
	testbed.Must(t, client.IgnoreNotFound(bed.Client.Delete(t.Context(), slice)))
	s.soon(bed.Absent(s, slice))
}

func TestAMalformedSwitchOnACompositionHoldsItsOutput(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	comp := s.composition("app", s.item("old", "1"))
	s.create(comp)
	s.await("app", enov1.StatusReady)
	s.patch(comp, `{"metadata":{"annotations":{"eno.azure.io/disable-updates":"True"}}}`)
	for _, value := range []string{"1", "2"} { // the second synthesis gives the first output time to be applied
		s.setItems("app", s.item("new", value))
		s.await("app", enov1.StatusReconciling, "disable-updates")
	}
	s.now(s.holds("old", "1"), bed.Absent(s, s.configMap("new")))
	s.patch(comp, `{"metadata":{"annotations":null}}`)
	s.soon(s.holds("new", "2"), bed.Absent(s, s.configMap("old")))
}

func TestADeletionEndsInANamespaceThatWasRemovedByForce(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	other, namespace := scene{T: t, ns: bed.Namespace(t)}, &corev1.Namespace{}
	comp := s.composition("app", other.item("outside", "1"))
	s.create(comp)
	s.await("app", enov1.StatusReady)
	testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKey{Name: s.ns}, namespace))
	namespace.Spec.Finalizers = nil
	testbed.Must(t, bed.Client.SubResource("finalize").Update(t.Context(), namespace))
	s.delete(namespace)
	testbed.Must(t, client.IgnoreNotFound(bed.Client.Delete(t.Context(), namespace)))
	s.soon(bed.Absent(s, namespace))
	testbed.Must(t, client.IgnoreNotFound(bed.Client.Delete(t.Context(), comp)))
	s.soon(bed.Absent(s, other.configMap("outside")), bed.Absent(s, comp))
}

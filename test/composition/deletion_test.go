package composition

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/testbed"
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
		s.soon(s.absent(dropped), s.absent(s.configMap(dropped.Name)))

		s.delete(symphony)
		s.soon(s.absent(symphony))
		// The garbage collector does this too, once it has heard of the kind.
		testbed.Must(t, client.IgnoreNotFound(bed.Client.Delete(t.Context(), last)))
		s.soon(s.absent(last))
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
	s.soon(s.absent(base))
	s.patch(dependent, `{"metadata":{"finalizers":null}}`)
}

func TestASliceDoesNotOutliveItsComposition(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	slice := &enov1.ResourceSlice{ObjectMeta: s.meta("left")}
	slice.Finalizers = []string{enov1.FinalizerCleanup}
	slice.OwnerReferences = []metav1.OwnerReference{{APIVersion: enov1.GroupVersion.String(), Kind: "Composition", Name: "gone", UID: "1", Controller: new(true)}}
	s.create(slice)
	testbed.Must(t, client.IgnoreNotFound(bed.Client.Delete(t.Context(), slice)))
	s.soon(s.absent(slice))
}

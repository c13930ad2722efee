package composition

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// lacking is a cluster that answers every patch by naming a resource that it has not found.
type lacking struct {
	client.Client

	resource string
	writes   []string
}

func (*lacking) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.SetUID("owner")
	return nil
}

func (c *lacking) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return apierrors.NewNotFound(corev1.Resource(c.resource), "shop")
}

func (c *lacking) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	c.writes = append(c.writes, "create "+obj.GetName())
	return nil
}

func (c *lacking) Delete(_ context.Context, obj client.Object, _ ...client.DeleteOption) error {
	c.writes = append(c.writes, "delete "+obj.GetName())
	return nil
}

func TestAMissingNamespaceIsDeletedAgainForWhatItStillHolds(t *testing.T) {
	for _, tc := range []struct {
		missing, owner string
		deleted, want  bool
	}{
		{missing: "namespaces", owner: "owner", deleted: true, want: true},
		{missing: "namespaces", owner: "gone", deleted: true, want: true},
		{missing: "namespaces", owner: "gone"},
		{missing: "resourceslices", owner: "gone", deleted: true},
		{missing: "resourceslices", owner: "owner", deleted: true},
	} {
		slice, owner := metadataOf("ResourceSlice"), metadataOf("Composition")
		owner.UID = types.UID(tc.owner)
		slice.Namespace, slice.Finalizers = "shop", []string{enov1.FinalizerCleanup}
		slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
		if tc.deleted {
			slice.DeletionTimestamp = new(metav1.Now())
		}
		cluster := &lacking{resource: tc.missing}
		r := &reconciler{client: cluster}
		observed, err := r.observeSlice(t.Context(), slice)
		carryOut := func(p plan.Plan[struct{}]) {
			for _, action := range p.Actions {
				err = errors.Join(err, r.perform(t.Context(), action.Change))
			}
			err = errors.Join(err, p.Err)
		}
		carryOut(decide.ForSlice(observed, time.Now()))
		if len(cluster.writes) > 0 {
			t.Errorf("%+v: no action stands for %q, so the log would lack them", tc, cluster.writes)
		}
		if decide.NamespaceMissing(slice, err) {
			carryOut(decide.ForNamespace(slice.Namespace, time.Now()))
		}
		if slices.Equal(cluster.writes, []string{"create shop", "delete shop"}) != tc.want || (err != nil) != tc.want {
			t.Errorf("%+v: wrote %q, with the error %v", tc, cluster.writes, err)
		}
	}
}

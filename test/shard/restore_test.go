package shard_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func (f *fleet) freeze(controllers ...string) {
	leases := coordinationclient.NewForConfigOrDie(bed.Config).Leases(f.namespace)
	testbed.Must(f.t, shard.AmendOrders(f.t.Context(), leases, "test", func(orders *shard.Orders) error {
		orders.Frozen = controllers
		return nil
	}))
}

func (f *fleet) waitFrozen(controllers ...string) {
	f.t.Helper()
	testbed.Eventually(f.t, "the stored orders", func() error {
		return testbed.Compare("frozen", fmt.Sprint(f.status().Orders.Frozen), fmt.Sprint(controllers))
	})
}

func TestDeletingLeasesLiftsNoFreeze(t *testing.T) {
	f := newFleet(t, makeParts)
	f.freeze("widget")
	testbed.Must(t, bed.Client.DeleteAllOf(t.Context(), &coordinationv1.Lease{}, client.InNamespace(f.namespace)))
	f.create("w", 1)
	r := f.grow(1)[0]
	f.waitFrozen("widget")

	bed.Kubectl(t, "patch", "-n", f.namespace, "lease/test.orders", "-p", `{"metadata":{"finalizers":null}}`).OK(t)
	f.waitFrozen("widget")
	testbed.Must(t, testbed.Compare("reconciles", r.reconciled.of("w"), 0))

	testbed.Must(t, bed.Client.DeleteAllOf(t.Context(), &coordinationv1.Lease{}, client.InNamespace(f.namespace)))
	f.freeze()
	f.waitDone("w")
}

// It is not parallel, as it takes the API server away.
func TestARestoreOfEtcdLeavesNoCacheFromTheFuture(t *testing.T) {
	var shared *shard.Shared[*corev1.Secret]
	// A Widget has as much as a shared and a tracked Secret have entries.
	f := &fleet{t: t, namespace: bed.Namespace(t), reconcile: func(ctx context.Context, r *replica, w *Widget) error {
		one, err := shared.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: "shared"})
		other := &corev1.Secret{}
		if err == nil {
			err = r.Track(ctx, client.ObjectKey{Namespace: w.Namespace, Name: "tracked"}, other)
		}
		if err != nil || w.Have == len(one.Data)+len(other.Data) {
			return err
		}
		return setHave(ctx, r, w, len(one.Data)+len(other.Data))
	}}
	f.prepare = func(r *replica) { shared = shard.Share[*corev1.Secret](r.Fleet, shard.CacheOptions{}) }
	secrets := []*corev1.Secret{f.secret("shared"), f.secret("tracked")}
	add := func(entry string, have int) {
		t.Helper()
		for _, secret := range secrets {
			bed.Patch(f.t, secret, fmt.Sprintf(`{"stringData":{%q:"1"}}`, entry))
		}
		testbed.Eventually(t, "the Widget to follow", func() error { return testbed.Compare("have", f.get("w").Have, have) })
	}
	for _, secret := range secrets {
		testbed.Must(t, bed.Client.Create(t.Context(), secret))
	}
	f.create("w", 0)
	data, backup := filepath.Join(bed.Dir, "etcd"), t.TempDir()
	f.grow(1)
	bed.StopAPIServer()
	testbed.Must(t, os.CopyFS(backup, os.DirFS(data)))
	testbed.Must(t, bed.StartAPIServer(context.Background()))

	// The restored cluster must not catch up with the lost one while the test runs.
	for i := range 500 {
		bed.Patch(f.t, secrets[0], fmt.Sprintf(`{"metadata":{"annotations":{"n":"%d"}}}`, i))
	}
	add("a", 2)
	add("b", 4)
	f.freeze("other")
	add("c", 6)

	bed.StopAPIServer()
	testbed.Must(t, os.RemoveAll(data))
	testbed.Must(t, os.CopyFS(data, os.DirFS(backup)))
	testbed.Must(t, bed.StartAPIServer(context.Background()))
	add("d", 2)
	add("e", 4)
	f.waitDone(f.create("unlabelled", 4).Name)
	f.waitFrozen("other")
}

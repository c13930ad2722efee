package live

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

func TestAFullQuotaHoldsUpOnlyItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken []string
		qs := &quotas{byName: map[quotaName]*quota{}, wake: func(_ Queue, key client.ObjectKey) { woken = append(woken, key.Name) }}
		var used []func()
		acquire := func(name, namespace string) bool {
			release, ok := qs.acquire(client.ObjectKey{Name: name}, quotaName{Operations, "east", true, namespace}, quotaName{queue: Operations, server: "east"})
			if ok {
				used = append(used, release)
			}
			return ok
		}
		for i := range workersPerNamespace + 3 {
			acquire(strconv.Itoa(i), "slow")
		}
		if len(used) != workersPerNamespace || !acquire("other", "fast") {
			t.Fatalf("%d are used, or another namespace is held up", len(used))
		}
		for i := range workersPerCluster {
			acquire("more", strconv.Itoa(i))
		}
		if len(used) != workersPerCluster {
			t.Fatalf("%d are used the cluster", len(used))
		}

		used[0]()
		qs.mu.Lock()
		first := slices.Clone(woken)
		qs.mu.Unlock()
		// None of those who are woken comes back.
		time.Sleep(time.Second)
		for _, release := range used[1:] {
			release()
		}
		time.Sleep(time.Second)
		qs.mu.Lock()
		defer qs.mu.Unlock()
		if got := fmt.Sprint(first, woken, len(qs.byName)); got != "[8 more] [8 more 9 10] 0" {
			t.Errorf("woken at once, woken in all, and quotas left: %s", got)
		}
	})
}

func TestTheQuotaIsWhereTheObjectsAre(t *testing.T) {
	for want, namespaces := range map[string][]string{"default": {"", "shop", "default", "x"}, "shop": {"", "shop"}} {
		app := &v1alpha1.Application{}
		app.Spec.Destination.Namespace = "default"
		for _, namespace := range namespaces {
			app.Status.Resources = append(app.Status.Resources, v1alpha1.ResourceStatus{Namespace: namespace})
		}
		if got := mainNamespace(app); got != want {
			t.Errorf("%q: %s", namespaces, got)
		}
	}
}

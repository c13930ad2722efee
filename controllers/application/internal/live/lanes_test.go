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

func TestAFullLaneHoldsUpOnlyItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken []string
		ls := &lanes{byName: map[laneName]*lane{}, wake: func(_ Queue, key client.ObjectKey) { woken = append(woken, key.Name) }}
		var inside []func()
		enter := func(name, namespace string) bool {
			leave, ok := ls.enter(client.ObjectKey{Name: name}, laneName{Operations, "east", true, namespace}, laneName{queue: Operations, server: "east"})
			if ok {
				inside = append(inside, leave)
			}
			return ok
		}
		for i := range namespaceWidth + 3 {
			enter(strconv.Itoa(i), "slow")
		}
		if len(inside) != namespaceWidth || !enter("other", "fast") {
			t.Fatalf("%d are inside, or another namespace is held up", len(inside))
		}
		for i := range clusterWidth {
			enter("more", strconv.Itoa(i))
		}
		if len(inside) != clusterWidth {
			t.Fatalf("%d are inside the cluster", len(inside))
		}

		inside[0]()
		ls.mu.Lock()
		first := slices.Clone(woken)
		ls.mu.Unlock()
		// None of those who are woken comes back.
		time.Sleep(time.Second)
		for _, leave := range inside[1:] {
			leave()
		}
		time.Sleep(time.Second)
		ls.mu.Lock()
		defer ls.mu.Unlock()
		if got := fmt.Sprint(first, woken, len(ls.byName)); got != "[8 more] [8 more 9 10] 0" {
			t.Errorf("woken at once, woken in all, and lanes left: %s", got)
		}
	})
}

func TestTheLaneIsWhereTheObjectsAre(t *testing.T) {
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
